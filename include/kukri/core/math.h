/// @file
/// Arithmetic that gives the same bits on the host and on the device.
#pragma once

#include <kukri/core/types.h>

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): device code calls these functions by their global names.
#endif

namespace kukri {
namespace detail {

template <class T>
concept Complex = kSame<T, cf32> || kSame<T, cf64>;

template <class T>
KUKRI_HOST_DEVICE bool is_zero(T value) {
  if constexpr (Complex<T>) {
    return value.x == 0 && value.y == 0;
  } else {
    return value == 0;
  }
}

KUKRI_HOST_DEVICE f32 round_to_even(f32 value) { return rintf(value); }
KUKRI_HOST_DEVICE f64 round_to_even(f64 value) { return rint(value); }

KUKRI_HOST_DEVICE s32 clamp_to_s32(s64 value) {
  return static_cast<s32>(smaller(larger(value, -(s64{1} << 31)), (s64{1} << 31) - 1));
}

/// Rounds to tf32's 10 fraction bits, to nearest even. Infinities and NaNs stay what they are.
KUKRI_HOST_DEVICE f32 round_to_tf32(f32 value) {
  const auto bits = reinterpret_bits<u32>(value);
  const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
  return reinterpret_bits<f32>((is_nan ? ~0U : bits + 0xFFFU + (bits >> 13 & 1U)) & 0xFFFFE000U);
}

}  // namespace detail

/// a b + c, rounded once. Integers wrap.
KUKRI_HOST_DEVICE f32 multiply_add(f32 a, f32 b, f32 c) { return fmaf(a, b, c); }
KUKRI_HOST_DEVICE f64 multiply_add(f64 a, f64 b, f64 c) { return fma(a, b, c); }
KUKRI_HOST_DEVICE s32 multiply_add(s32 a, s32 b, s32 c) { return static_cast<s32>(static_cast<u32>(a) * b + c); }

/// a b + c, as four real multiply-adds.
template <detail::Complex T>
KUKRI_HOST_DEVICE T multiply_add(T a, T b, T c) {
  return {multiply_add(-a.y, b.y, multiply_add(a.x, b.x, c.x)), multiply_add(a.y, b.x, multiply_add(a.x, b.y, c.y))};
}

/// a b, for real or complex values.
template <class T>
KUKRI_HOST_DEVICE T multiply(T a, T b) {
  if constexpr (detail::Complex<T>) {
    return multiply_add(a, b, T{});
  } else {
    return a * b;
  }
}

}  // namespace kukri
