/// @file
/// Work on single elements, which the GPU and the host do alike; see `for_each_index()`.
#pragma once

#include <kukri/util/any_element.h>

#include "job.h"
#include "run/reference.h"

namespace kukri::profiler {

/// Gives each element a value that depends only on the distribution and its index. Zeros and small integers would
/// flatter every kernel, since the GPU's clock follows its power.
struct Fill {
  AnyView first;  ///< The first of the matrices, which are packed.
  Distribution distribution;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    cf64 value = draw(index);
    if (distribution.fraction_bits >= 0) {
      const double unit = exp2(static_cast<double>(-distribution.fraction_bits));
      value = {rint(value.x / unit) * unit, rint(value.y / unit) * unit};
    }
    util::store_element(first.type.element, const_cast<void*>(first.data), index, value);
  }

  KUKRI_HOST_DEVICE cf64 draw(s64 index) const {
    using Kind = Distribution::Kind;
    const DataType type = first.type.element;
    double start = distribution.start;
    double spread = distribution.spread;
    if (distribution.kind == Kind::Natural && is_integer(type)) {
      start = type == DataType::U8 ? 128 : 0;
      spread = static_cast<double>(s64{1} << (8 * size_of(type) - 3));
    }
    const s64 within = index % detail::larger<s64>(1, first.batch_stride);
    if (distribution.kind == Kind::Sequential) return {start + spread * static_cast<double>(within), 0};
    if (distribution.kind == Kind::Identity) return {within / first.ld == within % first.ld ? 1.0 : 0.0, 0};

    // SplitMix64, then Box and Muller.
    u64 bits = (static_cast<u64>(index) + distribution.seed * 0xD1342543DE82EF95ULL) * 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
    bits ^= bits >> 31;
    const double high = (static_cast<double>(bits >> 32) + 1) * 0x1p-32;
    const double low = static_cast<double>(bits & 0xFFFFFFFF) * 0x1p-32;
    if (distribution.kind == Kind::Uniform) return {start + spread * high, start + spread * low};
    const double radius = spread * sqrt(-2 * log(high));
    return {start + radius * cos(6.283185307179586 * low), radius * sin(6.283185307179586 * low)};
  }
};

/// A position in a batch of matrices that are numbered as `Expected` is.
struct Place {
  s64 row;
  s64 column;
  s64 batch;

  KUKRI_HOST_DEVICE Place(const AnyView& view, s64 index)
      : row(index / view.columns % view.rows), column(index % view.columns), batch(index / view.columns / view.rows) {}

  /// A view of one row or column serves all, and one with no data gives `absent`.
  KUKRI_HOST_DEVICE cf64 read(const AnyView& view, double absent) const {
    if (view.data == nullptr) return {absent, 0};
    return util::load_element(view, view.rows > 1 ? row : 0, view.columns > 1 ? column : 0, batch);
  }

  KUKRI_HOST_DEVICE void write(const AnyView& view, cf64 value) const {
    util::store_element(view.type.element, const_cast<void*>(view.data), view.offset(row, column, batch), value);
  }
};

/// Writes out the weights that quantised ones stand for.
struct Dequantize {
  AnyView dense;
  WeightFormat format;
  AnyView values;
  AnyView scales;
  AnyView zero_points;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    const Place at(dense, index);
    const bool halves = detail::WeightRecord(format).bits == 4;
    double value = util::load_element(values, halves ? at.row / 2 : at.row, at.column, at.batch).x;
    if (halves) {
      const int bits = static_cast<int>(value) >> 4 * (at.row % 2) & 15;
      value = format.type == WeightType::S4 && bits >= 8 ? bits - 16 : bits;
      if (detail::WeightRecord(format).floating) {
        const f32 level = detail::level_of(format.type, bits);
        value = dense.type.element == DataType::F16 ? widen(convert<f16>(level)) : widen(convert<bf16>(level));
      }
    }
    const s64 group = format.group > 0 ? at.row / format.group : 0;
    if (format.zero_points) value -= util::load_element(zero_points, group, at.column, at.batch).x;
    at.write(dense, {value * util::load_element(scales, group, at.column, at.batch).x, 0});
  }
};

/// Writes out the operand that a source stands for once it is gathered, scaled along K and rounded.
struct MakeOperand {
  AnyView dense;
  AnyView source;
  AnyView indices;
  AnyView scales;
  bool picks_rows;
  bool is_a;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    const Place at(dense, index);
    Place from = at;
    s64& picked = picks_rows ? from.row : from.column;
    if (indices.data != nullptr) picked = static_cast<s64>(util::load_element(indices, 0, picked, 0).x);
    AnyView stored = source;
    stored.type.conjugate = false;
    cf64 value = util::load_element(stored, from.row, from.column, from.batch);
    if (scales.data != nullptr) {
      value.x *= util::load_element(scales, 0, is_a ? at.column : at.row, 0).x;
      if (source.type.element != DataType::F64) value.x = static_cast<f32>(value.x);
    }
    at.write(dense, value);
  }
};

/// For a list of sizes. It clears the terms of A that a product lacks, or with `expected` lets any value pass in the
/// elements of D that it lacks.
struct LeaveOut {
  AnyView matrix;
  const int* sizes;
  Expected* expected = nullptr;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    const Place at(matrix, index);
    const int* const size = sizes + 3 * at.batch;
    if (expected == nullptr && at.column >= size[2]) at.write(matrix, {});
    if (expected != nullptr && (at.row >= size[0] || at.column >= size[1])) expected[index].tolerance = INFINITY;
  }
};

/// Turns each expected sum into alpha x scales x sum + beta C + bias.
struct AddTerms {
  Expected* expected;
  AnyView d;
  double error_of_terms;
  double alpha;
  double beta;
  AnyView c;
  AnyView row_scales;
  AnyView column_scales;
  AnyView bias;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    const Place at(d, index);
    const auto [sum, tolerance] = expected[index];
    const double factor = alpha * at.read(row_scales, 1).x * at.read(column_scales, 1).x;
    const cf64 source = at.read(c, 0);
    const double added = at.read(bias, 0).x;
    const double terms = fabs(factor) * hypot(sum.x, sum.y) + fabs(beta) * hypot(source.x, source.y) + fabs(added);
    expected[index] = {{factor * sum.x + beta * source.x + added, factor * sum.y + beta * source.y},
                       fabs(factor) * tolerance + error_of_terms * terms};
  }
};

/// Writes out each expected value, or with a `side` of -1 or 1 the end of its range.
struct TakeSide {
  const Expected* expected;
  int side;
  AnyView target;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    Place(target, index).write(target, {expected[index].value.x + side * expected[index].tolerance, 0});
  }
};

/// Expects the `first` sample of each element, and allows for twice the distance to the later ones.
struct Envelop {
  Expected* expected;
  bool first;
  double error_of_terms;
  AnyView samples;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    const double sample = Place(samples, index).read(samples, 0).x;
    Expected& own = expected[index];
    if (first) own = {{sample, 0}, 0};
    own.tolerance = fmax(own.tolerance, 2 * fabs(sample - own.value.x) + 16 * error_of_terms * (fabs(sample) + 1));
  }
};

}  // namespace kukri::profiler
