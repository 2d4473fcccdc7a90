/// @file
/// A GEMM of CUTLASS 2.x as a call of `kukri::gemm()`.
#pragma once

#include <cutlass/arch/arch.h>
#include <cutlass/detail/output_op.h>
#include <cutlass/gemm/gemm.h>
#include <cutlass/tensor_ref.h>
#include <kukri/gemm.h>

namespace cutlass::detail {

/// Where a matrix is, or a batch of them.
struct Place {
  const void* data = nullptr;
  std::int64_t ld = 0;
  std::int64_t batch_stride = 0;
};

template <class Element, class Layout>
Place place_of(const TensorRef<Element, Layout>& ref, std::int64_t batch_stride = 0) {
  return {ref.data(), ref.stride(0), batch_stride};
}

/// What the arguments of every GEMM class come to.
struct Product {
  gemm::GemmCoord size;
  Place a;
  Place b;
  Place c;
  Place d;
  int batch_count = 1;
  bool indirect = false;  ///< Whether the places are arrays of pointers.
};

template <class Layout>
inline constexpr kukri::Layout kLayoutOf = [] {
  static_assert(std::is_same_v<Layout, layout::RowMajor> || std::is_same_v<Layout, layout::ColumnMajor>,
                "kukri: the CUTLASS 2.x layer covers only layout::RowMajor and layout::ColumnMajor");
  return std::is_same_v<Layout, layout::RowMajor> ? kukri::RowMajor : kukri::ColumnMajor;
}();

template <class Element, class Layout>
using ViewOf = kukri::MatrixView<Native<Element>, kLayoutOf<Layout>>;

template <class Element, class Layout>
ViewOf<Element, Layout> view_of(const Place& place, int rows, int columns, const Product& product) {
  ViewOf<Element, Layout> view{static_cast<Native<Element>*>(const_cast<void*>(place.data)),
                               rows,
                               columns,
                               place.ld,
                               product.batch_count,
                               product.indirect ? 0 : place.batch_stride};
  view.indirect = product.indirect;
  return view;
}

/// Ignores the sum, and gives the element of a matrix of nibbles.
template <class Element, class Layout>
struct Unpack {
  Place place;
  bool indirect;

  KUKRI_DEVICE int operator()(int /*sum*/, kukri::ElementIndex at) const {
    const auto* const matrix =
        static_cast<const Element*>(indirect ? static_cast<const void* const*>(place.data)[at.batch] : place.data);
    const std::int64_t start = indirect ? 0 : at.batch * place.batch_stride;
    return element_at(matrix, start + Layout(place.ld)({at.row, at.column})).get();
  }
};

/// A or B. The H100 has no 4-bit tensor cores, so a GEMM with no terms first widens such an operand.
template <class Element, class Layout>
class Factor {
 public:
  Factor(const Place& place, int rows, int columns, const Product& product)
      : view(view_of<Element, Layout>(place, rows, columns, product)), given_(view), unpack_{place, product.indirect} {
    if (kIsNibble<Element> && !given_.empty())
      view = {nullptr, rows, columns, kukri::detail::round_up<kukri::s64>(given_.line_length(), 16),
              product.batch_count};
  }

  /// Of the widened copy.
  std::size_t scratch_bytes() const {
    const bool widens = kIsNibble<Element> && !given_.empty();
    return widens ? kukri::detail::round_up(view.batch_count * view.batch_stride, kukri::detail::kWorkspaceAlignment)
                  : 0;
  }

  void place(kukri::detail::Scratch& scratch) {
    if (scratch_bytes() > 0) view.data = reinterpret_cast<Native<Element>*>(scratch.take(scratch_bytes()));
  }

  KUKRI_HIDDEN kukri::Status widen(cudaStream_t stream) const {
    using namespace kukri;
    if constexpr (kIsNibble<Element>) {
      KUKRI_TRY(kukri::detail::check_memory("a 4-bit operand", given_));
      return kukri::gemm<Config{.copy = Copy::Registers, .tile = {64, 64, 32}, .stages = 1}>(
          MatrixView<const s8, RowMajor>{nullptr, view.rows, 0},
          MatrixView<const s8, ColumnMajor>{nullptr, 0, view.columns},
          Fused{unpack_, inputs(Coordinates{}), outputs(Store{view})}, {.stream = stream});
    }
    return {};
  }

