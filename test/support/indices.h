/// @file
/// Lists of indices for tests.
#pragma once

#include <kukri/core/index_list.h>
#include <kukri/util/device_buffer.h>

#include <vector>

namespace kukri::test {

/// A list on the device, in 32 or 64 bits, and on the host.
class Indices {
 public:
  explicit Indices(std::vector<s64> values, bool wide = false)
      : values_(std::move(values)),
        wide_(wide ? values_ : std::vector<s64>{}),
        narrow_(std::vector<int>(values_.begin(), values_.end())) {}

  /// Many repeat, and about one in nine names nothing: -1, `limit`, and one whose low bits are a good index.
  static Indices mixed(s64 count, s64 limit, bool wide = false) {
    const s64 bad[] = {-1, limit, wide ? (s64{1} << 32) + 1 : -(s64{1} << 31)};
    std::vector<s64> values(count);
    for (s64 i = 0; i < count; ++i) values[i] = i % 9 == 4 || limit == 0 ? bad[i / 9 % 3] : (i * i + 7 * i) % limit;
    return Indices(values, wide);
  }

  IndexList list() const {
    const auto count = static_cast<int>(values_.size());
    return wide_.size() > 0 ? IndexList{wide_.data(), count} : IndexList{narrow_.data(), count};
  }

  /// Entry `i`, or -1 if it names nothing.
  s64 at(s64 i, s64 limit) const { return values_[i] >= 0 && values_[i] < limit ? values_[i] : -1; }

 private:
  std::vector<s64> values_;
  util::DeviceBuffer<s64> wide_;
  util::DeviceBuffer<int> narrow_;
};

}  // namespace kukri::test
