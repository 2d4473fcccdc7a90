/// @file
/// D = alpha A B + beta C.
#pragma once

#include <kukri/core/convert.h>
#include <kukri/core/math.h>
#include <kukri/epilogue/fused.h>

namespace kukri {

/// The functor of `linear_combination()`. The BLAS rules hold: with `alpha` = 0, A and B are not read, and with
/// `beta` = 0, C is not.
template <class Scalar>
struct LinearCombination {
  Scalar alpha = 1;
  Scalar beta = 0;

  template <class Sum>
  KUKRI_HOST_DEVICE Scalar operator()(Sum sum) const {
    return alpha * convert<Scalar>(sum);
  }

  template <class Sum, class Source>
  KUKRI_HOST_DEVICE Scalar operator()(Sum sum, Source c) const {
    return multiply_add(alpha, convert<Scalar>(sum), beta * convert<Scalar>(c));
  }
};

/// The epilogue D = alpha A B.
template <class T, Layout kLayout>
constexpr auto linear_combination(const MatrixView<T, kLayout>& d, Widened<T> alpha) {
  return Fused{LinearCombination<Widened<T>>{alpha}, inputs(), outputs(Store{d})};
}

/// The epilogue D = alpha A B + beta C. C may be D, and may be null if `beta` is 0.
template <class T, Layout kLayout, class U, Layout kSourceLayout>
constexpr auto linear_combination(const MatrixView<T, kLayout>& d, Widened<T> alpha, Widened<T> beta,
                                  const MatrixView<U, kSourceLayout>& c) {
  return Fused{LinearCombination<Widened<T>>{alpha, beta}, inputs(PerElement{c}), outputs(Store{d})};
}

}  // namespace kukri
