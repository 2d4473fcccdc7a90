/// @file
/// A GEMM in plain loops.
#pragma once

#include <cutlass/detail/reference_gemm.h>

namespace cutlass {
namespace detail {

struct HostLoops {
  template <class Types, class Functor, class A, class B, class C, class D>
  static void compute(gemm::GemmCoord size, const Functor& functor, A a, B b, C c, D d) {
    for_each_position(size.mn(), [&](const MatrixCoord& at) {
      std::common_type_t<Wide<typename Types::ElementAccumulator>, Wide<typename Types::ElementA>> sum(0);
      for (int k = 0; k < size.k(); ++k) {
        const decltype(sum) x = value_at(a, {at.row(), k});
        const decltype(sum) y = value_at(b, {k, at.column()});
        sum = kukri::multiply_add(native(Types::kTransformA == ComplexTransform::kNone ? x : conj(x)),
                                  native(Types::kTransformB == ComplexTransform::kNone ? y : conj(y)), native(sum));
      }
      d.at(at) = converted<typename Types::ElementC>(functor(sum, value_at(c, at)));
    });
  }
};

}  // namespace detail

namespace reference::host {

template <class A, class OrderA, class B, class OrderB, class C, class OrderC, class Scalar, class Accumulator,
          class Operator = void>
using Gemm = detail::ReferenceGemm<detail::HostLoops, A, OrderA, B, OrderB, C, OrderC, Scalar, Accumulator>;

KUKRI_CUTLASS_GEMM_COMPLEX(detail::HostLoops)

}  // namespace reference::host
}  // namespace cutlass
