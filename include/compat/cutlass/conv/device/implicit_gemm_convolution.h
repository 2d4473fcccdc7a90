/// @file
/// The three passes over a convolution in two dimensions.
#pragma once

#include <cutlass/conv/conv2d_problem_size.h>
#include <cutlass/detail/device_gemm.h>
#include <kukri/conv.h>

namespace cutlass {
namespace detail {

/// A and B are stored with a row for each pixel or tap.
template <conv::Operator kPass>
struct ConvProduct : Product {
  conv::Conv2dProblemSize shape;

  MatrixCoord stored(kukri::Operand operand) const {
    const Tensor4DCoord extent = operand == kukri::Operand::A ? implicit_gemm_tensor_a_extent(kPass, shape)
                                                              : implicit_gemm_tensor_b_extent(kPass, shape);
    return {std::int64_t{extent.n()} * extent.h() * extent.w(), extent.c()};
  }

  /// The padding at the end is what the output's extent calls for.
  kukri::ConvGeometry geometry() const {
    const auto after = [](std::int64_t outputs, int stride, int taps, int dilation, int before, int inputs) {
      return kukri::detail::larger<std::int64_t>(
          0, (outputs - 1) * stride + (taps - std::int64_t{1}) * dilation + 1 - before - inputs);
    };
    const conv::Conv2dProblemSize& s = shape;
    return {.padding = {s.pad_h, s.pad_w},
            .padding_after = {after(s.P, s.stride_h, s.R, s.dilation_h, s.pad_h, s.H),
                              after(s.Q, s.stride_w, s.S, s.dilation_w, s.pad_w, s.W)},
            .stride = {s.stride_h, s.stride_w},
            .dilation = {s.dilation_h, s.dilation_w}};
  }

  template <class A, class B, class Use>
  KUKRI_HIDDEN kukri::Status with_operands(const A& left, const B& right, Use use) const {
    const auto first = images(left, implicit_gemm_tensor_a_extent(kPass, shape));
    const auto second = images(right, implicit_gemm_tensor_b_extent(kPass, shape));
    const auto both = [&](const auto& operands) { return use(operands.a, operands.b); };
    if constexpr (kPass == conv::Operator::kFprop) {
      return both(kukri::forward_operands(first, second, geometry()));
    } else if constexpr (kPass == conv::Operator::kDgrad) {
      return both(kukri::data_gradient_operands(first, second, geometry(), {shape.H, shape.W}));
    } else {
      return both(kukri::weight_gradient_operands(second, first, geometry(), {shape.R, shape.S}));
    }
  }

 private:
  template <class View>
  static kukri::ImageView<typename View::Element, 2> images(const View& view, const Tensor4DCoord& extent) {
    return {view.data, extent.n(), {extent.h(), extent.w()}, extent.c(), view.ld};
  }
};

template <class Types, conv::Operator kPass>
struct ConvArguments {
  template <class Element>
  using Ref = TensorRef<Element, layout::TensorNHWC>;

  conv::Conv2dProblemSize problem_size;
  Ref<typename Types::ElementA> ref_A;
  Ref<typename Types::ElementB> ref_B;
  Ref<typename Types::ElementC> ref_C;
  Ref<typename Types::ElementC> ref_D;
  typename Types::EpilogueOutputOp::Params output_op{};
  conv::SplitKMode split_k_mode = conv::SplitKMode::kSerial;

  ConvArguments() = default;

  ConvArguments(const conv::Conv2dProblemSize& size, decltype(ref_A) a = {}, decltype(ref_B) b = {},
                decltype(ref_C) c = {}, decltype(ref_D) d = {}, decltype(output_op) output_op = {},
                conv::SplitKMode mode = conv::SplitKMode::kSerial)
      : problem_size(size), ref_A(a), ref_B(b), ref_C(c), ref_D(d), output_op(output_op), split_k_mode(mode) {}

  ConvProduct<kPass> product() const {
    constexpr int kOfResult = kPass == conv::Operator::kWgrad ? 2 : 0;
    return {{implicit_gemm_problem_size(kPass, problem_size),
             {ref_A.data(), ref_A.stride(0)},
             {ref_B.data(), ref_B.stride(0)},
             {ref_C.data(), ref_C.stride(kOfResult)},
             {ref_D.data(), ref_D.stride(kOfResult)},
             1,
             false,
             1},
            problem_size};
  }

