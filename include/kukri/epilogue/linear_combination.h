/// @file
/// D = alpha A B + beta C.
#pragma once

#include <kukri/core/convert.h>
#include <kukri/epilogue/fused.h>

namespace kukri {

/// The functor of `linear_combination()`. The BLAS rules hold: with `alpha` = 0, A and B are not read, and with
/// `beta` = 0, C is not. If scalars, sums and C are all integers, the result is exact until the store saturates it.
template <class Scalar>
struct LinearCombination {
  static constexpr int kCost = 1;
  Scalar alpha{1};
  Scalar beta{};

  template <class Sum>
  KUKRI_HOST_DEVICE auto operator()(Sum sum) const {
    if constexpr (detail::Integer<Scalar> && detail::Integer<Sum>) {
      return s64{alpha} * sum;
    } else {
      return multiply(convert<Inexact>(alpha), convert<Inexact>(sum));
    }
  }

  template <class Sum, class Source>
  KUKRI_HOST_DEVICE auto operator()(Sum sum, Source c) const {
    if constexpr (detail::Integer<Scalar> && detail::Integer<Sum> && detail::Integer<Source>) {
      // Two products of -2^31 by itself would overflow. Taking 1 off one of them changes no saturated result.
      return s64{alpha} * sum + detail::smaller(s64{beta} * c, (s64{1} << 62) - 1);
    } else {
      return multiply_add(convert<Inexact>(alpha), convert<Inexact>(sum),
                          multiply(convert<Inexact>(beta), convert<Inexact>(c)));
    }
  }

 private:
  using Inexact = detail::Select<detail::Integer<Scalar>, f64, Scalar>;
};

/// The functor of `linear_combination()` with scalars that are ports. A term whose scalar is 0 is left out, NaN or not.
template <class Scalar>
struct DeferredCombination {
  static constexpr int kCost = 4;

  template <class Sum, class Alpha, class Beta, class Source>
  KUKRI_HOST_DEVICE auto operator()(Sum sum, Alpha alpha, Beta beta, Source c) const {
    return LinearCombination<Scalar>{convert<Scalar>(alpha), convert<Scalar>(beta)}(
        detail::is_zero(alpha) ? Sum{} : sum, detail::is_zero(beta) ? Source{} : c);
  }
};

namespace detail {

/// The scalars for an output of type `T`: its own, widened. An integer output may be scaled by fractions.
template <class T, class... Given>
using ScalarFor = Select<!Integer<T> || !(!Integer<Given> || ...), Widened<T>, Select<sizeof(T) == 4, f64, f32>>;

}  // namespace detail

/// The epilogue D = alpha A B.
template <class T, Layout kLayout, class Alpha = Widened<T>>
auto linear_combination(const MatrixView<T, kLayout>& d, Alpha alpha) {
  using Scalar = detail::ScalarFor<T, Alpha>;
  return Fused{LinearCombination<Scalar>{convert<Scalar>(alpha)}, inputs(), outputs(Store{d})};
}

/// The epilogue D = alpha A B + beta C. C may be D, and may be null if `beta` is 0.
template <class T, Layout kLayout, class U, Layout kSourceLayout, class Alpha = Widened<T>, class Beta = Widened<T>>
auto linear_combination(const MatrixView<T, kLayout>& d, Alpha alpha, Beta beta,
                        const MatrixView<U, kSourceLayout>& c) {
  using Scalar = detail::ScalarFor<T, Alpha, Beta>;
  return Fused{LinearCombination<Scalar>{convert<Scalar>(alpha), convert<Scalar>(beta)}, inputs(PerElement{c}),
               outputs(Store{d})};
}

/// The same with scalars that may be in device memory, as in `PerMatrix{alpha_pointer}`. The host cannot see them, so
/// A, B and C must all exist.
template <class T, Layout kLayout, class U, Layout kSourceLayout, class Alpha, class Beta>
auto linear_combination(const MatrixView<T, kLayout>& d, PerMatrix<Alpha> alpha, PerMatrix<Beta> beta,
                        const MatrixView<U, kSourceLayout>& c) {
  return Fused{DeferredCombination<detail::ScalarFor<T, Alpha, Beta>>{}, inputs(alpha, beta, PerElement{c}),
               outputs(Store{d})};
}

}  // namespace kukri
