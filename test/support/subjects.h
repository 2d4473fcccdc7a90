/// @file
/// Kernels from the templates, as subjects of `computes()`.
#pragma once

#include <kukri/gemm.h>

#include "support/gemm_check.h"

namespace kukri::test {

/// `Gemm` with a plain store. It ignores alpha and beta.
template <class A, class B, class D, Config kConfig, class Kernel = KernelFor<KernelTraits<A, B, D, kConfig>>>
Subject plain(std::string name) {
  return {std::move(name), A::kType, B::kType, D::kType, [](const Arguments& x) {
            return Gemm<A, B, D, kConfig, Kernel>{}(Matrix::typed<A>(x.a), Matrix::typed<B>(x.b), Matrix::typed<D>(x.d),
                                                    x.problem.options);
          }};
}

/// `Gemm` with `linear_combination()`.
template <class A, class B, class D, Config kConfig>
Subject scaled(std::string name) {
  return {std::move(name), A::kType, B::kType, D::kType, [](const Arguments& x) {
            using Scalar = Widened<typename D::Element>;
            auto epilogue = linear_combination(Matrix::typed<D>(x.d), convert<Scalar>(x.problem.alpha),
                                               convert<Scalar>(x.problem.beta), Matrix::typed<D>(x.c));
            return Gemm<A, B, decltype(epilogue), kConfig>{}(Matrix::typed<A>(x.a), Matrix::typed<B>(x.b), epilogue,
                                                             x.problem.options);
          }};
}

}  // namespace kukri::test
