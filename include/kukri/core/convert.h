/// @file
/// Conversions between element types. They call the toolkit's named functions and none of its operators, which
/// PyTorch's builds switch off.
#pragma once

#include <kukri/core/math.h>

namespace kukri {
namespace detail {

template <class T>
concept Fp8 = kSame<T, e4m3> || kSame<T, e5m2>;

template <class T>
concept Integer = requires(T value) { value % 2; } && !Fp8<T> && !kSame<T, f16> && !kSame<T, bf16>;

template <class T>
inline constexpr __nv_fp8_interpretation_t kFp8Format = kSame<T, e4m3> ? __NV_E4M3 : __NV_E5M2;

/// Rounds to the nearest integer that `To` holds. NaN gives 0.
template <class To, class From>
KUKRI_HOST_DEVICE To saturate(From value) {
  constexpr bool kSigned = static_cast<To>(-1) < 0;
  constexpr s32 kMost = static_cast<s32>((s64{1} << (8 * sizeof(To) - kSigned)) - 1);
  constexpr s32 kLeast = kSigned ? -kMost - 1 : 0;
  if constexpr (Integer<From>) {
    using Wide = Select<sizeof(From) <= 4 && !kSame<From, u32>, s32, s64>;
    return static_cast<To>(smaller<Wide>(larger<Wide>(value, kLeast), kMost));
  } else {
    if (value >= static_cast<From>(kMost)) return kMost;
    return value > static_cast<From>(kLeast) ? static_cast<To>(round_to_even(value)) : value < 0 ? kLeast : 0;
  }
}

}  // namespace detail

/// The value of an element in the type in which arithmetic on it is done: `f32` for narrower floating types and `s32`
/// for narrower integers. Exact.
template <class T>
KUKRI_HOST_DEVICE auto widen(T value) {
  if constexpr (detail::kSame<T, f16>) {
    return __half2float(value);
  } else if constexpr (detail::kSame<T, bf16>) {
    return __bfloat162float(value);
  } else if constexpr (detail::Fp8<T>) {
    return __half2float(f16(__nv_cvt_fp8_to_halfraw(value.__x, detail::kFp8Format<T>)));
  } else if constexpr (detail::Integer<T>) {
    return +value;
  } else {
    return value;
  }
}

/// The type in which an epilogue functor sees elements of type `T`.
template <class T>
using Widened = decltype(widen(T{}));

/// Converts a value to an element type, rounding to nearest even. Integers and fp8 saturate.
template <class To, class From>
KUKRI_HOST_DEVICE To convert(From value) {
  using namespace detail;
  static_assert(Complex<To> || !Complex<From>, "kukri: a complex value cannot be stored in a real type");
  // A double goes straight to a narrow type, since rounding twice can miss the nearest value.
  constexpr bool kWide = sizeof(From) == 8;
  if constexpr (kSame<To, From>) {
    return value;
  } else if constexpr (Complex<From>) {
    return {convert<decltype(To::x)>(value.x), convert<decltype(To::x)>(value.y)};
  } else if constexpr (Complex<To>) {
    return {convert<decltype(To::x)>(value), 0};
  } else if constexpr (kSame<To, f16>) {
    return kWide ? __double2half(convert<f64>(value)) : __float2half_rn(convert<f32>(value));
  } else if constexpr (kSame<To, bf16>) {
    return kWide ? __double2bfloat16(convert<f64>(value)) : __float2bfloat16_rn(convert<f32>(value));
  } else if constexpr (Fp8<To>) {
    return reinterpret_bits<To>(kWide ? __nv_cvt_double_to_fp8(convert<f64>(value), __NV_SATFINITE, kFp8Format<To>)
                                      : __nv_cvt_float_to_fp8(convert<f32>(value), __NV_SATFINITE, kFp8Format<To>));
  } else if constexpr (Integer<To>) {
    return saturate<To>(widen(value));
  } else {
    return static_cast<To>(widen(value));
  }
}

namespace detail {

/// factor x + term. An s32 goes into f32 in two parts, so that it keeps its low bits if the term cancels the others.
template <class T, class X>
KUKRI_HOST_DEVICE T add_product(T factor, X x, T term) {
  if constexpr (kSame<T, f32> && kSame<X, s32>) {
    const s32 low = x > -(1 << 24) && x < 1 << 24 ? 0 : x & 127;
    const f32 most = multiply_add(factor, static_cast<f32>(x - low), term);
    return low == 0 ? most : multiply_add(factor, static_cast<f32>(low), most);
  } else {
    return multiply_add(factor, convert<T>(x), term);
  }
}

/// Converts `kCount` consecutive values, two per instruction where there is one.
template <class To, int kCount, class From>
KUKRI_HOST_DEVICE Vector<To, kCount> convert_run(const From* values) {
  constexpr bool kPair = kCount == 2 && kSame<From, f32>;
  if constexpr (kPair && kSame<To, f16>) {
    return reinterpret_bits<Vector<To, 2>>(__floats2half2_rn(values[0], values[1]));
  } else if constexpr (kPair && kSame<To, bf16>) {
    return reinterpret_bits<Vector<To, 2>>(__floats2bfloat162_rn(values[0], values[1]));
  } else if constexpr (kPair && Fp8<To>) {
    return reinterpret_bits<Vector<To, 2>>(
        __nv_cvt_float2_to_fp8x2({values[0], values[1]}, __NV_SATFINITE, kFp8Format<To>));
  } else {
    Vector<To, kCount> run;
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) run[i] = convert<To>(values[i]);
    return run;
  }
}

}  // namespace detail
}  // namespace kukri
