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

/// Where the groups of a grouped GEMM end. The kernel reads the values, so the host never waits for them. An end that
/// lies before the previous one, or past the matrix, is clamped.
struct Groups {
  const int* values = nullptr;  ///< In device memory.
  int count = 0;
  bool are_sizes = false;
  bool zeroes_rest = false;  ///< Whether each `Store` gets zeros in the rows after the last group along M.

  /// The end of a group that starts at `begin`, in a dimension of `extent`.
  KUKRI_HOST_DEVICE int end_of(int group, int begin, int extent) const {
    const int origin = are_sizes ? begin : 0;
    return origin + detail::smaller(detail::larger(values[group], begin - origin), extent - origin);
  }
};

/// Group g ends before row or column `ends[g]`, and the first starts at 0.
constexpr Groups group_ends(const int* ends, int count) { return {ends, count, false}; }

/// Group g has `sizes[g]` rows or columns.
constexpr Groups group_sizes(const int* sizes, int count) { return {sizes, count, true}; }

/// A or B with its types erased. Views and all of the wrappers below convert to it.
struct AnyOperand {
  AnyView view{};
  OperandForm form{};
  Groups groups{};
  AnyView scales{};
  AnyView up{};
  AnyView up_scales{};

  AnyOperand() = default;
  constexpr AnyOperand(const AnyView& view, const OperandForm& form = {}) : view(view), form(form) {}

  template <class T, Layout kLayout>
  constexpr AnyOperand(const MatrixView<T, kLayout>& view) : view(view) {}
};

namespace detail {

template <class View>
inline constexpr OperandForm kFormOf{};
template <class View>
  requires requires { View::kForm; }
inline constexpr OperandForm kFormOf<View> = View::kForm;

/// The form of `View`, with some of its fields set.
template <class View>
constexpr OperandForm form_with(const OperandForm& more) {
  OperandForm form = kFormOf<View>;
  if (more.grouping != Grouping::None) form.grouping = more.grouping;
  form.gated |= more.gated;
  form.scaled |= more.scaled;
  form.scale_block += more.scale_block;
  return form;
}

/// All that a kernel knows of an operand. Operand types that differ in nothing else share their kernels through it.
template <MatrixType kMatrix, OperandForm kOperandForm>
struct OperandTag {
  static constexpr MatrixType kType = kMatrix;
  static constexpr OperandForm kForm = kOperandForm;
};

template <class View>
using TagOf = OperandTag<View::kType, kFormOf<View>>;

}  // namespace detail

/// The complex conjugate of A or B, at no cost. For the conjugate transpose, write `Conjugate{view.transposed()}`.
template <class View>
struct Conjugate {
  static_assert(is_complex(View::kType.element), "kukri: only a complex operand has a conjugate");
  static constexpr MatrixType kType{View::kType.element, View::kType.layout, true};
  View view;

  constexpr operator AnyOperand() const {
    AnyOperand erased = view;
    erased.view.type.conjugate = true;
    return erased;
  }
};
template <class View>
Conjugate(View) -> Conjugate<View>;

/// An A whose rows fall into groups, as the tokens of a mixture of experts do. Group g is multiplied by matrix g of B
/// into the same rows of D. Rows after the last group are not written, unless `Groups::zeroes_rest` is set.
template <class View>
struct GroupedAlongM {
  static constexpr MatrixType kType = View::kType;
  static constexpr OperandForm kForm = detail::form_with<View>({.grouping = Grouping::AlongM});
  View view;
  Groups groups;

  constexpr operator AnyOperand() const {
    AnyOperand erased = view;
    erased.form = kForm;
    erased.groups = groups;
    return erased;
  }
};
template <class View>
GroupedAlongM(View, Groups) -> GroupedAlongM<View>;

/// An A whose columns fall into groups, as in the weight gradient of a mixture of experts. Group g is multiplied by
/// the same rows of B into matrix g of D.
template <class View>
struct GroupedAlongK {
  static constexpr MatrixType kType = View::kType;
  static constexpr OperandForm kForm = detail::form_with<View>({.grouping = Grouping::AlongK});
  View view;
  Groups groups;

