/// @file
/// Conversions between element types. They call the toolkit's named functions and none of its operators, which
/// PyTorch's builds switch off.
#pragma once

#include <kukri/core/types.h>

namespace kukri {

/// The value of an element in the type in which arithmetic on it is done. Exact.
template <class T>
KUKRI_HOST_DEVICE auto widen(T value) {
  if constexpr (detail::kSame<T, f16>) {
    return __half2float(value);
  } else if constexpr (detail::kSame<T, bf16>) {
    return __bfloat162float(value);
  } else {
    return value;
  }
}

/// The type in which an epilogue functor sees elements of type `T`.
template <class T>
using Widened = decltype(widen(T{}));

/// Converts a value to an element type, rounding to nearest even.
template <class To, class From>
KUKRI_HOST_DEVICE To convert(From value) {
  if constexpr (detail::kSame<To, From>) {
    return value;
  } else if constexpr (detail::kSame<To, f16>) {
    return __float2half_rn(static_cast<float>(widen(value)));
  } else if constexpr (detail::kSame<To, bf16>) {
    return __float2bfloat16_rn(static_cast<float>(widen(value)));
  } else {
    return static_cast<To>(widen(value));
  }
}

/// Converts `kCount` consecutive values, two per instruction where there is one.
template <class To, int kCount, class From>
KUKRI_HOST_DEVICE Vector<To, kCount> convert_run(const From* values) {
  constexpr bool kPair = kCount == 2 && detail::kSame<From, f32>;
  if constexpr (kPair && detail::kSame<To, f16>) {
    return detail::reinterpret_bits<Vector<To, 2>>(__floats2half2_rn(values[0], values[1]));
  } else if constexpr (kPair && detail::kSame<To, bf16>) {
    return detail::reinterpret_bits<Vector<To, 2>>(__floats2bfloat162_rn(values[0], values[1]));
  } else {
    Vector<To, kCount> run;
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) run[i] = convert<To>(values[i]);
    return run;
  }
}

}  // namespace kukri
