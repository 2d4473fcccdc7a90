/// @file
/// The scalar functions that output operators call.
#pragma once

#include <cutlass/functional.h>

#include <cmath>

namespace cutlass {

#define KUKRI_X(function)                     \
  template <class T>                          \
  KUKRI_HOST_DEVICE T fast_##function(T x) {  \
    return T(std::function(detail::wide(x))); \
  }
KUKRI_X(exp)
KUKRI_X(log)
KUKRI_X(sqrt)
KUKRI_X(tanh)
#undef KUKRI_X

KUKRI_HOST_DEVICE constexpr int ceil_div(int x, int y) { return (x + y - 1) / y; }
KUKRI_HOST_DEVICE constexpr int round_up(int x, int y) { return ceil_div(x, y) * y; }

}  // namespace cutlass