  ViewOf<Element, Layout> view;

 private:
  kukri::AnyView given_;
  Unpack<Element, Layout> unpack_;
};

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

/// A product, with C as the last input of `step`. `Types` has the members `ElementA` to `LayoutC` and
/// `ElementAccumulator`. Its workspace holds the widened operands, and then the GEMM's own.
template <class Types, kukri::Config kRequest, class Step>
class Translation {
  using A = typename Types::ElementA;
  using B = typename Types::ElementB;
  using C = typename Types::ElementC;
  static_assert(kukri::detail::can_pair(kukri::kDataTypeOf<Native<A>>, kukri::kDataTypeOf<Native<B>>),
                "kukri: the CUTLASS 2.x layer does not cover A and B of different types; see kukri::Quantized");
  static_assert(!kIsNibble<C>, "kukri: the CUTLASS 2.x layer does not cover 4-bit outputs");
  static_assert(sizeof(typename Types::ElementAccumulator) <= sizeof(Wide<A>),
                "kukri: the CUTLASS 2.x layer does not cover 64-bit sums of narrower operands");

 public:
  Translation(const Product& product, const Step& step)
      : product_(product),
        step_(step),
        a_(product.a, product.size.m(), product.size.k(), product),
        b_(product.b, product.size.k(), product.size.n(), product) {}

  /// 0 if the product would be refused.
  KUKRI_HIDDEN std::size_t workspace_bytes() {
    // The plan depends only on the alignment of the widened operands, and on their lying apart from D.
    kukri::detail::Scratch nowhere{
        reinterpret_cast<char*>(std::uintptr_t{1} << 60)};  // NOLINT(performance-no-int-to-ptr)
    a_.place(nowhere);
    b_.place(nowhere);
    kukri::Plan plan;
    return kukri::plan_gemm<kRequest>(a_.view, b_.view, epilogue(), {}, plan).ok()
               ? widened_bytes() + plan.workspace_bytes
               : 0;
  }

  /// A workspace in the options has `workspace_bytes()`.
  KUKRI_HIDDEN kukri::Status enqueue(const kukri::Options& options) {
    if (widened_bytes() == 0) return kukri::gemm<kRequest>(a_.view, b_.view, epilogue(), options);
    kukri::detail::DeviceInfo device;
    KUKRI_TRY(kukri::detail::current_device(device, options.stream));
    kukri::detail::Workspace workspace(options);
    kukri::detail::Scratch scratch;
    KUKRI_TRY(workspace.reserve(widened_bytes(), device, scratch));
    a_.place(scratch);
    b_.place(scratch);
    KUKRI_TRY(a_.widen(options.stream));
    KUKRI_TRY(b_.widen(options.stream));
    kukri::Options rest = options;
    if (options.workspace != nullptr) {
      rest.workspace = scratch.next;
      rest.workspace_bytes -= widened_bytes();
    }
    return kukri::gemm<kRequest>(a_.view, b_.view, epilogue(), rest);
  }

 private:
  /// With room to align their start.
  std::size_t widened_bytes() const {
    const std::size_t bytes = a_.scratch_bytes() + b_.scratch_bytes();
    return bytes > 0 ? kukri::detail::kWorkspaceAlignment + bytes : 0;
  }

  auto epilogue() const {
    const auto c = view_of<C, typename Types::LayoutC>(product_.c, product_.size.m(), product_.size.n(), product_);
    const auto d = view_of<C, typename Types::LayoutC>(product_.d, product_.size.m(), product_.size.n(), product_);
    const auto inputs = kukri::detail::join(step_.inputs, kukri::inputs(kukri::PerElement{c}));
    return kukri::Fused{step_.functor, inputs, kukri::outputs(kukri::Store{d})};
  }

  Product product_;
  Step step_;
  Factor<A, typename Types::LayoutA> a_;
  Factor<B, typename Types::LayoutB> b_;
};

template <class Types, kukri::Config kRequest, class Step>
Translation<Types, kRequest, Step> translation(const Product& product, const Step& step) {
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
