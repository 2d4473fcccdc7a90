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
  double least = 0;    ///< Half the spacing of the output's smallest values.
  double largest = 0;  ///< The magnitude at which the output saturates or overflows.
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
    const bool close = hypot(found.x - value.x, found.y - value.y) <= tolerance;
    const bool out_of_range =
        fabs(value.x) + tolerance >= model.largest && fabs(found.x) >= model.largest && (found.x < 0) == (value.x < 0);
    return close || out_of_range ? Comparison{} : Comparison{1, index, found.x, value.x};
  }

  KUKRI_HOST_DEVICE friend Comparison operator+(const Comparison& x, const Comparison& y) {
    Comparison both = y.wrong == 0 || (x.wrong != 0 && x.first_wrong < y.first_wrong) ? x : y;
    both.wrong = x.wrong + y.wrong;
    return both;
  }
};

}  // namespace kukri::profiler
