/// @file
/// A GEMM on Kukri's simplest kernel, which uses neither tensor cores nor asynchronous copies.
#pragma once

#include <cutlass/detail/reference_gemm.h>
#include <cutlass/detail/translation.h>

#include <stdexcept>

namespace cutlass {
namespace detail {

struct SimplestKernel {
  template <class Types, class Functor, class A, class B, class C, class D>
  KUKRI_HIDDEN static void compute(gemm::GemmCoord size, const Functor& functor, A a, B b, C c, D d) {
    constexpr kukri::Config kConfig{.instruction = kukri::Instruction::Fma,
                                    .copy = kukri::Copy::Registers,
                                    .tile = {32, 32, 32},
                                    .stages = 1,
                                    .thread_tile = {2, 2},
                                    .unroll = 4};
    const kukri::Status status =
        translation<Types, kConfig>(Product{size, place_of(a), place_of(b), place_of(c), place_of(d)},
                                    kukri::detail::as_step(functor))
            .enqueue({});
    if (!status.ok()) throw std::runtime_error(status.message());
  }
};

}  // namespace detail

namespace reference::device {

template <class A, class OrderA, class B, class OrderB, class C, class OrderC, class Scalar, class Accumulator,
          class Operator = void>
using Gemm = detail::ReferenceGemm<detail::SimplestKernel, A, OrderA, B, OrderB, C, OrderC, Scalar, Accumulator>;

KUKRI_CUTLASS_GEMM_COMPLEX(detail::SimplestKernel)

}  // namespace reference::device
}  // namespace cutlass
