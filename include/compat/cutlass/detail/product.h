/// @file
/// The arguments of a class of CUTLASS 2.x as views of Kukri.
#pragma once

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

/// What the arguments of every class come to. One that is more than a plain product derives from it, and hides the
/// members that differ.
struct Product {
  gemm::GemmCoord size;
  Place a;
  Place b;
  Place c;
  Place d;
  int batch_count = 1;
  bool indirect = false;  ///< Whether the places are arrays of pointers.
  int line_grain = 16;    ///< That the lines of a widened copy are padded to.

  /// Fields that its kernel must have.
  static constexpr kukri::Config kNeeds{};

  /// Of A or B, as it lies in memory.
  MatrixCoord stored(kukri::Operand operand) const { return operand == kukri::Operand::A ? size.mk() : size.kn(); }

  /// Calls `use()` with the operands that two views stand for.
  template <class A, class B, class Use>
  KUKRI_HIDDEN auto with_operands(const A& left, const B& right, Use use) const {
    return use(left, right);
  }

  template <class View>
  auto source(const View& view) const {
    return kukri::PerElement{view};
  }

  template <class View>
  auto target(const View& view) const {
    return kukri::Store{view};
  }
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
ViewOf<Element, Layout> view_of(const Place& place, const MatrixCoord& extent, const Product& product) {
  ViewOf<Element, Layout> view{static_cast<Native<Element>*>(const_cast<void*>(place.data)),
                               extent.row(),
                               extent.column(),
                               place.ld,
                               product.batch_count,
                               product.indirect ? 0 : place.batch_stride};
  view.indirect = product.indirect;
  return view;
}

}  // namespace cutlass::detail
