/// @file
/// What the reference GEMMs of the host and of the device share.
#pragma once

#include <cutlass/gemm/gemm.h>
#include <cutlass/numeric_conversion.h>
#include <cutlass/tensor_ref.h>

namespace cutlass::detail {

/// D = alpha (initial + A B) + beta C. `Backend::compute<Types>(size, functor, a, b, c, d)` does the work.
template <class Backend, class A, class OrderA, class B, class OrderB, class C, class OrderC, class Scalar,
          class Accumulator, ComplexTransform kOfA = ComplexTransform::kNone,
          ComplexTransform kOfB = ComplexTransform::kNone>
struct ReferenceGemm {
  using ElementA = A;
  using LayoutA = OrderA;
  using ElementB = B;
  using LayoutB = OrderB;
  using ElementC = C;
  using LayoutC = OrderC;
  using ElementAccumulator = Accumulator;
  static constexpr ComplexTransform kTransformA = kOfA;
  static constexpr ComplexTransform kTransformB = kOfB;

  struct Functor {
    using Value = Working<Scalar, C>;
    Value alpha;
    Value beta;
    Value initial;

    KUKRI_HOST_DEVICE auto operator()(Value sum, Value source) const {
      return native(combined(alpha, initial + sum, beta, source));
    }
  };

  void operator()(gemm::GemmCoord size, Scalar alpha, TensorRef<const A, OrderA> a, TensorRef<const B, OrderB> b,
                  Scalar beta, TensorRef<const C, OrderC> c, TensorRef<C, OrderC> d, Accumulator initial = {}) const {
    using Value = typename Functor::Value;
    const Functor functor{converted<Value>(alpha), converted<Value>(beta), converted<Value>(initial)};
    Backend::template compute<ReferenceGemm>(size, functor, a, b, functor.beta != Value(0) ? c : d.const_ref(), d);
  }

  void operator()(gemm::GemmCoord size, Scalar alpha, TensorRef<const A, OrderA> a, TensorRef<const B, OrderB> b,
                  Scalar beta, TensorRef<C, OrderC> c, Accumulator initial = {}) const {
    (*this)(size, alpha, a, b, beta, c, c, initial);
  }
};

/// The same for a batch, with transforms that are known only at run time.
template <class Backend, class A, class OrderA, class B, class OrderB, class C, class OrderC, class Scalar,
          class Accumulator>
void complex_reference(gemm::GemmCoord size, Scalar alpha, TensorRef<A, OrderA> a, ComplexTransform of_a,
                       TensorRef<B, OrderB> b, ComplexTransform of_b, Scalar beta, TensorRef<C, OrderC> c,
                       TensorRef<C, OrderC> d, Accumulator initial, int count, const std::int64_t (&strides)[4]) {
  constexpr ComplexTransform kPlain = ComplexTransform::kNone;
  constexpr ComplexTransform kOther = kIsComplex<A> ? ComplexTransform::kConjugate : kPlain;
  const auto run = [&]<ComplexTransform kOfA, ComplexTransform kOfB>() {
    ReferenceGemm<Backend, A, OrderA, B, OrderB, C, OrderC, Scalar, Accumulator, kOfA, kOfB>{}(size, alpha, a, b, beta,
                                                                                               c, d, initial);
  };
  for (int i = 0; i < count; ++i) {
    if (of_a == kPlain)
      of_b == kPlain ? run.template operator()<kPlain, kPlain>() : run.template operator()<kPlain, kOther>();
    if (of_a != kPlain)
      of_b == kPlain ? run.template operator()<kOther, kPlain>() : run.template operator()<kOther, kOther>();
    a.add_pointer_offset(strides[0]);
    b.add_pointer_offset(strides[1]);
    c.add_pointer_offset(strides[2]);
    d.add_pointer_offset(strides[3]);
  }
}

}  // namespace cutlass::detail

/// Defines the function `GemmComplex` in the current namespace.
#define KUKRI_CUTLASS_GEMM_COMPLEX(Backend)                                                                    \
  template <class A, class OrderA, class B, class OrderB, class C, class OrderC, class Scalar,                 \
            class Accumulator = Scalar>                                                                        \
  void GemmComplex(gemm::GemmCoord size, Scalar alpha, TensorRef<A, OrderA> a, ComplexTransform of_a,          \
                   TensorRef<B, OrderB> b, ComplexTransform of_b, Scalar beta, TensorRef<C, OrderC> c,         \
                   TensorRef<C, OrderC> d, Accumulator initial = {}, int count = 1, std::int64_t stride_a = 0, \
                   std::int64_t stride_b = 0, std::int64_t stride_c = 0, std::int64_t stride_d = 0) {          \
    detail::complex_reference<Backend>(size, alpha, a, of_a, b, of_b, beta, c, d, initial, count,              \
                                       {stride_a, stride_b, stride_c, stride_d});                              \
  }
