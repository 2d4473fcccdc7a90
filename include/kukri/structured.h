/// @file
/// Triangular and symmetric products. `gemm()` takes a `Triangular`, `Symmetric` or `Hermitian` A or B, as TRMM, SYMM
/// and HEMM do. The functions here compute one triangle of D. Their other arguments are as for `gemm()`.
#pragma once

#include <kukri/gemm.h>

#if __cplusplus >= 202002L
#include <kukri/structured/crossed_parts.h>
#include <kukri/structured/symmetric_parts.h>
#include <kukri/structured/triangle_ports.h>
#include <kukri/structured/triangular_parts.h>
#ifdef KUKRI_HOST_SIDE
#include <kukri/structured/plan.h>

namespace kukri {
namespace detail {

template <class T, Layout kLayout>
constexpr auto adjoint(const MatrixView<T, kLayout>& view) {
  return Conjugate{view.transposed()};
}

template <class View>
constexpr auto adjoint(const Conjugate<View>& conjugate) {
  return conjugate.view.transposed();
}

}  // namespace detail

/// One triangle of A B.
template <Config kRequest = Config{}, class A, class B, class D>
KUKRI_HIDDEN Status gemmt(Triangle triangle, const A& a, const B& b, const D& d, const Options& options = {}) {
  return gemm<kRequest>(OnTriangle<A>{a, triangle}, b, d, options);
}

/// One triangle of A A^T. For A^T A, pass `a.transposed()`.
///
/// @code
/// syrk({Uplo::Lower}, a, linear_combination(c, alpha, beta, c));   // as in BLAS
/// syrk({.mirrored = true}, x, gram);                               // the whole matrix, for half the work
/// @endcode
template <Config kRequest = Config{}, class T, Layout kLayout, class D>
KUKRI_HIDDEN Status syrk(Triangle triangle, const MatrixView<T, kLayout>& a, const D& d, const Options& options = {}) {
  return gemmt<kRequest>(triangle, a, a.transposed(), d, options);
}

/// One triangle of A A^H. For A^H A, pass `Conjugate{a.transposed()}`.
template <Config kRequest = Config{}, class A, class D>
KUKRI_HIDDEN Status herk(Triangle triangle, const A& a, const D& d, const Options& options = {}) {
  triangle.hermitian = true;
  return gemmt<kRequest>(triangle, a, detail::adjoint(a), d, options);
}

/// One triangle of A B^T + B A^T, as one sum. A and B have the same type and layout.
template <Config kRequest = Config{}, class T, class U, Layout kLayout, class D>
KUKRI_HIDDEN Status syr2k(Triangle triangle, const MatrixView<T, kLayout>& a, const MatrixView<U, kLayout>& b,
                          const D& d, const Options& options = {}) {
  return gemmt<kRequest>(triangle, Crossed{a}, Crossed{b.transposed()}, d, options);
}

/// One triangle of A B^H + B A^H, as one sum.
template <Config kRequest = Config{}, class A, class B, class D>
KUKRI_HIDDEN Status her2k(Triangle triangle, const A& a, const B& b, const D& d, const Options& options = {}) {
  triangle.hermitian = true;
  return gemmt<kRequest>(triangle, Crossed{a}, Crossed{detail::adjoint(b)}, d, options);
}

/// One triangle of C = alpha A B^H + conj(alpha) B A^H + beta C, as in BLAS. The terms have different factors, so each
/// takes a launch.
template <Config kRequest = Config{}, class A, class B, detail::Complex T, Layout kLayout>
KUKRI_HIDDEN Status her2k(Triangle triangle, const A& a, const B& b, const MatrixView<T, kLayout>& c, T alpha,
                          decltype(T::x) beta, const Options& options = {}) {
  const auto add = [&](const auto& x, const auto& y, bool mirrored, T factor, decltype(beta) kept) {
    return gemmt<kRequest>({triangle.uplo, mirrored, true}, x, detail::adjoint(y),
                           linear_combination(c, factor, kept, c), options);
  };
  KUKRI_TRY(add(a, b, false, alpha, beta));
  return add(b, a, triangle.mirrored, {alpha.x, -alpha.y}, 1);
}

}  // namespace kukri
#endif
#endif
