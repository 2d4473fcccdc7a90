/// @file
/// The right answer for one element in float64, and how far from it a correct kernel may be. The GPU and the host run
/// the same arithmetic.
#pragma once

#include <kukri/util/any_element.h>

#include "problem.h"

namespace kukri::profiler {

struct Views {
  AnyView a;
  AnyView b;
  AnyView c;
  AnyView d;
};

struct Expected {
  cf64 value;
  double tolerance;
};

/// Every rounding error of a sum is relative to a partial sum or to a product. However K is split, neither exceeds
/// twice the largest partial sum in ascending order, which is the sum's *peak*.
struct ErrorModel {
  double of_peak = 0;   ///< The error of a sum, as a fraction of its peak.
  double of_terms = 0;  ///< The epilogue's, as a fraction of alpha A B and of beta C.
  double of_output = 0;
  double least = 0;   ///< Half the spacing of the output's smallest values.
  double lowest = 0;  ///< Beyond these two, the output saturates or overflows.
  double largest = 0;
  double alpha = 1;
  double beta = 0;
};

ErrorModel error_model(const Problem& problem);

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

template <class Sum>
KUKRI_HOST_DEVICE Expected expect(const ErrorModel& model, const Sum& sum, cf64 c) {
  const cf64 product{model.alpha * sum.value().x, model.alpha * sum.value().y};
  const cf64 source{model.beta * c.x, model.beta * c.y};
  const cf64 value{product.x + source.x, product.y + source.y};
  const double before_output = fabs(model.alpha) * model.of_peak * sum.peak +
                               model.of_terms * (hypot(product.x, product.y) + hypot(source.x, source.y));
  return {value, before_output + model.of_output * (hypot(value.x, value.y) + before_output) + model.least};
}

/// The outcome of comparing elements, which are numbered by batch, then row, then column.
struct Comparison {
  s64 wrong = 0;
  s64 first_wrong = 0;
  double found = 0;
  double expected = 0;

  KUKRI_HOST_DEVICE static Comparison of(const ErrorModel& model, const AnyView& d, const Expected* all, s64 index) {
    const cf64 found = util::load_element(d, index / d.columns % d.rows, index % d.columns, index / d.columns / d.rows);
    const auto [value, tolerance] = all[index];
    const auto clamped = [&](double x) {
      return x < model.lowest ? model.lowest : x > model.largest ? model.largest : x;
    };
    const bool close = hypot(clamped(found.x) - clamped(value.x), found.y - value.y) <= tolerance;
    return close ? Comparison{} : Comparison{1, index, found.x, value.x};
  }

  KUKRI_HOST_DEVICE friend Comparison operator+(const Comparison& x, const Comparison& y) {
    Comparison both = y.wrong == 0 || (x.wrong != 0 && x.first_wrong < y.first_wrong) ? x : y;
    both.wrong = x.wrong + y.wrong;
    return both;
  }
};

}  // namespace kukri::profiler
