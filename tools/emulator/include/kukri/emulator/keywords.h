/// @file
/// Gives CUDA's keywords no meaning, so that the host compiler accepts kernels.
#pragma once

#include <cuda_runtime_api.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __grid_constant__
#define __grid_constant__
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
