/// @file
/// Ready functors, for `Fused`, and ready steps, for `fuse()`.
#pragma once

#include <kukri/core/convert.h>
#include <kukri/epilogue/activation.h>
#include <kukri/epilogue/fuse.h>

namespace kukri::op {

#define KUKRI_APPLIES(function, cost)            \
  static constexpr int kCost = cost;             \
  template <class T>                             \
  KUKRI_HOST_DEVICE auto operator()(T x) const { \
    return function(x);                          \
  }

/// Applies `relu()`.
struct Relu {
  KUKRI_APPLIES(relu, 2)
};

/// Applies `sigmoid()`.
struct Sigmoid {
  KUKRI_APPLIES(sigmoid, 16)
};

/// Applies `silu()`.
struct Silu {
  KUKRI_APPLIES(silu, 16)
};

/// Applies `gelu()`.
struct Gelu {
  KUKRI_APPLIES(gelu, 28)
};

/// Applies `gelu_tanh()`.
struct GeluTanh {
  KUKRI_APPLIES(gelu_tanh, 16)
};

#undef KUKRI_APPLIES

/// Limits a value to a range. A NaN stays one.
template <class T>
struct Clamp {
  static constexpr int kCost = 4;
  T least;
  T most;

  template <class U>
  KUKRI_HOST_DEVICE auto operator()(U x) const {
    // An integer that is within the range must come out as it went in.
    const detail::Select<detail::Integer<U> && !detail::Integer<T>, f64, U> value = x;
    return value < least ? least : value > most ? most : value;
  }
};
template <class T>
Clamp(T, T) -> Clamp<T>;

/// Integers are added in 64 bits, so that the store saturates their exact sum.
struct Add {
  static constexpr int kCost = 1;

  template <class T, class U>
  KUKRI_HOST_DEVICE auto operator()(T x, U term) const {
    if constexpr (detail::Complex<T>) {
      return multiply_add(convert<T>(1), convert<T>(term), x);
    } else if constexpr (detail::kSame<T, s32> && detail::kSame<U, f32>) {
      return detail::add_product(1.0F, x, term);
    } else {
      return static_cast<detail::Select<detail::Integer<T> && detail::Integer<U>, s64, T>>(x) + term;
    }
  }
};

/// Integers are multiplied in 64 bits.
struct Multiply {
  static constexpr int kCost = 1;

  template <class T, class U>
  KUKRI_HOST_DEVICE auto operator()(T x, U factor) const {
    if constexpr (detail::Complex<T>) {
      return multiply(x, convert<T>(factor));
    } else {
      return static_cast<detail::Select<detail::Integer<T> && detail::Integer<U>, s64, T>>(x) * factor;
    }
  }
};

/// Gives the scaled value to the first of two outputs, and the value itself to the second.
struct Quantize {
  static constexpr int kCost = 4;

  template <class T, class U>
  KUKRI_HOST_DEVICE auto operator()(T x, U scale) const {
    return Results{Multiply{}(x, scale), x};
  }
};

/// A gated linear unit: activation(gate) x up. It is the first step of an epilogue whose B is `Gated`.
template <class Activation>
struct Glu {
  static constexpr int kCost = detail::kCostOf<Activation> + 1;
  Activation activation{};

  template <class T>
  KUKRI_HOST_DEVICE auto operator()(T gate, T up) const {
    return Multiply{}(activation(gate), up);
  }

  template <class T, class U>
  KUKRI_HOST_DEVICE auto operator()(T gate, T up, U gate_bias, U up_bias) const {
    return (*this)(Add{}(gate, gate_bias), Add{}(up, up_bias));
  }
};

using SwiGlu = Glu<Silu>;         ///< silu(gate) x up.
using GeGlu = Glu<Gelu>;          ///< gelu(gate) x up.
using GeGluTanh = Glu<GeluTanh>;  ///< gelu_tanh(gate) x up.

/// Adds the value of any input port.
template <class Port>
constexpr auto add(const Port& port) {
  return Step{Add{}, inputs(port)};
}

/// Multiplies by the value of any input port.
template <class Port>
constexpr auto scale(const Port& port) {
  return Step{Multiply{}, inputs(port)};
}

/// Adds one value per column.
template <class T>
constexpr auto bias(const T* data, s64 batch_stride = 0) {
  return add(PerColumn<T>{data, batch_stride});
}

/// Adds a matrix, which may be the one that is stored to.
template <class T, Layout kLayout>
constexpr auto residual(const MatrixView<T, kLayout>& matrix) {
  return add(PerElement{matrix});
}

/// The last step before a narrow store and a reduction of what it had to hold:
///
/// @code
/// fuse(op::Gelu{}, op::quantize(PerMatrix{scale}), Store{fp8_d}, per_matrix<Reduce::AbsMax>(amax))
/// @endcode
template <class Port>
constexpr auto quantize(const Port& multiplier) {
  return Step{Quantize{}, inputs(multiplier)};
}

}  // namespace kukri::op
