/// @file
/// Matrices of 4 bits. The H100 has no tensor cores for them, so GEMMs with no terms copy them to bytes and back.
#pragma once

#include <cutlass/detail/product.h>
#include <cutlass/numeric_conversion.h>

namespace cutlass::detail {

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

/// Ignores the sum, and gives the byte that two neighbours in a line saturate to. Lines are rows here.
template <class Element>
struct Pack {
  kukri::AnyView bytes;

  KUKRI_DEVICE int operator()(int /*sum*/, kukri::ElementIndex at) const {
    const auto* const pair =
        static_cast<const Native<Element>*>(bytes.data) + bytes.offset(at.row, 2 * at.column, at.batch);
    return converted<Element>(pair[0]).storage | converted<Element>(pair[1]).storage << 4;
  }
};

/// A matrix of a product, or if it has 4 bits its copy in the workspace.
template <class Element, class Layout>
class Widened {
 public:
  Widened(const Place& place, const MatrixCoord& extent, const Product& product)
      : view(view_of<Element, Layout>(place, extent, product)), given_(view), unpack_{place, product.indirect} {
    if (is_copied())
      view = {nullptr, view.rows, view.columns,
              kukri::detail::round_up<kukri::s64>(given_.line_length(), product.line_grain), product.batch_count};
  }

  std::size_t scratch_bytes() const {
    return is_copied()
               ? kukri::detail::round_up(view.batch_count * view.batch_stride, kukri::detail::kWorkspaceAlignment)
               : 0;
  }

  void place(kukri::detail::Scratch& scratch) {
    if (is_copied()) view.data = reinterpret_cast<Native<Element>*>(scratch.take(scratch_bytes()));
  }

  KUKRI_HIDDEN kukri::Status widen(cudaStream_t stream) const {
    if constexpr (kIsNibble<Element>) {
      KUKRI_TRY(kukri::detail::check_memory("a 4-bit matrix", given_));
      return for_each_element(unpack_, view, stream);
    }
    return {};
  }

  /// Two blocks must not write one byte.
  kukri::Status check_target() const {
    if (!is_copied() ||
        (given_.line_length() | given_.ld | (given_.batch_count > 1 ? given_.batch_stride : 0)) % 2 == 0)
      return {};
    return {kukri::StatusCode::InvalidArgument, "the lines of a 4-bit D must be whole bytes"};
  }

  KUKRI_HIDDEN kukri::Status narrow(cudaStream_t stream) const {
    if constexpr (kIsNibble<Element>) {
      kukri::MatrixView<kukri::u8, kukri::RowMajor> pairs{static_cast<kukri::u8*>(const_cast<void*>(given_.data)),
                                                          given_.lines(),
                                                          given_.line_length() / 2,
                                                          given_.ld / 2,
                                                          given_.batch_count,
                                                          given_.batch_stride / 2};
      pairs.indirect = given_.indirect;
      const kukri::AnyView bytes = view;
      return for_each_element(Pack<Element>{bytes.type.layout == kukri::RowMajor ? bytes : bytes.transposed()}, pairs,
                              stream);
    }
    return {};
  }

  ViewOf<Element, Layout> view;

 private:
  bool is_copied() const { return kIsNibble<Element> && !given_.empty(); }

  template <class Functor, class View>
  KUKRI_HIDDEN static kukri::Status for_each_element(const Functor& functor, const View& target, cudaStream_t stream) {
    using namespace kukri;
    return kukri::gemm<Config{.copy = Copy::Registers, .tile = {64, 64, 32}, .stages = 1}>(
        MatrixView<const s8, RowMajor>{nullptr, target.rows, 0},
        MatrixView<const s8, ColumnMajor>{nullptr, 0, target.columns},
        Fused{functor, inputs(Coordinates{}), outputs(Store{target})}, {.stream = stream});
  }

  kukri::AnyView given_;
  Unpack<Element, Layout> unpack_;
};

}  // namespace cutlass::detail
