/// @file
/// Complex numbers for the host and the device.
#pragma once

#include <cutlass/arch/arch.h>
#include <cutlass/numeric_types.h>

#include <cmath>
#include <iosfwd>

namespace cutlass {

template <class T>
class alignas(2 * sizeof(T)) complex {
 public:
  using value_type = T;

  complex() = default;
  KUKRI_HOST_DEVICE complex(T real, T imaginary = T(0)) : real_(real), imaginary_(imaginary) {}

  template <class U>
  KUKRI_HOST_DEVICE complex(const complex<U>& other) : complex(T(other.real()), T(other.imag())) {}

  /// From the toolkit's `cuFloatComplex` or `cuDoubleComplex`, and back.
  template <kukri::detail::Complex Pair>
  KUKRI_HOST_DEVICE complex(const Pair& pair) : complex(T(pair.x), T(pair.y)) {}

  template <kukri::detail::Complex Pair>
  KUKRI_HOST_DEVICE operator Pair() const {
    return {static_cast<decltype(Pair::x)>(real_), static_cast<decltype(Pair::x)>(imaginary_)};
  }

  KUKRI_HOST_DEVICE T& real() { return real_; }
  KUKRI_HOST_DEVICE const T& real() const { return real_; }
  KUKRI_HOST_DEVICE void real(T value) { real_ = value; }
  KUKRI_HOST_DEVICE T& imag() { return imaginary_; }
  KUKRI_HOST_DEVICE const T& imag() const { return imaginary_; }
  KUKRI_HOST_DEVICE void imag(T value) { imaginary_ = value; }

  KUKRI_HOST_DEVICE friend bool operator==(complex x, complex y) {
    return x.real_ == y.real_ && x.imaginary_ == y.imaginary_;
  }
  KUKRI_HOST_DEVICE friend complex operator-(complex x) { return {-x.real_, -x.imaginary_}; }
  KUKRI_HOST_DEVICE friend complex operator+(complex x, complex y) {
    return {x.real_ + y.real_, x.imaginary_ + y.imaginary_};
  }
  KUKRI_HOST_DEVICE friend complex operator-(complex x, complex y) { return x + -y; }

  KUKRI_HOST_DEVICE friend complex operator*(complex x, complex y) {
    return {x.real_ * y.real_ - x.imaginary_ * y.imaginary_, x.real_ * y.imaginary_ + x.imaginary_ * y.real_};
  }

  KUKRI_HOST_DEVICE friend complex operator/(complex x, complex y) {
    const complex scaled = x * complex(y.real_, -y.imaginary_);
    const T square = y.real_ * y.real_ + y.imaginary_ * y.imaginary_;
    return {scaled.real_ / square, scaled.imaginary_ / square};
  }

  KUKRI_HOST_DEVICE friend complex& operator+=(complex& x, complex y) { return x = x + y; }
  KUKRI_HOST_DEVICE friend complex& operator-=(complex& x, complex y) { return x = x - y; }
  KUKRI_HOST_DEVICE friend complex& operator*=(complex& x, complex y) { return x = x * y; }
  KUKRI_HOST_DEVICE friend complex& operator/=(complex& x, complex y) { return x = x / y; }

  template <class Letter>
  friend std::basic_ostream<Letter>& operator<<(std::basic_ostream<Letter>& stream, complex x) {
    stream << x.real_;
    return x.imaginary_ != T(0) ? stream << "+i" << x.imaginary_ : stream;
  }

 private:
  T real_;
  T imaginary_;
};

template <class T>
struct RealType {
  using Type = T;
};
template <class T>
struct RealType<complex<T>> {
  using Type = T;
};

template <class T>
struct is_complex : std::bool_constant<detail::kIsComplex<T>> {};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KUKRI_X(Result, name, expression)              \
  template <class T>                                   \
  KUKRI_HOST_DEVICE Result name(const complex<T>& z) { \
    return expression;                                 \
  }
KUKRI_X(T, real, z.real())
KUKRI_X(T, imag, z.imag())
KUKRI_X(T, abs, std::hypot(z.real(), z.imag()))
KUKRI_X(T, arg, std::atan2(z.imag(), z.real()))
KUKRI_X(T, norm, z.real() * z.real() + z.imag() * z.imag())

template <class T>
KUKRI_HOST_DEVICE complex<T> polar(const T& radius, const T& angle = T()) {
  return {radius * std::cos(angle), radius * std::sin(angle)};
}

KUKRI_X(complex<T>, sqrt, polar(std::sqrt(abs(z)), arg(z) / 2))
KUKRI_X(complex<T>, exp, polar(std::exp(z.real()), z.imag()))
KUKRI_X(complex<T>, log, complex<T>(std::log(abs(z)), arg(z)))
#undef KUKRI_X
// NOLINTEND(bugprone-macro-parentheses)

/// A real number is its own.
template <class T>
KUKRI_HOST_DEVICE T conj(T value) {
  if constexpr (detail::kIsComplex<T>) value.imag() = -value.imag();
  return value;
}

}  // namespace cutlass
