/// @file
/// The passes over a convolution in plain loops.
#pragma once

#include <cutlass/conv/conv2d_problem_size.h>
#include <cutlass/numeric_conversion.h>
#include <cutlass/tensor_ref.h>

#include <vector>

namespace cutlass::reference::host {

/// D = alpha (A convolved with B) + beta C. The sums are doubles.
template <class A, class OrderA, class B, class OrderB, class C, class OrderC, class Compute,
          class Accumulator = Compute, class D = C, class Convert = NumericConverter<D, Compute>,
          class InnerProduct = void>
void Conv2d(conv::Operator pass, const conv::Conv2dProblemSize& size, TensorRef<A, OrderA> a, TensorRef<B, OrderB> b,
            TensorRef<C, OrderC> c, TensorRef<D, OrderC> d, Compute alpha, Compute beta) {
  using detail::value_at;
  const Tensor4DCoord extent = implicit_gemm_tensor_c_extent(pass, size);
  const auto index_of = layout::TensorNHWC::packed(extent);
  std::vector<double> sums(extent.product());
  const bool flips = size.mode == conv::Mode::kConvolution;
  const int channels = size.C / size.groups;
  detail::for_each_position(size.output_extent(), [&](const Tensor4DCoord& y) {
    detail::for_each_position(Tensor4DCoord{1, size.R, size.S, channels}, [&](Tensor4DCoord f) {
      f.n() = y.c();
      const Tensor4DCoord x{y.n(),
                            y.h() * size.stride_h - size.pad_h + (flips ? size.R - 1 - f.h() : f.h()) * size.dilation_h,
                            y.w() * size.stride_w - size.pad_w + (flips ? size.S - 1 - f.w() : f.w()) * size.dilation_w,
                            y.c() / (size.K / size.groups) * channels + f.c()};
      if (x.h() < 0 || x.h() >= size.H || x.w() < 0 || x.w() >= size.W) return;
      sums[index_of(pass == conv::Operator::kFprop   ? y
                    : pass == conv::Operator::kDgrad ? x
                                                     : f)] += 1.0 *
                                                              value_at(a, pass == conv::Operator::kFprop ? x : y) *
                                                              value_at(b, pass == conv::Operator::kWgrad ? x : f);
    });
  });
  detail::for_each_position(extent, [&](const Tensor4DCoord& at) {
    const double kept = detail::wide(beta) != 0 ? 1.0 * detail::wide(beta) * value_at(c, at) : 0;
    d.at(at) =
        Convert{}(detail::converted<typename Convert::source_type>(detail::wide(alpha) * sums[index_of(at)] + kept));
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define KUKRI_X(Name, pass)                                                                                           \
  template <class A, class OrderA, class B, class OrderB, class C, class OrderC, class Compute,                       \
            class Accumulator = Compute, class D = C, class Convert = NumericConverter<D, Compute>,                   \
            class InnerProduct = void>                                                                                \
  void Name(const conv::Conv2dProblemSize& size, TensorRef<A, OrderA> a, TensorRef<B, OrderB> b,                      \
            TensorRef<C, OrderC> c, TensorRef<D, OrderC> d, Compute alpha, Compute beta) {                            \
    Conv2d<A, OrderA, B, OrderB, C, OrderC, Compute, Accumulator, D, Convert>(conv::Operator::pass, size, a, b, c, d, \
                                                                              alpha, beta);                           \
  }
KUKRI_X(Conv2dFprop, kFprop)
KUKRI_X(Conv2dDgrad, kDgrad)
KUKRI_X(Conv2dWgrad, kWgrad)
#undef KUKRI_X
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace cutlass::reference::host
