/// @file
/// Convolutions. Each pass is a product of two operands that fetch their tiles straight from images and filters.
#pragma once

#include <kukri/gemm.h>

#if __cplusplus >= 202002L
#include <kukri/conv/parts.h>
#ifdef KUKRI_HOST_SIDE
#include <kukri/conv/plan.h>

namespace kukri {

/// A and B of one pass. They go wherever two matrices do: to `gemm()`, `plan_gemm()`, a `Gemm` or the run-time library.
template <class A, class B, int kDimensions, ConvPass kPass>
struct ConvOperands {
  detail::ConvOperand<A, kDimensions, kPass, Operand::A> a;
  detail::ConvOperand<B, kDimensions, kPass, Operand::B> b;

  /// @private
  constexpr explicit ConvOperands(const Convolution& convolution) : a(convolution), b(convolution) {}
};

/// The product has a row for each pixel of the output and a column for each filter, as `ImageView::by_pixel()` has.
template <class X, class F, int kDimensions>
constexpr auto forward_operands(const ImageView<X, kDimensions>& x, const ImageView<F, kDimensions>& f,
                                const ConvGeometry& geometry) {
  const ImageView<X, kDimensions> y{nullptr, x.count, output_extent(x, f, geometry), f.count};
  return ConvOperands<const X, const F, kDimensions, ConvPass::Forward>({ConvPass::Forward, x, f, y, geometry});
}

/// The product has a row for each pixel of the input and a column for each of its channels. With a stride, the
/// output's extent does not tell the input's.
template <class Y, class F, int kDimensions>
constexpr auto data_gradient_operands(const ImageView<Y, kDimensions>& dy, const ImageView<F, kDimensions>& f,
                                      const ConvGeometry& geometry, const PerAxis& input_extent) {
  constexpr ConvPass kPass = ConvPass::DataGradient;
  const ImageView<Y, kDimensions> x{nullptr, dy.count, input_extent, static_cast<u64>(f.channels) * geometry.groups};
  return ConvOperands<const Y, const F, kDimensions, kPass>({kPass, x, f, dy, geometry});
}

/// The product has a row for each filter, as `ImageView::by_filter()` has.
template <class X, class Y, int kDimensions>
constexpr auto weight_gradient_operands(const ImageView<X, kDimensions>& x, const ImageView<Y, kDimensions>& dy,
                                        const ConvGeometry& geometry, const PerAxis& filter_extent) {
  constexpr ConvPass kPass = ConvPass::WeightGradient;
  const ImageView<X, kDimensions> f{nullptr, dy.channels, filter_extent,
                                    x.channels / detail::larger<s64>(1, geometry.groups)};
  return ConvOperands<const Y, const X, kDimensions, kPass>({kPass, x, f, dy, geometry});
}

/// Cross-correlates the images `x` with the filters `f`, as neural networks do. `y` is an `ImageView`, whose extent is
/// `output_extent()`, or any epilogue over its `by_pixel()`. All else is as for `gemm()`.
///
/// @code
/// const ConvGeometry geometry{.padding = 1, .stride = 2};
/// conv(x, f, geometry, y);
/// conv(x, f, geometry, fuse(op::bias(bias), op::Relu{}, Store{y.by_pixel()}));
/// @endcode
template <Config kRequest = Config{}, class X, class F, int kDimensions, class D>
KUKRI_HIDDEN Status conv(const ImageView<X, kDimensions>& x, const ImageView<F, kDimensions>& f,
                         const ConvGeometry& geometry, const D& y, const Options& options = {}) {
  using Operands = decltype(forward_operands(x, f, geometry));
  if constexpr (requires { y.by_pixel(); }) {
    const auto [a, b] = Operands({ConvPass::Forward, x, f, y, geometry});
    return gemm<kRequest>(a, b, y.by_pixel(), options);
  } else {
    const auto [a, b] = forward_operands(x, f, geometry);
    return gemm<kRequest>(a, b, y, options);
  }
}

/// The gradient of the input of `conv()`, from that of its output. This is also the transposed convolution. For an
/// epilogue, give `data_gradient_operands()` to `gemm()`.
template <Config kRequest = Config{}, class Y, class F, class X, int kDimensions>
KUKRI_HIDDEN Status conv_data_gradient(const ImageView<Y, kDimensions>& dy, const ImageView<F, kDimensions>& f,
                                       const ConvGeometry& geometry, const ImageView<X, kDimensions>& dx,
                                       const Options& options = {}) {
  using Operands = decltype(data_gradient_operands(dy, f, geometry, {}));
  const auto [a, b] = Operands({ConvPass::DataGradient, dx, f, dy, geometry});
  return gemm<kRequest>(a, b, dx.by_pixel(), options);
}

/// The gradient of the filters of `conv()`. For an epilogue, give `weight_gradient_operands()` to `gemm()`.
template <Config kRequest = Config{}, class X, class Y, class F, int kDimensions>
KUKRI_HIDDEN Status conv_weight_gradient(const ImageView<X, kDimensions>& x, const ImageView<Y, kDimensions>& dy,
                                         const ConvGeometry& geometry, const ImageView<F, kDimensions>& df,
                                         const Options& options = {}) {
  using Operands = decltype(weight_gradient_operands(x, dy, geometry, {}));
  const auto [a, b] = Operands({ConvPass::WeightGradient, x, df, dy, geometry});
  return gemm<kRequest>(a, b, df.by_filter(), options);
}

}  // namespace kukri
#endif
#endif