  kukri::Status check() const {
    constexpr auto kRefused = kukri::StatusCode::NotSupported;
    const conv::Conv2dProblemSize& s = problem_size;
    if (s.groups != 1) return {kukri::StatusCode::InvalidArgument, "this class takes no groups; kukri::conv() does"};
    if (s.mode != conv::Mode::kCrossCorrelation && std::int64_t{s.R} * s.S > 1)
      return {kRefused, "Kukri does not flip the filter; flip it once, and use Mode::kCrossCorrelation"};
    if (split_k_mode == conv::SplitKMode::kParallel)
      return {kRefused, "Kukri adds up its own slices of K; use SplitKMode::kSerial"};
    const Tensor4DCoord result = implicit_gemm_tensor_c_extent(kPass, s);
    const auto is_result = [&](const auto& ref) {
      return kPass == conv::Operator::kWgrad ? is_even(ref, {1, s.R, s.S, s.C}) && ref.stride(0) == s.C
                                             : is_even(ref, result);
    };
    if (!is_even(ref_A, implicit_gemm_tensor_a_extent(kPass, s)) ||
        !is_even(ref_B, implicit_gemm_tensor_b_extent(kPass, s)) || !is_result(ref_D) ||
        (ref_C.good() && !is_result(ref_C)))
      return {kRefused, "the pixels of a tensor must be equally far apart, from row to row and image to image too"};
    const kukri::PerAxis output =
        kukri::output_extent({.extent = {s.H, s.W}}, {.extent = {s.R, s.S}}, product().geometry());
    if (output[0] == s.P && output[1] == s.Q) return {};
    return {kRefused,  "the output is %d x %d, but even with no padding at the end it is %lld x %lld",
            s.P,       s.Q,
            output[0], output[1]};
  }

  int slices() const { return problem_size.split_k_slices; }
  bool needs_workspace() const { return slices() > 1; }

 private:
  template <class Element>
  static bool is_even(const Ref<Element>& ref, const Tensor4DCoord& extent) {
    const std::int64_t row = ref.stride(0) * extent.w();
    return (extent.h() <= 1 || ref.stride(1) == row) && (extent.n() <= 1 || ref.stride(2) == row * extent.h());
  }
};

template <conv::Operator kPass, class A, class LayoutOfA, class B, class LayoutOfB, class C, class LayoutOfC,
          class Accumulator, class Class, class Arch, class Tile, class Warp, class Instruction, class Op,
          class Swizzle, int kStageCount, class Math, conv::IteratorAlgorithm kAlgorithm, conv::StrideSupport kStrides,
          int kRunA, int kRunB>
struct ConvKernel {
  static_assert(std::is_same_v<LayoutOfA, layout::TensorNHWC> && std::is_same_v<LayoutOfB, LayoutOfA> &&
                    std::is_same_v<LayoutOfC, LayoutOfA>,
                "kukri: the CUTLASS 2.x layer covers only layout::TensorNHWC");
  using OrderA = layout::RowMajor;
  using OrderB = OrderA;
  using OrderC = OrderA;
  using Types = KUKRI_CUTLASS_TYPES;
  static constexpr conv::Operator kConvolutionalOperator = kPass;
  static constexpr conv::IteratorAlgorithm kIteratorAlgorithm = kAlgorithm;
  static constexpr conv::StrideSupport kStrideSupport = kStrides;
};

}  // namespace detail

namespace conv::kernel {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KUKRI_X(Name, pass, strides)                                                                              \
  template <class A, class OrderA, class B, class OrderB, class C, class OrderC, class Accumulator, class Class,  \
            class Arch, class Tile, class Warp, class Instruction, class Op, class Swizzle, int kStageCount,      \
            class Math, IteratorAlgorithm kAlgorithm = IteratorAlgorithm::kOptimized,                             \
            StrideSupport kStrides = StrideSupport::strides, int kRunA = 128 / sizeof_bits<A>::value,             \
            int kRunB = 128 / sizeof_bits<B>::value>                                                              \
  struct Name {                                                                                                   \
    using Kernel =                                                                                                \
        detail::ConvKernel<Operator::pass, A, OrderA, B, OrderB, C, OrderC, Accumulator, Class, Arch, Tile, Warp, \
                           Instruction, Op, Swizzle, kStageCount, Math, kAlgorithm, kStrides, kRunA, kRunB>;      \
  }
KUKRI_X(DefaultConv2dFprop, kFprop, kUnity);
KUKRI_X(DefaultConv2dDgrad, kDgrad, kStrided);
KUKRI_X(DefaultConv2dWgrad, kWgrad, kStrided);
#undef KUKRI_X
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace conv::kernel

namespace conv::device {

template <class Kernel>
struct ImplicitGemmConvolution
    : detail::DeviceGemm<typename Kernel::Types,
                         detail::ConvArguments<typename Kernel::Types, Kernel::kConvolutionalOperator>> {
  using UnderlyingKernel = Kernel;
  using LayoutA = layout::TensorNHWC;
  using LayoutB = layout::TensorNHWC;
  using LayoutC = layout::TensorNHWC;
  using ElementCompute = typename Kernel::Types::EpilogueOutputOp::ElementCompute;
  static constexpr int kConvDim = 2;
  static constexpr conv::Operator kConvolutionalOperator = Kernel::kConvolutionalOperator;
  static constexpr IteratorAlgorithm kIteratorAlgorithm = Kernel::kIteratorAlgorithm;
  static constexpr StrideSupport kStrideSupport = Kernel::kStrideSupport;
};

}  // namespace conv::device
}  // namespace cutlass
