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
KUKRI_ELEMENTWISE(maximum, x < y ? y : x);
KUKRI_ELEMENTWISE(minimum, y < x ? y : x);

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