  constexpr operator AnyOperand() const {
    AnyOperand erased = view;
    erased.form = kForm;
    erased.groups = groups;
    return erased;
  }
};
template <class View>
GroupedAlongK(View, Groups) -> GroupedAlongK<View>;

/// A B of two matrices with equal extents. The epilogue's functor takes the sums of both, `gate`'s first, and the
/// output is as wide as one of them. They may be `Scaled` or `Quantized`.
///
/// @code
/// gemm(x, Gated{gate, up}, fuse(op::SwiGlu{}, Store{d}));
/// @endcode
template <class View>
struct Gated {
  static_assert(!detail::kFormOf<View>.gated, "kukri: the matrices of Gated cannot be gated themselves");
  static constexpr MatrixType kType = View::kType;
  static constexpr OperandForm kForm = detail::form_with<View>({.gated = true});
  View gate;
  View up;

  constexpr operator AnyOperand() const {
    AnyOperand erased = gate;
    const AnyOperand other = up;
    erased.form = kForm;
    erased.up = other.view;
    erased.up_scales = other.scales;
    return erased;
  }
};
template <class View>
Gated(View, View) -> Gated<View>;

/// The gate in the first half of the columns of `both`, and the other matrix in the second. An odd number of columns
/// is refused when the result is used. Not for a pointer array.
template <class T, Layout kLayout>
constexpr Gated<MatrixView<T, kLayout>> gated_halves(const MatrixView<T, kLayout>& both) {
  const s64 half = both.columns / 2;
  return {both.block(0, 0, both.rows, half), both.block(0, half, both.rows, both.columns - half)};
}

/// An fp8 operand with an f32 scale for each block of it. Both operands are scaled, or neither.
///
/// A block is 128 elements along K, and `kBlock` rows of A or columns of B: 1 or 128, and by default 1 for A and 128
/// for B. `scales` is the operand with each block shrunk to one element, in either layout.
///
/// @code
/// gemm(Scaled{a, a_scales}, Scaled{b, b_scales}, d);   // M x ceil(K / 128), and ceil(K / 128) x ceil(N / 128)
/// @endcode
template <class View, int kBlock = 0>
struct Scaled {
  static_assert(!detail::kFormOf<View>.gated, "kukri: write Gated{Scaled{...}, Scaled{...}}, with scales for each");
  static constexpr MatrixType kType = View::kType;
  static constexpr OperandForm kForm = detail::form_with<View>({.scaled = true, .scale_block = kBlock});
  View view;
  AnyView scales;

  constexpr operator AnyOperand() const {
    AnyOperand erased = view;
    erased.form = kForm;
    erased.scales = scales;
    return erased;
  }
};
template <class View, class Scales>
Scaled(View, Scales) -> Scaled<View>;

/// A `Scaled` whose blocks span `kBlock` rows of A or columns of B.
template <int kBlock, class View>
constexpr Scaled<View, kBlock> scaled_in_blocks(const View& view, const AnyView& scales) {
  return {view, scales};
}

/// A B of quantised weights that stand for elements of type `T`, which is A's: f16 or bf16. `data` is a buffer of
/// `packed_bytes()` that `pack_weights()` has filled.
///
/// @code
/// Quantized<bf16, WeightFormat{WeightType::U4, 128}> w{buffer, k, n};
/// @endcode
template <class T, WeightFormat kFormat>
struct Quantized {
  static_assert(detail::is_valid(kFormat),
                "kukri: a WeightFormat needs a type, a group of 0, 32, 64 or a multiple of 128, and integers if it has "
                "zero points");
  static constexpr MatrixType kType{kDataTypeOf<T>, ColumnMajor};
  static constexpr OperandForm kForm{.weights = kFormat};
  detail::Select<detail::kSame<T, detail::Mutable<T>>, void, const void>* data = nullptr;
  s64 rows = 0;  ///< K.
  s64 columns = 0;
  s64 batch_count = 1;

  constexpr operator AnyOperand() const { return {{kType, data, rows, columns, 0, batch_count}, kForm}; }
};

}  // namespace kukri
