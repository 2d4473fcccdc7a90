/// @file
/// The right answer for one element in float64, and how far from it a correct kernel may be. The GPU and the host run
/// the same arithmetic.
#pragma once

#include <kukri/util/any_element.h>

#include "problem.h"

namespace kukri::profiler {

/// What the reference multiplies. fp8 operands may have block scales.
struct Factors {
  AnyView a;
  AnyView b;
  AnyView a_scales{};
  AnyView b_scales{};
  s64 first_k = 0;  ///< Where A and B start in the matrices that the scales are for.

  KUKRI_HOST_DEVICE cf64 of_a(s64 row, s64 k, s64 batch) const {
    cf64 value = util::load_element(a, row, k, batch);
    if (a_scales.data != nullptr)
      value.x *= util::load_element(a_scales, row, (first_k + k) / detail::BlockScaling::kDepth, batch).x;
    return value;
  }

  KUKRI_HOST_DEVICE cf64 of_b(s64 k, s64 column, s64 batch) const {
    cf64 value = util::load_element(b, k, column, batch);
    if (b_scales.data != nullptr)
      value.x *= util::load_element(b_scales, (first_k + k) / detail::BlockScaling::kDepth, column / 128, batch).x;
    return value;
  }
};

/// Arrays of these are numbered by batch, then row, then column.
struct Expected {
  cf64 value;
  double tolerance;
};

/// Every rounding error of a sum is relative to a partial sum or to a product. However K is split, neither exceeds
/// twice the largest partial sum in ascending order, which is the sum's *peak*.
struct ErrorModel {
  double of_peak = 0;   ///< The error of a sum, as a fraction of its peak.
  double of_terms = 0;  ///< The epilogue's, as a fraction of each term that it adds.
  double of_output = 0;
  double least = 0;   ///< Half the spacing of the output's smallest values.
  double lowest = 0;  ///< Beyond these two, the output saturates or overflows.
  double largest = 0;
};

/// Rounding errors cancel only if the operands are random and of either sign.
ErrorModel error_model(const Problem& problem, bool errors_cancel = true);

struct RealSum {
  using Factor = double;
  double sum = 0;
  double peak = 0;

  KUKRI_HOST_DEVICE static Factor factor(cf64 element) { return element.x; }
  KUKRI_HOST_DEVICE cf64 value() const { return {sum, 0}; }

  KUKRI_HOST_DEVICE void add(Factor a, Factor b) {
    sum += a * b;
    peak = detail::larger(peak, fabs(sum));
  }
};

struct ComplexSum {
  using Factor = cf64;
  cf64 sum{};
  double peak = 0;

  KUKRI_HOST_DEVICE static Factor factor(cf64 element) { return element; }
  KUKRI_HOST_DEVICE cf64 value() const { return sum; }

  KUKRI_HOST_DEVICE void add(Factor a, Factor b) {
    sum = {sum.x + a.x * b.x - a.y * b.y, sum.y + a.x * b.y + a.y * b.x};
    peak = detail::larger(peak, fabs(sum.x) + fabs(sum.y));
  }
};

/// Exact. It is clamped to s32 after every `kGroup` products or, if that is 0, wraps.
template <int kGroup>
struct IntegerSum {
  using Factor = s32;
  static constexpr double peak = 0;  // NOLINT(readability-identifier-naming): a member of the other sums.
  s64 sum = 0;
  int count = 0;

  KUKRI_HOST_DEVICE static Factor factor(cf64 element) { return static_cast<s32>(element.x); }
  KUKRI_HOST_DEVICE s32 narrowed() const { return kGroup == 0 ? static_cast<s32>(sum) : detail::clamp_to_s32(sum); }
  KUKRI_HOST_DEVICE cf64 value() const { return {static_cast<double>(narrowed()), 0}; }

  KUKRI_HOST_DEVICE void add(Factor a, Factor b) {
    sum += s64{a} * b;
    if constexpr (kGroup != 0) {
      if (++count % kGroup == 0) sum = narrowed();
    }
  }
};

/// Calls `visit(sum)` with an empty sum of the kind that the problem needs.
template <class Visit>
void with_sum(const Problem& problem, Visit visit) {
  const DataType type = problem.a.element;
  if (is_complex(type)) return visit(ComplexSum{});
  if (!is_integer(type)) return visit(RealSum{});
  if (problem.math != Math::Saturating) return visit(IntegerSum<0>{});
  return size_of(type) == 1 ? visit(IntegerSum<32>{}) : visit(IntegerSum<16>{});
}

/// A job for `for_each_index()` that adds up the slices of each sum, whose tolerances are their peaks. The whole's peak
/// is at most what any slice's adds to the sum before it.
struct JoinSlices {
  const Expected* slices;
  s64 count;
  s64 outputs;
  double error_of_peak;
  Expected* expected;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    cf64 sum{};
    double peak = 0;
    for (s64 i = 0; i < count; ++i) {
      const auto [value, own_peak] = slices[i * outputs + index];
      peak = detail::larger(peak, fabs(sum.x) + fabs(sum.y) + own_peak);
      sum = {sum.x + value.x, sum.y + value.y};
    }
    expected[index] = {sum, error_of_peak * peak};
  }
};

/// The outcome of comparing elements.
struct Comparison {
  s64 wrong = 0;
  s64 first_wrong = 0;
  double found = 0;
  double expected = 0;

  KUKRI_HOST_DEVICE static Comparison of(const ErrorModel& model, const AnyView& d, const Expected* all, s64 index) {
    const cf64 found = util::load_element(d, index / d.columns % d.rows, index % d.columns, index / d.columns / d.rows);
    const auto [value, before_output] = all[index];
    const double tolerance = before_output + model.of_output * (hypot(value.x, value.y) + before_output) + model.least;
    const auto clamped = [&](double x) {
      return x < model.lowest ? model.lowest : x > model.largest ? model.largest : x;
    };
    // Operands that have overflowed leave nothing to compare.
    const bool close =
        !(tolerance < INFINITY) || hypot(clamped(found.x) - clamped(value.x), found.y - value.y) <= tolerance;
    return close ? Comparison{} : Comparison{1, index, found.x, value.x};
  }

  KUKRI_HOST_DEVICE friend Comparison operator+(const Comparison& x, const Comparison& y) {
    Comparison both = y.wrong == 0 || (x.wrong != 0 && x.first_wrong < y.first_wrong) ? x : y;
    both.wrong = x.wrong + y.wrong;
    return both;
  }
};

}  // namespace kukri::profiler
