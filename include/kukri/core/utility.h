/// @file
/// The little that device code needs of a standard library. NVRTC has none, and `<cuda/std/...>` takes longer to
/// compile than a whole kernel.
#pragma once

#include <kukri/core/macros.h>

namespace kukri {

using s8 = signed char;          ///< 8 bits, signed.
using u8 = unsigned char;        ///< 8 bits, unsigned.
using s16 = short;               ///< 16 bits, signed.
using u16 = unsigned short;      ///< 16 bits, unsigned.
using s32 = int;                 ///< 32 bits, signed.
using u32 = unsigned;            ///< 32 bits, unsigned.
using s64 = long long;           ///< 64 bits, signed.
using u64 = unsigned long long;  ///< 64 bits, unsigned.

/// A fixed number of values, in registers if every index is known at compile time.
template <class T, int kSize>
struct Array {
  T values[kSize];

  KUKRI_HOST_DEVICE constexpr T& operator[](int i) { return values[i]; }
  KUKRI_HOST_DEVICE constexpr const T& operator[](int i) const { return values[i]; }
};

/// An array that is aligned to its size, so that one instruction moves it.
template <class T, int kSize>
struct alignas(sizeof(T) * kSize) Vector : Array<T, kSize> {};

/// The parameters of a component that has none.
struct NoParams {};

namespace detail {

template <class T, class U>
inline constexpr bool kSame = false;
template <class T>
inline constexpr bool kSame<T, T> = true;

template <class T, class U>
concept SameAs = kSame<T, U>;

template <class T>
struct StripConst {
  using Type = T;
};
template <class T>
struct StripConst<const T> : StripConst<T> {};
template <class T>
using Mutable = typename StripConst<T>::Type;

template <bool kFirst, class First, class Second>
struct Either {
  using Type = First;
};
template <class First, class Second>
struct Either<false, First, Second> {
  using Type = Second;
};
template <bool kFirst, class First, class Second>
using Select = typename Either<kFirst, First, Second>::Type;

template <bool kHolds>
struct OnlyIf {};
template <>
struct OnlyIf<true> {
  using Type = int;
};

/// As a template's last parameter, it rules the template out before its return type is looked at. Before version 20,
/// Clang checks a `requires` clause only afterwards.
template <bool kHolds>
using When = typename OnlyIf<kHolds>::Type;

/// A value of any type, for use inside `decltype`.
template <class T>
extern const T& kAny;

template <int... kIndices>
struct Indices {};
/// @cond
template <int kCount, int... kTail>
struct CountUp : CountUp<kCount - 1, kCount - 1, kTail...> {};
template <int... kTail>
struct CountUp<0, kTail...> {
  using Type = Indices<kTail...>;
};
/// @endcond
/// `Indices<0, 1, ..., kCount - 1>`.
template <int kCount>
using IndicesBelow = typename CountUp<kCount>::Type;

template <class T>
KUKRI_HOST_DEVICE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
KUKRI_HOST_DEVICE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
KUKRI_HOST_DEVICE constexpr T ceil_div(T a, T b) {
  return (a + b - 1) / b;
}

template <class T>
KUKRI_HOST_DEVICE constexpr T round_up(T a, T multiple) {
  return ceil_div(a, multiple) * multiple;
}

/// The largest power of two that divides `a`.
KUKRI_HOST_DEVICE constexpr int lowest_bit(int a) { return a & -a; }

/// The largest power of two that does not exceed `a`, or 1.
KUKRI_HOST_DEVICE constexpr int floor_power_of_two(int a) {
  int power = 1;
  while (power <= a / 2) power *= 2;
  return power;
}

template <class To, class From>
KUKRI_HOST_DEVICE To leading_bits(const From& from) {
  static_assert(sizeof(To) <= sizeof(From));
  To to;
#ifdef __CUDACC__
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
#else
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof(To));
#endif
  return to;
}

template <class To, class From>
KUKRI_HOST_DEVICE To reinterpret_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  return leading_bits<To>(from);
}

}  // namespace detail
}  // namespace kukri
