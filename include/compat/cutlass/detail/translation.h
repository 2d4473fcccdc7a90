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

/// A or B. The H100 has no 4-bit tensor cores, so a GEMM with no terms first widens such an operand into `scratch`.
template <class Element, class Layout>
KUKRI_HIDDEN kukri::Status operand_of(const Place& place, int rows, int columns, const Product& product,
                                      cudaStream_t stream, kukri::detail::Workspace& scratch,
                                      ViewOf<Element, Layout>& view) {
  using namespace kukri;
  view = view_of<Element, Layout>(place, rows, columns, product);
  if constexpr (kIsNibble<Element>) {
    const AnyView given = view;
    if (given.empty()) return {};
    KUKRI_TRY(kukri::detail::check_memory("a 4-bit operand", given));
    view = {nullptr, rows, columns, kukri::detail::round_up<s64>(given.line_length(), 16), product.batch_count};
    kukri::detail::DeviceInfo device;
    KUKRI_TRY(kukri::detail::current_device(device));
    KUKRI_TRY(scratch.reserve(view.batch_count * view.batch_stride, device));
    view.data = reinterpret_cast<Native<Element>*>(scratch.take(0));
    const Fused unpack{Unpack<Element, Layout>{place, product.indirect}, inputs(Coordinates{}), outputs(Store{view})};
    return kukri::gemm<Config{.copy = Copy::Registers, .tile = {64, 64, 32}, .stages = 1}>(
        MatrixView<const s8, RowMajor>{nullptr, rows, 0}, MatrixView<const s8, ColumnMajor>{nullptr, 0, columns},
        unpack, {.stream = stream});
  }
  return {};
}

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

/// Enqueues the product, with C as the last input of `step`. `Types` has the members `ElementA` to `LayoutC` and
/// `ElementAccumulator`.
template <class Types, kukri::Config kRequest, class Step>
KUKRI_HIDDEN kukri::Status enqueue(const Product& product, const Step& step, cudaStream_t stream) {
  using A = typename Types::ElementA;
  using B = typename Types::ElementB;
  using C = typename Types::ElementC;
  static_assert(kukri::detail::can_pair(kukri::kDataTypeOf<Native<A>>, kukri::kDataTypeOf<Native<B>>),
                "kukri: the CUTLASS 2.x layer does not cover A and B of different types; see kukri::Quantized");
  static_assert(!kIsNibble<C>, "kukri: the CUTLASS 2.x layer does not cover 4-bit outputs");
  static_assert(sizeof(typename Types::ElementAccumulator) <= sizeof(Wide<A>),
                "kukri: the CUTLASS 2.x layer does not cover 64-bit sums of narrower operands");
  const auto [m, n, k] = product.size.idx;
  const kukri::Options options{.stream = stream};
  kukri::detail::Workspace a_scratch(options);
  kukri::detail::Workspace b_scratch(options);
  ViewOf<A, typename Types::LayoutA> a;
  ViewOf<B, typename Types::LayoutB> b;
  KUKRI_TRY(operand_of<A, typename Types::LayoutA>(product.a, m, k, product, stream, a_scratch, a));
  KUKRI_TRY(operand_of<B, typename Types::LayoutB>(product.b, k, n, product, stream, b_scratch, b));
  const auto c = view_of<C, typename Types::LayoutC>(product.c, m, n, product);
  const auto d = view_of<C, typename Types::LayoutC>(product.d, m, n, product);
  const auto inputs = kukri::detail::join(step.inputs, kukri::inputs(kukri::PerElement{c}));
  return kukri::gemm<kRequest>(a, b, kukri::Fused{step.functor, inputs, kukri::outputs(kukri::Store{d})}, options);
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
