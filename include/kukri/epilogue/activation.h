/// @file
/// Activation functions for use in epilogue functors.
#pragma once

#include <kukri/core/macros.h>

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): device code calls these functions by their global names.
#endif

namespace kukri {

/// The Gaussian error linear unit, in its exact form.
KUKRI_HOST_DEVICE float gelu(float x) { return 0.5F * x * (1.0F + erff(x * 0.70710678F)); }

}  // namespace kukri
