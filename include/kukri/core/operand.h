/// @file
/// Operands that are more than a strided view.
#pragma once

#include <kukri/core/signature.h>

namespace kukri {

/// A batch of matrices at unrelated addresses. It can be any operand, input or output.
///
/// @code
/// auto a = pointer_array<RowMajor>(addresses, m, k, lda, count);   // `addresses` is in device memory
/// @endcode
template <Layout kLayout, class T>
KUKRI_HOST_DEVICE MatrixView<T, kLayout> pointer_array(T* const* addresses, s64 rows, s64 columns, s64 ld, s64 count) {
  MatrixView<T, kLayout> view{reinterpret_cast<T*>(const_cast<T**>(addresses)), rows, columns, ld, count, 0};
  view.indirect = true;
  return view;
}

/// The complex conjugate of A or B, at no cost. For the conjugate transpose, write `Conjugate{view.transposed()}`.
template <class View>
struct Conjugate {
  static_assert(is_complex(View::kType.element), "kukri: only a complex operand has a conjugate");
  static constexpr MatrixType kType{View::kType.element, View::kType.layout, true};
  View view;

  constexpr operator AnyView() const {
    AnyView erased = view;
    erased.type = {View::kType.element, View::kType.layout, true};
    return erased;
  }
};
template <class View>
Conjugate(View) -> Conjugate<View>;

/// Where the groups of a grouped GEMM end. The kernel reads the values, so the host never waits for them. An end that
/// lies before the previous one, or past the matrix, is clamped.
struct Groups {
  const int* values = nullptr;  ///< In device memory.
  int count = 0;
  bool are_sizes = false;
};

/// Group g ends before row or column `ends[g]`, and the first starts at 0.
constexpr Groups group_ends(const int* ends, int count) { return {ends, count, false}; }

/// Group g has `sizes[g]` rows or columns.
constexpr Groups group_sizes(const int* sizes, int count) { return {sizes, count, true}; }

/// An A whose rows fall into groups, as the tokens of a mixture of experts do. Group g is multiplied by matrix g of B
/// into the same rows of D. Rows after the last group are not written.
template <class View>
struct GroupedAlongM {
  static constexpr MatrixType kType = View::kType;
  static constexpr Grouping kGrouping = Grouping::AlongM;
  View view;
  Groups groups;

  constexpr operator AnyView() const { return view; }
};
template <class View>
GroupedAlongM(View, Groups) -> GroupedAlongM<View>;

/// An A whose columns fall into groups, as in the weight gradient of a mixture of experts. Group g is multiplied by
/// the same rows of B into matrix g of D.
template <class View>
struct GroupedAlongK {
  static constexpr MatrixType kType = View::kType;
  static constexpr Grouping kGrouping = Grouping::AlongK;
  View view;
  Groups groups;

  constexpr operator AnyView() const { return view; }
};
template <class View>
GroupedAlongK(View, Groups) -> GroupedAlongK<View>;

namespace detail {

template <class A>
inline constexpr Grouping kGroupingOf = Grouping::None;
template <class A>
  requires requires { A::kGrouping; }
inline constexpr Grouping kGroupingOf<A> = A::kGrouping;

/// All that a kernel knows of an operand. Operand types that differ in nothing else share their kernels through it.
template <DataType kElement, Layout kLayout, bool kConjugate, Grouping kGroups>
struct OperandTag {
  static constexpr MatrixType kType{kElement, kLayout, kConjugate};
  static constexpr Grouping kGrouping = kGroups;
};

template <class A>
using TagOf = OperandTag<A::kType.element, A::kType.layout, A::kType.conjugate, kGroupingOf<A>>;

}  // namespace detail
}  // namespace kukri
