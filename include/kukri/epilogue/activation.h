/// @file
/// Activation functions for use in epilogue functors.
#pragma once

#include <kukri/core/math.h>

namespace kukri {

/// The Gaussian error linear unit, in its exact form.
KUKRI_HOST_DEVICE float gelu(float x) { return 0.5F * x * (1.0F + erff(x * 0.70710678F)); }

}  // namespace kukri
