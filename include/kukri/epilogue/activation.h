/// @file
/// Activation functions for use in epilogue functors. In f32, each is within a few parts in 10^6 of the exact value, or
/// within 10^-6, and finite for every finite argument.
#pragma once

#include <kukri/arch/math.h>

namespace kukri {

/// A NaN stays one.
template <class T>
KUKRI_HOST_DEVICE T relu(T x) {
  return x < 0 ? 0 : x;
}

/// 1 / (1 + e^-x).
KUKRI_HOST_DEVICE f32 sigmoid(f32 x) { return arch::reciprocal(1 + arch::power_of_two(-1.44269504F * x)); }

/// x sigmoid(x), which is also called swish.
KUKRI_HOST_DEVICE f32 silu(f32 x) { return x * sigmoid(x); }

/// The Gaussian error linear unit, in its exact form.
KUKRI_HOST_DEVICE f32 gelu(f32 x) { return 0.5F * x * (1.0F + erff(x * 0.70710678F)); }

/// The approximation of GELU by a hyperbolic tangent. It is computed as a sigmoid, which does not cancel below zero.
KUKRI_HOST_DEVICE f32 gelu_tanh(f32 x) {
  constexpr f32 kLinear = -2 * 0.79788456F * 1.44269504F;
  return x * arch::reciprocal(1 + arch::power_of_two(x * multiply_add(x * x, 0.044715F * kLinear, kLinear)));
}

// f64 keeps its precision. These are templates so that an integer argument goes to the f32 form.

template <detail::SameAs<f64> T>
KUKRI_HOST_DEVICE T sigmoid(T x) {
  return 1 / (1 + exp(-x));
}

template <detail::SameAs<f64> T>
KUKRI_HOST_DEVICE T silu(T x) {
  return x * sigmoid(x);
}

template <detail::SameAs<f64> T>
KUKRI_HOST_DEVICE T gelu(T x) {
  return 0.5 * x * erfc(x * -0.7071067811865476);
}

template <detail::SameAs<f64> T>
KUKRI_HOST_DEVICE T gelu_tanh(T x) {
  return x * sigmoid(2 * 0.7978845608028654 * (x + 0.044715 * x * x * x));
}

}  // namespace kukri
