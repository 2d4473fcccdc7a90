/// @file
/// CUTLASS 2.x's element types.
#pragma once

#include <cutlass/cutlass.h>
#include <kukri/core/convert.h>

#include <limits>
#include <type_traits>

namespace cutlass {

namespace platform {
using std::conditional, std::enable_if, std::is_same, std::numeric_limits, std::remove_const;
}

template <class T>
class complex;

namespace detail {

template <class T>
inline constexpr bool kIsComplex = false;
template <class T>
inline constexpr bool kIsComplex<complex<T>> = true;

/// A floating-point number that is stored as Kukri's `T` and computed with as a float. `Narrow<float>` is tf32.
template <class T, class Bits>
struct Narrow {
  Bits storage;

  Narrow() = default;

  template <class U>
    requires std::is_arithmetic_v<U> || std::is_same_v<U, T>
  KUKRI_HOST_DEVICE explicit Narrow(U value)
      : storage(kukri::detail::reinterpret_bits<Bits>(kukri::convert<T>(from_bool(value)))) {
    if constexpr (std::is_same_v<T, float>)
      storage = kukri::detail::reinterpret_bits<Bits>(kukri::detail::round_to_tf32(native()));
  }

  template <class U, class OtherBits>
  KUKRI_HOST_DEVICE explicit Narrow(Narrow<U, OtherBits> other) : Narrow(static_cast<float>(other)) {}

  template <class U>
    requires std::is_arithmetic_v<U> || std::is_same_v<U, T>
  KUKRI_HOST_DEVICE Narrow& operator=(U value) {
    storage = Narrow(value).storage;
    return *this;
  }

  KUKRI_HOST_DEVICE static Narrow bitcast(Bits bits) { return kukri::detail::reinterpret_bits<Narrow>(bits); }
  KUKRI_HOST_DEVICE Bits raw() const { return storage; }
  KUKRI_HOST_DEVICE T native() const { return kukri::detail::reinterpret_bits<T>(storage); }
  KUKRI_HOST_DEVICE __half to_half() const { return kukri::convert<__half>(native()); }
  KUKRI_HOST_DEVICE operator float() const { return kukri::widen(native()); }

  KUKRI_HOST_DEVICE friend Narrow operator-(Narrow x) { return Narrow(-static_cast<float>(x)); }

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KUKRI_X(op)                                                 \
  KUKRI_HOST_DEVICE friend Narrow operator op(Narrow x, Narrow y) { \
    return Narrow(static_cast<float>(x) op static_cast<float>(y));  \
  }                                                                 \
  KUKRI_HOST_DEVICE friend Narrow& operator op##=(Narrow & x, Narrow y) { return x = x op y; }
  KUKRI_X(+)
  KUKRI_X(-)
  KUKRI_X(*)
  KUKRI_X(/)
#undef KUKRI_X
  // NOLINTEND(bugprone-macro-parentheses)

 private:
  template <class U>
  KUKRI_HOST_DEVICE static auto from_bool(U value) {
    return static_cast<std::conditional_t<std::is_same_v<U, bool>, int, U>>(value);
  }
};

/// An integer of four bits. In a tensor, two share a byte, with the first in the low bits.
template <bool kSigned>
struct Nibble {
  static constexpr int kLeast = kSigned ? -8 : 0;
  std::uint8_t storage;

  Nibble() = default;
  KUKRI_HOST_DEVICE Nibble(int value) : storage(value & 15) {}
  KUKRI_HOST_DEVICE operator int() const { return ((storage - kLeast) & 15) + kLeast; }
};

template <class T>
inline constexpr bool kIsNibble =
    std::is_same_v<std::remove_const_t<T>, Nibble<true>> || std::is_same_v<std::remove_const_t<T>, Nibble<false>>;

template <class T>
struct NativeOf {
  using Type = std::conditional_t<std::is_same_v<T, char>, kukri::s8, T>;
};

template <class T, class Bits>
struct NativeOf<Narrow<T, Bits>> {
  using Type = T;
};

template <bool kSigned>
struct NativeOf<Nibble<kSigned>> {
  using Type = std::conditional_t<kSigned, kukri::s8, kukri::u8>;
};

template <class T>
struct NativeOf<complex<T>> {
  static_assert(std::is_floating_point_v<T>, "kukri: the CUTLASS 2.x layer does not cover complex numbers of 16 bits");
  using Type = std::conditional_t<sizeof(T) == 8, kukri::cf64, kukri::cf32>;
};

/// The element type of Kukri that holds a `T`.
template <class T>
using Native = typename NativeOf<std::remove_const_t<T>>::Type;

/// The type in which arithmetic on a `T` is done.
template <class T>
using Wide = std::conditional_t<kIsComplex<std::remove_const_t<T>>, std::remove_const_t<T>, kukri::Widened<Native<T>>>;

template <class T>
KUKRI_HOST_DEVICE Wide<T> wide(T value) {
  if constexpr (std::is_same_v<T, Native<T>>) {
    return kukri::widen(value);
  } else {
    return value;
  }
}

/// The same in Kukri's type.
template <class T>
KUKRI_HOST_DEVICE kukri::Widened<Native<T>> native(T value) {
  return wide(value);
}

}  // namespace detail

using half_t = detail::Narrow<kukri::f16, std::uint16_t>;
using bfloat16_t = detail::Narrow<kukri::bf16, std::uint16_t>;
using tfloat32_t = detail::Narrow<float, std::uint32_t>;
using float_e4m3_t = detail::Narrow<kukri::e4m3, std::uint8_t>;
using float_e5m2_t = detail::Narrow<kukri::e5m2, std::uint8_t>;
using int4b_t = detail::Nibble<true>;
using uint4b_t = detail::Nibble<false>;

template <class T>
struct sizeof_bits {
  static constexpr int value = detail::kIsNibble<T> ? 4 : 8 * sizeof(T);
};

}  // namespace cutlass

inline cutlass::half_t operator""_hf(long double value) { return cutlass::half_t(static_cast<double>(value)); }
inline cutlass::half_t operator""_hf(unsigned long long value) { return cutlass::half_t(static_cast<double>(value)); }

#include <cutlass/detail/limits.h>
