/// @file
/// The limits of the element types. As in CUTLASS, `min()` is the least positive value, which is subnormal, and
/// `digits` counts the bits that are stored.
#pragma once

#include <cutlass/numeric_types.h>

template <class T, class Bits>
struct std::numeric_limits<cutlass::detail::Narrow<T, Bits>> {
 private:
  using Number = cutlass::detail::Narrow<T, Bits>;
  static constexpr bool kIsHalf = std::is_same_v<T, kukri::f16>;
  static constexpr int kFraction = kIsHalf || sizeof(T) == 4        ? 10
                                   : sizeof(T) == 2                 ? 7
                                   : std::is_same_v<T, kukri::e4m3> ? 3
                                                                    : 2;
  static constexpr Bits kUnit = sizeof(T) == 4 ? 1 << 13 : 1;
  static constexpr auto kOnes = static_cast<Bits>(static_cast<Bits>(~Bits{}) >> 1);
  static constexpr auto kInfinity = static_cast<Bits>(kOnes - ((kUnit << kFraction) - 1));

 public:
  static constexpr bool is_specialized = true;
  static constexpr bool is_signed = true;
  static constexpr bool is_integer = false;
  static constexpr bool is_exact = false;
  static constexpr bool is_bounded = true;
  static constexpr bool is_modulo = false;
  static constexpr bool is_iec559 = kIsHalf;
  static constexpr bool has_infinity = !std::is_same_v<T, kukri::e4m3>;
  static constexpr bool has_quiet_NaN = true;
  static constexpr bool has_signaling_NaN = false;
  static constexpr std::float_round_style round_style = std::round_to_nearest;
  static constexpr int radix = 2;
  static constexpr int digits = sizeof(T) == 4 ? 19 : kFraction;

  KUKRI_HOST_DEVICE static Number infinity() { return Number::bitcast(kInfinity); }
  KUKRI_HOST_DEVICE static Number quiet_NaN() { return Number::bitcast(kOnes); }
  KUKRI_HOST_DEVICE static Number signaling_NaN() { return quiet_NaN(); }
  KUKRI_HOST_DEVICE static Number max() { return Number::bitcast((has_infinity ? kInfinity : kOnes) - kUnit); }
  KUKRI_HOST_DEVICE static Number lowest() { return -max(); }
  KUKRI_HOST_DEVICE static Number min() { return Number::bitcast(kUnit); }
  KUKRI_HOST_DEVICE static Number denorm_min() { return min(); }
  KUKRI_HOST_DEVICE static Number round_error() { return Number(0.5F); }

  /// CUTLASS's half has twice the distance from 1 to the next value.
  KUKRI_HOST_DEVICE static Number epsilon() { return Number((kIsHalf ? 2.0F : 1.0F) / (1 << kFraction)); }
};

template <bool kSigned>
struct std::numeric_limits<cutlass::detail::Nibble<kSigned>> {
  static constexpr bool is_specialized = true;
  static constexpr bool is_signed = kSigned;
  static constexpr bool is_integer = true;
  static constexpr bool is_exact = true;
  static constexpr bool has_infinity = false;
  static constexpr int digits = kSigned ? 3 : 4;

  KUKRI_HOST_DEVICE static cutlass::detail::Nibble<kSigned> max() { return kSigned ? 7 : 15; }
  KUKRI_HOST_DEVICE static cutlass::detail::Nibble<kSigned> lowest() { return kSigned ? -8 : 0; }
  KUKRI_HOST_DEVICE static cutlass::detail::Nibble<kSigned> min() { return lowest(); }
};
