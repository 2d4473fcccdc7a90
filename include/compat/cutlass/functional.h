/// @file
/// Arithmetic on scalars and arrays.
#pragma once

#include <cutlass/array.h>

namespace cutlass {

KUKRI_ELEMENTWISE(plus, x + y);
KUKRI_ELEMENTWISE(minus, x - y);
KUKRI_ELEMENTWISE(multiplies, (x * y));
KUKRI_ELEMENTWISE(divides, x / y);
KUKRI_ELEMENTWISE(negate, -x);
KUKRI_ELEMENTWISE(square, (x * x));
KUKRI_ELEMENTWISE(multiply_add, (x * y + z));

namespace detail {

/// The larger or the smaller. Unless `kKeepsNan`, a NaN gives way to the other value.
template <bool kLarger, bool kKeepsNan>
struct Extreme {
  template <class T>
  KUKRI_HOST_DEVICE T operator()(T x, T y = {}) const {
    if (x != x) return kKeepsNan ? x : y;  // NOLINT(misc-redundant-expression)
    if constexpr (kKeepsNan) return (kLarger ? x >= y : x <= y) ? x : y;
    return (kLarger ? x < y : y < x) ? y : x;
  }
};

}  // namespace detail

template <class T, bool kKeepsNan = false>
struct maximum : detail::Elementwise<detail::Extreme<true, kKeepsNan>, T> {};

template <class T, bool kKeepsNan = false>
struct minimum : detail::Elementwise<detail::Extreme<false, kKeepsNan>, T> {};

template <class T>
using maximum_with_nan_propagation = maximum<T, true>;

template <class T>
using minimum_with_nan_propagation = minimum<T, true>;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KUKRI_X(op, Functor)                                                                   \
  template <class T, int kCount, class Other>                                                  \
  KUKRI_HOST_DEVICE Array<T, kCount> operator op(const Array<T, kCount>& x, const Other & y) { \
    return Functor<Array<T, kCount>>{}(x, y);                                                  \
  }                                                                                            \
  template <class T, int kCount>                                                               \
  KUKRI_HOST_DEVICE Array<T, kCount> operator op(const T & x, const Array<T, kCount>& y) {     \
    return Functor<Array<T, kCount>>{}(x, y);                                                  \
  }
KUKRI_X(+, plus)
KUKRI_X(-, minus)
KUKRI_X(*, multiplies)
KUKRI_X(/, divides)
#undef KUKRI_X
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace cutlass
