#include "support/weights.h"

#include <cmath>

namespace kukri::test {
namespace {

bool has_nibbles(WeightType type) { return type == WeightType::S4 || type == WeightType::U4; }

DataType stored_type(WeightType type) {
  if (type == WeightType::E4M3 || type == WeightType::E5M2)
    return type == WeightType::E4M3 ? DataType::E4M3 : DataType::E5M2;
  return type == WeightType::S4 || type == WeightType::S8 ? DataType::S8 : DataType::U8;
}

s64 groups_in(s64 k, const WeightFormat& format) {
  return format.group > 0 ? detail::ceil_div<s64>(k, format.group) : 1;
}

/// Values from `least` on, of which there are `count`.
Values spread(int least, int count, int seed) {
  return [=](s64 i, s64 j, s64 batch) {
    return cf64{static_cast<double>(least + (37 * i + 101 * j + i * j + 59 * batch + seed) % 257 % count), 0};
  };
}

}  // namespace

Weights::Weights(DataType element, const WeightFormat& format, s64 k, s64 n, s64 batch_count, int seed, Layout layout)
    : packed_({{element, ColumnMajor}, nullptr, k, n, 0, batch_count}, {.weights = format}),
      values_({stored_type(format.type), layout}, has_nibbles(format.type) ? (k + 1) / 2 : k, n,
              spread(stored_type(format.type) == DataType::U8 ? 0 : -128, 256, seed), {.offset = 1, .padding = 3},
              batch_count),
      scales_(
          {element, RowMajor}, groups_in(k, format), n,
          [=](s64 i, s64 j, s64 batch) {
            return cf64{std::ldexp(1, static_cast<int>((i + j + batch + seed) % 3) - 1), 0};
          },
          {.offset = 1}, batch_count),
      zero_points_({stored_type(format.type), layout}, groups_in(k, format), n,
                   spread(stored_type(format.type) == DataType::U8 ? 0 : -8, 16, seed + 1), {}, batch_count),
      buffer_(packed_bytes(packed_)) {
  packed_.view.data = buffer_.data();
}

PlainWeights Weights::plain() const {
  return {values_.view(), scales_.view(), packed_.form.weights.zero_points ? zero_points_.view() : AnyView{}};
}

double Weights::at(s64 k, s64 j, s64 batch) const {
  const WeightFormat& format = packed_.form.weights;
  double value = values_.at(has_nibbles(format.type) ? k / 2 : k, j, batch).x;
  if (has_nibbles(format.type)) {
    const int nibble = static_cast<int>(value) >> 4 * (k % 2) & 15;
    value = format.type == WeightType::S4 && nibble > 7 ? nibble - 16 : nibble;
  }
  const s64 group = format.group > 0 ? k / format.group : 0;
  return (value - (format.zero_points ? zero_points_.at(group, j, batch).x : 0)) * scales_.at(group, j, batch).x;
}

}  // namespace kukri::test
