/// @file
/// A GEMM of CUTLASS 2.x as a call of `kukri::gemm()`.
#pragma once

#include <cutlass/arch/arch.h>
#include <cutlass/detail/output_op.h>
#include <cutlass/detail/widened.h>

namespace cutlass::detail {

/// The least precise arithmetic that is no worse than the tags ask for.
template <class Element, class OperatorClass, class Operator>
constexpr kukri::Math math_for() {
  constexpr bool kOnTensorCores = !std::is_same_v<OperatorClass, arch::OpClassSimt>;
  if (std::is_same_v<Native<Element>, float> && kOnTensorCores && !std::is_same_v<Operator, arch::OpMultiplyAddFastF32>)
    return kukri::Math::Tf32;
  if (std::is_integral_v<Native<Element>> && std::is_same_v<Operator, arch::OpMultiplyAddSaturate>)
    return kukri::Math::Saturating;
  if (kukri::detail::Fp8<Native<Element>> && std::is_same_v<Operator, arch::OpMultiplyAddFastAccum>)
    return kukri::Math::FastAccumulation;
  return kukri::Math::Default;
}

template <ComplexTransform kTransform, class View>
auto transformed(const View& view) {
  if constexpr (kTransform == ComplexTransform::kConjugate && kukri::is_complex(View::kType.element)) {
    return kukri::Conjugate{view};
  } else {
    return view;
  }
}

/// A product, with C as the last input of `step`. `Types` has the members `ElementA` to `LayoutC`,
/// `ElementAccumulator`, `kTransformA` and `kTransformB`. Its workspace holds the widened matrices, and then the GEMM's
/// own.
template <class Types, kukri::Config kRequest, class Step, class ProductType>
class Translation {
  using A = typename Types::ElementA;
  using B = typename Types::ElementB;
  using C = typename Types::ElementC;
  static_assert(kukri::detail::can_pair(kukri::kDataTypeOf<Native<A>>, kukri::kDataTypeOf<Native<B>>),
                "kukri: the CUTLASS 2.x layer does not cover A and B of different types; see kukri::Quantized");
  static_assert(sizeof(typename Types::ElementAccumulator) <= sizeof(Wide<A>),
                "kukri: the CUTLASS 2.x layer does not cover 64-bit sums of narrower operands");
  static constexpr kukri::Config kConfig = kukri::detail::laid_over(kRequest, ProductType::kNeeds);

 public:
  Translation(const ProductType& product, const Step& step)
      : product_(product),
        step_(step),
        a_(product.a, product.stored(kukri::Operand::A), product),
        b_(product.b, product.stored(kukri::Operand::B), product),
        c_(product.c, product.size.mn(), product),
        d_(product.d, product.size.mn(), product) {}

  /// 0 if the product would be refused.
  KUKRI_HIDDEN std::size_t workspace_bytes() {
    // The plan depends only on the alignment of the widened matrices, and on their lying apart from D.
    kukri::detail::Scratch nowhere{
        reinterpret_cast<char*>(std::uintptr_t{1} << 60)};  // NOLINT(performance-no-int-to-ptr)
    place(nowhere);
    kukri::Plan plan;
    const kukri::Status status = with_operands(
        [&](const auto& a, const auto& b) { return kukri::plan_gemm<kConfig>(a, b, epilogue(), {}, plan); });
    return status.ok() ? widened_bytes() + plan.workspace_bytes : 0;
  }

  /// A workspace in the options has `workspace_bytes()`.
  KUKRI_HIDDEN kukri::Status enqueue(const kukri::Options& options) {
    if (widened_bytes() == 0) return multiply(options);
    KUKRI_TRY(d_.check_target());
    kukri::detail::DeviceInfo device;
    KUKRI_TRY(kukri::detail::current_device(device, options.stream));
    kukri::detail::Workspace workspace(options);
    kukri::detail::Scratch scratch;
    KUKRI_TRY(workspace.reserve(widened_bytes(), device, scratch));
    place(scratch);
    KUKRI_TRY(a_.widen(options.stream));
    KUKRI_TRY(b_.widen(options.stream));
    if constexpr (requires { step_.functor.reads_source; }) {
      if (step_.functor.reads_source) KUKRI_TRY(c_.widen(options.stream));
    } else {
      KUKRI_TRY(c_.widen(options.stream));
    }
    kukri::Options rest = options;
    if (options.workspace != nullptr) {
      rest.workspace = scratch.next;
      rest.workspace_bytes -= widened_bytes();
    }
    KUKRI_TRY(multiply(rest));
    return d_.narrow(options.stream);
  }

 private:
  /// With room to align their start.
  std::size_t widened_bytes() const {
    const std::size_t bytes = a_.scratch_bytes() + b_.scratch_bytes() + c_.scratch_bytes() + d_.scratch_bytes();
    return bytes > 0 ? kukri::detail::kWorkspaceAlignment + bytes : 0;
  }

  void place(kukri::detail::Scratch& scratch) {
    a_.place(scratch);
    b_.place(scratch);
    c_.place(scratch);
    d_.place(scratch);
  }

  template <class Use>
  KUKRI_HIDDEN kukri::Status with_operands(Use use) const {
    return product_.with_operands(transformed<Types::kTransformA>(a_.view), transformed<Types::kTransformB>(b_.view),
                                  use);
  }

  KUKRI_HIDDEN kukri::Status multiply(const kukri::Options& options) const {
    return with_operands([&](const auto& a, const auto& b) { return kukri::gemm<kConfig>(a, b, epilogue(), options); });
  }

  auto epilogue() const {
    const auto inputs = kukri::detail::join(step_.inputs, kukri::inputs(product_.source(c_.view)));
    return kukri::Fused{step_.functor, inputs, kukri::outputs(product_.target(d_.view))};
  }

  ProductType product_;
  Step step_;
  Widened<A, typename Types::LayoutA> a_;
  Widened<B, typename Types::LayoutB> b_;
  Widened<C, typename Types::LayoutC> c_;
  Widened<C, typename Types::LayoutC> d_;
};

template <class Types, kukri::Config kRequest, class Step, class ProductType>
Translation<Types, kRequest, Step, ProductType> translation(const ProductType& product, const Step& step) {
  return {product, step};
}

inline kukri::Status& last_failure() {
  thread_local kukri::Status status;
  return status;
}

inline Status translate(const kukri::Status& status) {
  if (status.ok()) return Status::kSuccess;
  last_failure() = status;
  if (status.code() == kukri::StatusCode::InvalidArgument) return Status::kErrorInvalidProblem;
  return status.code() == kukri::StatusCode::NotSupported ? Status::kErrorArchMismatch : Status::kErrorInternal;
}

}  // namespace cutlass::detail

namespace kukri {

/// Why the calling thread's last failed launch through the CUTLASS 2.x layer failed.
inline const char* last_cutlass_error() { return cutlass::detail::last_failure().message(); }

}  // namespace kukri
