/// @file
/// Non-owning views of matrices in device memory.
#pragma once

#include <kukri/core/types.h>

namespace kukri {

/// Which way a matrix is contiguous. A *line* is a row of a row-major matrix or a column of a column-major one.
enum class Layout { RowMajor, ColumnMajor };

/// Short for `Layout::RowMajor`.
inline constexpr Layout RowMajor = Layout::RowMajor;  // NOLINT(readability-identifier-naming)

/// Short for `Layout::ColumnMajor`.
inline constexpr Layout ColumnMajor = Layout::ColumnMajor;  // NOLINT(readability-identifier-naming)

/// What a kernel must know about a matrix at compile time.
struct MatrixType {
  DataType element = DataType::F32;
  Layout layout = RowMajor;
  bool conjugate = false;

  bool operator==(const MatrixType&) const = default;
};

namespace detail {

template <class T>
concept Integral = requires(T integer) { integer % 2; };

/// Takes any integer, so that a `size_t` in braces is not a narrowing error.
struct AnyInteger {
  s64 value;

  template <Integral T>
  KUKRI_HOST_DEVICE constexpr AnyInteger(T integer) : value(static_cast<s64>(integer)) {}
};

}  // namespace detail

/// A matrix, or a batch of equally spaced ones, whose element type and layout are run-time values.
/// Strides count elements.
struct AnyView {
  MatrixType type;
  const void* data = nullptr;
  s64 rows = 0;
  s64 columns = 0;
  s64 ld = 0;
  s64 batch_count = 1;
  s64 batch_stride = 0;
  bool indirect = false;  ///< See `pointer_array()`.

  /// The rows or columns that `ld` steps between.
  KUKRI_HOST_DEVICE constexpr s64 lines() const { return type.layout == RowMajor ? rows : columns; }

  /// The adjacent elements of one line.
  KUKRI_HOST_DEVICE constexpr s64 line_length() const { return type.layout == RowMajor ? columns : rows; }

  /// Whether it has no elements.
  KUKRI_HOST_DEVICE constexpr bool empty() const { return rows == 0 || columns == 0 || batch_count == 0; }

  /// The distance of an element from `data`, in elements.
  KUKRI_HOST_DEVICE constexpr s64 offset(s64 row, s64 column, s64 batch = 0) const {
    return batch * batch_stride + (type.layout == RowMajor ? row * ld + column : column * ld + row);
  }

  /// The same memory, read as the transpose.
  KUKRI_HOST_DEVICE constexpr AnyView transposed() const {
    const Layout other = type.layout == RowMajor ? ColumnMajor : RowMajor;
    return {{type.element, other, type.conjugate}, data, columns, rows, ld, batch_count, batch_stride, indirect};
  }
};

/// A matrix, or a batch of equally spaced ones. Strides count elements.
///
/// @code
/// MatrixView<const bf16, RowMajor> a{pointer, m, k};        // packed
/// MatrixView<bf16, ColumnMajor> d{pointer, m, n, ld, 8};    // eight matrices, ld * n elements apart
/// @endcode
template <class T, Layout kLayout>
struct MatrixView {
  using Element = detail::Mutable<T>;
  using Kind = MatrixView<const T, kLayout>;  ///< Operands of one kind share their kernels.
  static constexpr MatrixType kType{kDataTypeOf<T>, kLayout};

  T* data = nullptr;
  s64 rows = 0;
  s64 columns = 0;
  s64 ld = 0;             ///< From one row (row-major) or column (column-major) to the next.
  s64 batch_count = 1;    ///< An input with a count of 1 serves every matrix of the output's batch.
  s64 batch_stride = 0;   ///< From one matrix to the next. With 0, an input is the same for the whole batch.
  bool indirect = false;  ///< Whether `data` is an array of the matrices' addresses; see `pointer_array()`.

  MatrixView() = default;

  /// One matrix with no padding.
  KUKRI_HOST_DEVICE constexpr MatrixView(T* data, detail::AnyInteger rows, detail::AnyInteger columns)
      : MatrixView(data, rows, columns, kLayout == RowMajor ? columns : rows) {}

  /// Matrices that follow one another with no gap.
  KUKRI_HOST_DEVICE constexpr MatrixView(T* data, detail::AnyInteger rows, detail::AnyInteger columns,
                                         detail::AnyInteger ld, detail::AnyInteger batch_count = 1)
      // Unsigned, so that absurd extents wrap here and are refused by name when the view is used.
      : MatrixView(data, rows, columns, ld, batch_count,
                   static_cast<u64>(ld.value) * static_cast<u64>(kLayout == RowMajor ? rows.value : columns.value)) {}

  KUKRI_HOST_DEVICE constexpr MatrixView(T* data, detail::AnyInteger rows, detail::AnyInteger columns,
                                         detail::AnyInteger ld, detail::AnyInteger batch_count,
                                         detail::AnyInteger batch_stride)
      : data(data),
        rows(rows.value),
        columns(columns.value),
        ld(ld.value),
        batch_count(batch_count.value),
        batch_stride(batch_stride.value) {}

  /// A writable view converts to a read-only one.
  template <class U>
    requires(!detail::kSame<U, T> && detail::kSame<const U, T>)
  KUKRI_HOST_DEVICE constexpr MatrixView(const MatrixView<U, kLayout>& view)
      : MatrixView(view.data, view.rows, view.columns, view.ld, view.batch_count, view.batch_stride) {
    indirect = view.indirect;
  }

  KUKRI_HOST_DEVICE constexpr operator AnyView() const {
    return {{kDataTypeOf<T>, kLayout}, data, rows, columns, ld, batch_count, batch_stride, indirect};
  }

  /// The `height` by `width` block whose first element is at (`row`, `column`). Not for a pointer array.
  KUKRI_HOST_DEVICE constexpr MatrixView block(s64 row, s64 column, s64 height, s64 width) const {
    return {data + AnyView(*this).offset(row, column), height, width, ld, batch_count, batch_stride};
  }

  /// The same memory, read as the transpose.
  KUKRI_HOST_DEVICE constexpr auto transposed() const {
    constexpr Layout kOther = kLayout == RowMajor ? ColumnMajor : RowMajor;
    MatrixView<T, kOther> view{data, columns, rows, ld, batch_count, batch_stride};
    view.indirect = indirect;
    return view;
  }
};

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

}  // namespace kukri
