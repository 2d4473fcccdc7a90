/// @file
/// What the reference GEMMs of the host and of the device share.
#pragma once

#include <cutlass/gemm/gemm.h>
#include <cutlass/numeric_conversion.h>
#include <cutlass/tensor_ref.h>

namespace cutlass::detail {

/// D = alpha (initial + A B) + beta C. `Backend::compute<Types>(size, functor, a, b, c, d)` does the work.
template <class Backend, class A, class OrderA, class B, class OrderB, class C, class OrderC, class Scalar,
          class Accumulator>
struct ReferenceGemm {
  using ElementA = A;
  using LayoutA = OrderA;
  using ElementB = B;
  using LayoutB = OrderB;
  using ElementC = C;
  using LayoutC = OrderC;
  using ElementAccumulator = Accumulator;

  struct Functor {
    using Value = Working<Scalar, C>;
    Value alpha;
    Value beta;
    Value initial;

    KUKRI_HOST_DEVICE Value operator()(Value sum, Value source) const {
      return kukri::multiply_add(alpha, initial + sum, beta != 0 ? beta * source : 0);
    }
  };

  void operator()(gemm::GemmCoord size, Scalar alpha, TensorRef<const A, OrderA> a, TensorRef<const B, OrderB> b,
                  Scalar beta, TensorRef<const C, OrderC> c, TensorRef<C, OrderC> d, Accumulator initial = {}) const {
    using Value = typename Functor::Value;
    const Functor functor{converted<Value>(alpha), converted<Value>(beta), converted<Value>(initial)};
    Backend::template compute<ReferenceGemm>(size, functor, a, b, functor.beta != 0 ? c : d.const_ref(), d);
  }

  void operator()(gemm::GemmCoord size, Scalar alpha, TensorRef<const A, OrderA> a, TensorRef<const B, OrderB> b,
                  Scalar beta, TensorRef<C, OrderC> c, Accumulator initial = {}) const {
    (*this)(size, alpha, a, b, beta, c, c, initial);
  }
};

}  // namespace cutlass::detail
