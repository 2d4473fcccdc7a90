#include "support/weights.h"

#include <cmath>

namespace kukri::test {
namespace {

bool has_levels(WeightType type) { return type == WeightType::E2M1 || type == WeightType::NF4; }
bool has_nibbles(WeightType type) { return type == WeightType::S4 || type == WeightType::U4 || has_levels(type); }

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

double level(WeightType type, int code, DataType element) {
  if (type == WeightType::E2M1) {
    const int exponent = code / 2 % 4;
    return (code < 8 ? 1 : -1) * (exponent == 0 ? code % 2 / 2.0 : std::ldexp(2 + code % 2, exponent - 2));
  }
  // Evenly spaced quantiles of the normal distribution, seven below zero and eight above.
  const auto quantile = [](double share) {
    double x = 0;
    for (double step = 2; step > 1e-12; step /= 2) x += std::erfc(-x / std::sqrt(2)) / 2 < share ? step : -step;
    return x;
  };
  constexpr double kLast = 0.9677083 - 0.5;
  const double exact = code == 7 ? 0 : quantile(0.5 + kLast * (code - 7) / (code < 7 ? 7 : 8)) / quantile(0.5 + kLast);
  return element == DataType::F16 ? widen(convert<f16>(exact)) : widen(convert<bf16>(exact));
}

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
    if (has_levels(format.type)) value = level(format.type, nibble, packed_.view.type.element);
  }
  const s64 group = format.group > 0 ? k / format.group : 0;
  return (value - (format.zero_points ? zero_points_.at(group, j, batch).x : 0)) * scales_.at(group, j, batch).x;
}

}  // namespace kukri::test
