/// @file
/// Arithmetic that is one instruction, or few, on the device. The host's versions are the emulator's models.
#pragma once

#include <kukri/core/math.h>

namespace kukri::arch {

/// 2 to the power of `x`, within 2 units in the last place. Subnormal results may be 0.
KUKRI_HOST_DEVICE f32 power_of_two(f32 x) {
#ifdef __CUDA_ARCH__
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return exp2f(x);
#endif
}

/// 1 / `x`, within 1 unit in the last place. Subnormal arguments and results may count as 0.
KUKRI_HOST_DEVICE f32 reciprocal(f32 x) {
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return 1 / x;
#endif
}

/// The larger of two values, or NaN if either is.
KUKRI_HOST_DEVICE f32 largest(f32 a, f32 b) {
#ifdef __CUDA_ARCH__
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return std::isnan(a) || a > b || (a == b && !std::signbit(a)) ? a : b;
#endif
}

/// The sine of an angle from -pi to pi, within 2^-21.
KUKRI_HOST_DEVICE f32 sine(f32 x) {
#ifdef __CUDA_ARCH__
  return __sinf(x);
#else
  return sinf(x);
#endif
}

/// Its cosine.
KUKRI_HOST_DEVICE f32 cosine(f32 x) {
#ifdef __CUDA_ARCH__
  return __cosf(x);
#else
  return cosf(x);
#endif
}

/// `dividend / divisor` in few steps, if the dividend is small enough for floats to be exact: the quotient of
/// `dividend` + 1/2 is then further from every integer than their error.
KUKRI_HOST_DEVICE u32 quotient(u32 dividend, u32 divisor) {
  if (__builtin_expect(dividend >= 1U << 20, 0)) return dividend / divisor;
  return static_cast<u32>((static_cast<f32>(dividend) + 0.5F) * reciprocal(static_cast<f32>(divisor)));
}

/// Takes the lowest digit off a number, which is fastest if that is small.
KUKRI_HOST_DEVICE int take_digit(u32& number, u32 base) {
  const u32 all = number;
  number = quotient(all, base);
  return static_cast<int>(all - number * base);
}

/// `bits & mask | others`. With two constants, the compiler would make two instructions of it.
KUKRI_HOST_DEVICE u32 mask_and_set(u32 bits, u32 mask, u32 others) {
#ifdef __CUDA_ARCH__
  u32 result;
  asm("lop3.b32 %0, %1, %2, %3, 0xEA;" : "=r"(result) : "r"(bits), "r"(mask), "r"(others));
  return result;
#else
  return (bits & mask) | others;
#endif
}

/// Byte i of the result is the one that digit i of `choice` names: 0 to 3 of `low`, or 4 to 7 of `high`.
KUKRI_HOST_DEVICE u32 pick_bytes(u32 low, u32 high, u32 choice) {
#ifdef __CUDA_ARCH__
  return __byte_perm(low, high, choice);
#else
  u32 result = 0;
  for (int i = 0; i < 4; ++i) result |= ((u64{high} << 32 | low) >> 8 * (choice >> 4 * i & 7) & 0xFF) << 8 * i;
  return result;
#endif
}

}  // namespace kukri::arch
