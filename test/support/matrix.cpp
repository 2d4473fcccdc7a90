#include "support/matrix.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <random>

namespace kukri::test {
namespace {

constexpr s64 kGuardBytes = 1024;

double small(s64 value, int modulus, int range) { return static_cast<double>(value % modulus % range - (range >> 1)); }

template <class Visit>
void for_each_element(const AnyView& view, Visit visit) {
  for (s64 batch = 0; batch < view.batch_count; ++batch) {
    for (s64 row = 0; row < view.rows; ++row) {
      for (s64 column = 0; column < view.columns; ++column) visit(row, column, batch);
    }
  }
}

bool close(double found, double wanted, double tolerance) {
  return found == wanted || std::abs(found - wanted) <= tolerance || (std::isnan(found) && std::isnan(wanted));
}

}  // namespace

cf64 pattern_a(s64 i, s64 k, s64 batch) {
  return {small(7 * i + 13 * k + i * k + batch, 251, 5), small(i + 3 * k, 7, 3)};
}
cf64 pattern_b(s64 k, s64 j, s64 batch) {
  return {small(11 * k + 5 * j + k * j + batch, 241, 5), small(k + 2 * j, 11, 3)};
}
cf64 pattern_c(s64 i, s64 j, s64 batch) { return {small(i + 2 * j + batch, 7, 7), small(i + j, 5, 5)}; }

Values normal(u64 seed, double deviation) {
  return [random = std::mt19937_64(seed), draw = std::normal_distribution<>(0, deviation)](s64, s64, s64) mutable {
    return cf64{draw(random), draw(random)};
  };
}

Matrix::Matrix(MatrixType type, s64 rows, s64 columns, const Values& values, Placement placement, s64 batch_count)
    : first_byte_(kGuardBytes + placement.offset * size_of(type.element)),
      host_view_{.type = type, .rows = rows, .columns = columns, .batch_count = batch_count} {
  const s64 bytes = size_of(type.element);
  AnyView& view = host_view_;
  view.ld = detail::round_up<s64>(view.line_length(), placement.align_lines ? 16 / bytes : 1) + placement.padding;
  view.batch_stride = view.ld * view.lines() + placement.gap;
  host_.assign(first_byte_ + view.batch_stride * batch_count * bytes + kGuardBytes, 0xFF);
  view.data = &host_[first_byte_];
  if (values) {
    for_each_element(view, [&](s64 row, s64 column, s64 batch) {
      util::store_element(type.element, &host_[first_byte_], view.offset(row, column, batch),
                          values(row, column, batch));
    });
  }
  device_ = util::DeviceBuffer<u8>(host_);
}

AnyView Matrix::view() const {
  AnyView view = host_view_;
  view.data = device_.data() + first_byte_;
  return view;
}

void Matrix::download() { std::ranges::copy(device_.to_host(), host_.begin()); }

testing::AssertionResult Matrix::holds(const Values& expected, double tolerance) {
  download();
  const DataType type = host_view_.type.element;
  std::vector<u8> guards = host_;
  s64 wrong = 0;
  testing::Message first;
  for_each_element(host_view_, [&](s64 row, s64 column, s64 batch) {
    std::memset(&guards[first_byte_ + host_view_.offset(row, column, batch) * size_of(type)], 0xFF, size_of(type));
    cf64 rounded{};
    util::store_element(type, &rounded, 0, expected(row, column, batch));
    const cf64 wanted = util::load_element(type, &rounded, 0);
    const cf64 found = at(row, column, batch);
    if ((close(found.x, wanted.x, tolerance) && close(found.y, wanted.y, tolerance)) || wrong++ > 0) return;
    first << "[" << row << ", " << column << "] of matrix " << batch << " is (" << found.x << ", " << found.y
          << ") but should be (" << wanted.x << ", " << wanted.y << ")";
  });
  if (wrong > 0) return testing::AssertionFailure() << wrong << " elements are wrong; " << first;
  const auto stray = std::ranges::find_if(guards, [](u8 byte) { return byte != 0xFF; });
  if (stray == guards.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "a write outside the matrix, at byte " << stray - guards.begin() - first_byte_;
}

Values product(const Matrix& a, const Matrix& b) {
  const s64 m = a.view().rows;
  const s64 n = b.view().columns;
  const s64 depth = a.view().columns;
  const s64 batch_count = std::max(a.view().batch_count, b.view().batch_count);
  const auto sums = std::make_shared<std::vector<cf64>>(m * n * batch_count);
  std::vector<cf64> row_of_b(n);
  for (s64 batch = 0; batch < batch_count; ++batch) {
    for (s64 k = 0; k < depth; ++k) {
      for (s64 j = 0; j < n; ++j) row_of_b[j] = b.at(k, j, batch);
      for (s64 i = 0; i < m; ++i) {
        const cf64 x = a.at(i, k, batch);
        cf64* sum = sums->data() + (batch * m + i) * n;
        for (const cf64& y : row_of_b) {
          sum->x += x.x * y.x - x.y * y.y;
          sum->y += x.x * y.y + x.y * y.x;
          ++sum;
        }
      }
    }
  }
  return [=](s64 i, s64 j, s64 batch) { return (*sums)[(batch % batch_count * m + i) * n + j]; };
}

testing::AssertionResult succeeded(const Status& status) {
  return status.ok() ? testing::AssertionSuccess() : testing::AssertionFailure() << status.message();
}

testing::AssertionResult refused(const Status& status, StatusCode code, const std::string& words) {
  const bool as_expected = status.code() == code && std::strstr(status.message(), words.c_str()) != nullptr;
  return testing::AssertionResult(as_expected)
         << "code " << static_cast<int>(status.code()) << ": " << status.message();
}

}  // namespace kukri::test
