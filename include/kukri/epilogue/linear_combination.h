/// @file
/// D = alpha A B + beta C.
#pragma once

#include <kukri/core/convert.h>
#include <kukri/epilogue/fused.h>

namespace kukri {

namespace detail {

template <class T>
inline constexpr bool kHasDoubles = kSame<T, f64> || kSame<T, cf64>;

/// `T`, or its form with doubles if `kDoubles`.
template <class T, bool kDoubles>
using WithDoubles = Select<!kDoubles, T, Select<Complex<T>, cf64, f64>>;

}  // namespace detail

/// The functor of `linear_combination()`. The BLAS rules hold: with `alpha` = 0, A and B are not read, and with
/// `beta` = 0, C is not. If scalars, sums and C are all integers, the result is exact until the store saturates it.
/// Otherwise it is computed in `Least`, or with doubles if the sums or C have them.
template <class Scalar, class Least = Scalar>
struct LinearCombination {
  static constexpr int kCost = 1;
  /// @private
  static constexpr bool kOftenSkipsInputs = true;
  Scalar alpha{1};
  Scalar beta{};

  template <class Sum>
  KUKRI_HOST_DEVICE auto operator()(Sum sum) const {
    if constexpr (detail::Integer<Scalar> && detail::Integer<Sum>) {
      return s64{alpha} * sum;
    } else {
      using Value = Inexact<Sum, f32>;
      return multiply(convert<Value>(alpha), convert<Value>(sum));
    }
  }

  template <class Sum, class Source>
  KUKRI_HOST_DEVICE auto operator()(Sum sum, Source c) const {
    if constexpr (detail::Integer<Scalar> && detail::Integer<Sum> && detail::Integer<Source>) {
      // Two products of -2^31 by itself would overflow. Taking 1 off one of them changes no saturated result.
      return s64{alpha} * sum + detail::smaller(s64{beta} * c, (s64{1} << 62) - 1);
    } else {
      using Value = Inexact<Sum, Source>;
      return detail::add_product(convert<Value>(alpha), sum, multiply(convert<Value>(beta), convert<Value>(c)));
    }
  }

 private:
  template <class Sum, class Source>
  using Inexact =
      detail::WithDoubles<Least, detail::Integer<Least> || detail::kHasDoubles<Sum> || detail::kHasDoubles<Source>>;
};

namespace detail {

/// The functor of `linear_combination()` with scalars that are ports. A term whose scalar is 0 is left out, NaN or not.
template <class Scalar, class Least = Scalar>
struct DeferredCombination {
  static constexpr int kCost = 4;

  template <class Sum, class Alpha, class Beta, class Source>
  KUKRI_HOST_DEVICE auto operator()(Sum sum, Alpha alpha, Beta beta, Source c) const {
    return LinearCombination<Scalar, Least>{convert<Scalar>(alpha), convert<Scalar>(beta)}(
        is_zero(alpha) ? Sum{} : sum, is_zero(beta) ? Source{} : c);
  }
};

/// The least arithmetic for an output of type `T`: its own, widened. An integer output may be scaled by fractions.
template <class T, class... Given>
using LeastFor = Select<!Integer<T> || !(!Integer<Given> || ...), Widened<T>, Select<sizeof(T) == 4, f64, f32>>;

/// The sums may turn out to be wider than the output, so scalars keep the precision that they were given in.
template <class T, class... Given>
using ScalarFor = WithDoubles<LeastFor<T, Given...>, (kHasDoubles<Given> || ...) ||
                                                         (!Integer<LeastFor<T, Given...>> && (Integer<Given> || ...))>;

}  // namespace detail

/// The epilogue D = alpha A B.
template <class T, Layout kLayout, class Alpha = Widened<T>>
auto linear_combination(const MatrixView<T, kLayout>& d, Alpha alpha) {
  using Scalar = detail::ScalarFor<T, Alpha>;
  return Fused{LinearCombination<Scalar, detail::LeastFor<T, Alpha>>{convert<Scalar>(alpha)}, inputs(),
               outputs(Store{d})};
}

/// The epilogue D = alpha A B + beta C. C may be D, and may be null if `beta` is 0.
template <class T, Layout kLayout, class U, Layout kSourceLayout, class Alpha = Widened<T>, class Beta = Widened<T>>
auto linear_combination(const MatrixView<T, kLayout>& d, Alpha alpha, Beta beta,
                        const MatrixView<U, kSourceLayout>& c) {
  using Scalar = detail::ScalarFor<T, Alpha, Beta>;
  return Fused{
      LinearCombination<Scalar, detail::LeastFor<T, Alpha, Beta>>{convert<Scalar>(alpha), convert<Scalar>(beta)},
      inputs(PerElement{c}), outputs(Store{d})};
}

/// The same with scalars that may be in device memory, as in `PerMatrix{alpha_pointer}`. The host cannot see them, so
/// A, B and C must all exist.
template <class T, Layout kLayout, class U, Layout kSourceLayout, class Alpha, class Beta>
auto linear_combination(const MatrixView<T, kLayout>& d, PerMatrix<Alpha> alpha, PerMatrix<Beta> beta,
                        const MatrixView<U, kSourceLayout>& c) {
  return Fused{detail::DeferredCombination<detail::ScalarFor<T, Alpha, Beta>, detail::LeastFor<T, Alpha, Beta>>{},
               inputs(alpha, beta, PerElement{c}), outputs(Store{d})};
}

}  // namespace kukri
