/// @file
/// Gives CUDA's keywords no meaning, so that the host compiler accepts kernels, and stands in for what its libm lacks.
#pragma once

#include <cuda_runtime_api.h>

#include <cmath>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __grid_constant__
#define __grid_constant__
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

inline void sincospif(float x, float* sine, float* cosine) {
  *sine = static_cast<float>(std::sin(M_PI * x));
  *cosine = static_cast<float>(std::cos(M_PI * x));
}
