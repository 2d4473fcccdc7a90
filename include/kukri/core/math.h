/// @file
/// Arithmetic that gives the same bits on the host and on the device.
#pragma once

#include <kukri/core/types.h>

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): device code calls these functions by their global names.
#endif

namespace kukri {

/// a b + c, rounded once.
KUKRI_HOST_DEVICE f32 multiply_add(f32 a, f32 b, f32 c) { return fmaf(a, b, c); }
KUKRI_HOST_DEVICE f64 multiply_add(f64 a, f64 b, f64 c) { return fma(a, b, c); }

KUKRI_HOST_DEVICE f32 round_to_even(f32 value) { return rintf(value); }
KUKRI_HOST_DEVICE f64 round_to_even(f64 value) { return rint(value); }

}  // namespace kukri
