/// @file
/// The extents of a convolution.
#pragma once

#include <cutlass/conv/convolution.h>

namespace cutlass::conv {

struct Conv2dProblemSize {
  int N = 0;
  int H = 0;
  int W = 0;
  int C = 0;
  int P = 0;
  int Q = 0;
  int K = 0;
  int R = 0;
  int S = 0;
  int pad_h = 0;
  int pad_w = 0;
  int stride_h = 1;
  int stride_w = 1;
  int dilation_h = 1;
  int dilation_w = 1;
  Mode mode = Mode::kConvolution;
  int split_k_slices = 1;
  int groups = 1;

  Conv2dProblemSize() = default;

  Conv2dProblemSize(int n, int h, int w, int c, int k, int r, int s, int p, int q, int pad_h, int pad_w, int stride_h,
                    int stride_w, int dilation_h, int dilation_w, Mode mode, int slices = 1, int groups = 1)
      : N(n),
        H(h),
        W(w),
        C(c),
        P(p),
        Q(q),
        K(k),
        R(r),
        S(s),
        pad_h(pad_h),
        pad_w(pad_w),
        stride_h(stride_h),
        stride_w(stride_w),
        dilation_h(dilation_h),
        dilation_w(dilation_w),
        mode(mode),
        split_k_slices(slices),
        groups(groups) {}

  Conv2dProblemSize(int n, int h, int w, int c, int p, int q, int k, int r, int s, Mode mode)
      : Conv2dProblemSize(n, h, w, c, k, r, s, p, q, r / 2, s / 2, 1, 1, 1, 1, mode) {}

  /// The padding is that of the top, the bottom, the left and the right.
  Conv2dProblemSize(Tensor4DCoord x, Tensor4DCoord f, Tensor4DCoord padding, MatrixCoord stride, MatrixCoord dilation,
                    Tensor4DCoord y, Mode mode = Mode::kCrossCorrelation, int slices = 1, int groups = 1)
      : Conv2dProblemSize(x.n(), x.h(), x.w(), x.c(), f.n(), f.h(), f.w(), y.h(), y.w(), padding[0], padding[2],
                          stride[0], stride[1], dilation[0], dilation[1], mode, slices, groups) {}

  /// As in CUTLASS, the filter counts as reaching a whole dilation past its last tap.
  Conv2dProblemSize(Tensor4DCoord x, Tensor4DCoord f, Tensor4DCoord padding, MatrixCoord stride, MatrixCoord dilation,
                    Mode mode = Mode::kCrossCorrelation, int slices = 1, int groups = 1)
      : Conv2dProblemSize(x, f, padding, stride, dilation, x, mode, slices, groups) {
    P = (H + padding[0] + padding[1] - R * dilation_h) / stride_h + 1;
    Q = (W + padding[2] + padding[3] - S * dilation_w) / stride_w + 1;
  }

  Conv2dProblemSize(Tensor4DCoord x, Tensor4DCoord f, Tensor4DCoord y, Mode mode = Mode::kCrossCorrelation,
                    int slices = 1, int groups = 1)
      : Conv2dProblemSize(x, f, {f.h() / 2, f.h() / 2, f.w() / 2, f.w() / 2}, {1, 1}, {1, 1}, y, mode, slices, groups) {
  }

  Conv2dProblemSize reset_mode(Mode other) const {
    Conv2dProblemSize copy = *this;
    copy.mode = other;
    return copy;
  }

  Conv2dProblemSize reset_split_k_slices(int slices) const {
    Conv2dProblemSize copy = *this;
    copy.split_k_slices = slices;
    return copy;
  }

  Tensor4DCoord activation_extent() const { return {N, H, W, C}; }
  Tensor4DCoord filter_extent() const { return {K, R, S, C / groups}; }
  Tensor4DCoord output_extent() const { return {N, P, Q, K}; }
  std::int64_t activation_size() const { return activation_extent().product(); }
  std::int64_t filter_size() const { return filter_extent().product(); }
  std::int64_t output_size() const { return output_extent().product(); }
  Tensor4DCoord padding() const { return {pad_h, pad_h, pad_w, pad_w}; }
  MatrixCoord stride() const { return {stride_h, stride_w}; }
  MatrixCoord dilation() const { return {dilation_h, dilation_w}; }

  bool operator==(const Conv2dProblemSize&) const = default;
};

inline Tensor4DCoord implicit_gemm_tensor_a_extent(Operator pass, const Conv2dProblemSize& size) {
  return pass == Operator::kFprop ? size.activation_extent() : size.output_extent();
}

inline Tensor4DCoord implicit_gemm_tensor_b_extent(Operator pass, const Conv2dProblemSize& size) {
  return pass == Operator::kWgrad ? size.activation_extent() : size.filter_extent();
}

inline Tensor4DCoord implicit_gemm_tensor_c_extent(Operator pass, const Conv2dProblemSize& size) {
  return pass == Operator::kFprop   ? size.output_extent()
         : pass == Operator::kDgrad ? size.activation_extent()
                                    : size.filter_extent();
}

inline gemm::GemmCoord implicit_gemm_problem_size(Operator pass, const Conv2dProblemSize& size) {
  const std::int64_t taps = std::int64_t{size.R} * size.S;
  const std::int64_t outputs = std::int64_t{size.N} * size.P * size.Q;
  if (pass == Operator::kFprop) return {outputs, size.K, taps * size.C / size.groups};
  if (pass == Operator::kDgrad) return {std::int64_t{size.N} * size.H * size.W, size.C, taps * size.K};
  return {size.K, taps * size.C, outputs};
}

}  // namespace cutlass::conv
