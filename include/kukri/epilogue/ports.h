/// @file
/// The inputs and outputs of an epilogue, as users name them. Each has its own type, layout and alignment.
#pragma once

#include <kukri/core/operand.h>

namespace kukri {

/// A port's tensor with its types erased. Only a matrix has its extents filled in.
struct AnyPort {
  AnyView view{};
  bool by_value = false;  ///< Whether a scalar is in `value`, and not in device memory.
  Array<u64, 2> value{};
};

/// An input with one value for the whole output: `PerMatrix{0.5f}`, or `PerMatrix{pointer}` to device memory, which is
/// read when the kernel runs. With a `batch_stride`, each matrix or group has its own.
template <class T>
struct PerMatrix {
  static constexpr PortType kType{PortKind::PerMatrix, {kDataTypeOf<T>}};
  AnyPort erased;

  explicit PerMatrix(const T* data, s64 batch_stride = 0)
      : erased{{.type = kType.matrix, .data = data, .batch_stride = batch_stride}} {}
  explicit PerMatrix(T value)
      : erased{{.type = kType.matrix}, true, detail::reinterpret_bits<Array<u64, 2>>(Array<T, 16 / sizeof(T)>{value})} {
  }

  constexpr AnyPort any() const { return erased; }
};
template <class T, class... Stride>
PerMatrix(T*, Stride...) -> PerMatrix<detail::Mutable<T>>;

/// An input with one value for each row of the output.
template <class T>
struct PerRow {
  static constexpr PortType kType{PortKind::PerRow, {kDataTypeOf<T>}};
  const T* data;
  s64 batch_stride = 0;

  constexpr AnyPort any() const { return {{.type = kType.matrix, .data = data, .batch_stride = batch_stride}}; }
};
template <class T, class... Stride>
PerRow(const T*, Stride...) -> PerRow<T>;

/// An input with one value for each column of the output, such as a bias.
template <class T>
struct PerColumn {
  static constexpr PortType kType{PortKind::PerColumn, {kDataTypeOf<T>}};
  const T* data;
  s64 batch_stride = 0;

  constexpr AnyPort any() const { return {{.type = kType.matrix, .data = data, .batch_stride = batch_stride}}; }
};
template <class T, class... Stride>
PerColumn(const T*, Stride...) -> PerColumn<T>;

/// An input with the output's extents. It may be the very matrix that is stored to.
template <class T, Layout kLayout>
struct PerElement {
  static constexpr PortType kType{PortKind::PerElement, {kDataTypeOf<T>, kLayout}};
  MatrixView<const T, kLayout> matrix;

  constexpr AnyPort any() const { return {matrix}; }
};
template <class T, Layout kLayout>
PerElement(MatrixView<T, kLayout>) -> PerElement<detail::Mutable<T>, kLayout>;

/// Where an element is. It always lies inside the output, so a functor may index arrays of its own with it.
struct ElementIndex {
  int row;  ///< Groups along M do not restart it.
  int column;
  int batch;  ///< The matrix or the group.
};

/// An input that gives the functor each element's `ElementIndex`.
struct Coordinates {
  static constexpr PortType kType{PortKind::Coordinates};

  static constexpr AnyPort any() { return {}; }
};

/// An input with the output's extents from which the sums start, in place of zero. It comes last among the inputs, and
/// the functor does not see it. It may be the very matrix that is stored to.
template <class T, Layout kLayout>
struct Seed {
  static constexpr PortType kType{PortKind::Seed, {kDataTypeOf<T>, kLayout}};
  MatrixView<const T, kLayout> matrix;

  constexpr AnyPort any() const { return {matrix}; }
};
template <class T, Layout kLayout>
Seed(MatrixView<T, kLayout>) -> Seed<detail::Mutable<T>, kLayout>;

/// An output that receives the functor's result, converted to `T`.
template <class T, Layout kLayout>
struct Store {
  static_assert(detail::kSame<T, detail::Mutable<T>>, "kukri: an output must be a view of non-const elements");
  static constexpr PortType kType{PortKind::Store, {kDataTypeOf<T>, kLayout}};
  MatrixView<T, kLayout> matrix;

  constexpr AnyPort any() const { return {matrix}; }
};
template <class T, Layout kLayout>
Store(MatrixView<T, kLayout>) -> Store<T, kLayout>;

/// An output that receives a reduction of the functor's results, made in a fixed order. It is overwritten. A sum is
/// made in `Widened<T>` if that is the type of the product's sums, and else in f64. With a `batch_stride` of 0 the
/// whole batch, or all groups, are reduced together.
///
/// It needs a workspace. Make one with `per_row()`, `per_column()` or `per_matrix()`.
template <PortKind kKind, Reduce kReduce, class T>
struct Reduction {
  static_assert(detail::kSame<T, detail::Mutable<T>> && !is_complex(kDataTypeOf<T>) && kReduce != Reduce::None,
                "kukri: a reduction is a Sum, Max or AbsMax into non-const real elements");
  static constexpr PortType kType{kKind, {kDataTypeOf<T>}, kReduce};
  T* data;
  s64 batch_stride = 0;

  constexpr AnyPort any() const { return {{.type = kType.matrix, .data = data, .batch_stride = batch_stride}}; }
};

/// Reduces each row to one value, as in `per_row<Reduce::Sum>(sums)`.
template <Reduce kReduce, class T>
constexpr Reduction<PortKind::PerRow, kReduce, T> per_row(T* data, s64 batch_stride = 0) {
  return {data, batch_stride};
}

/// Reduces each column to one value.
template <Reduce kReduce, class T>
constexpr Reduction<PortKind::PerColumn, kReduce, T> per_column(T* data, s64 batch_stride = 0) {
  return {data, batch_stride};
}

/// Reduces the whole matrix to one value.
template <Reduce kReduce, class T>
constexpr Reduction<PortKind::PerMatrix, kReduce, T> per_matrix(T* data, s64 batch_stride = 0) {
  return {data, batch_stride};
}

/// A list of ports, as `inputs()` and `outputs()` make it.
template <class... Ports>
struct PortList {
  static constexpr int kCount = sizeof...(Ports);
  AnyPort ports[kCount + 1];  ///< With a spare, since an array cannot be empty.
};

/// The inputs of a `Fused`, in the order in which its functor takes them.
template <class... Ports>
constexpr PortList<Ports...> inputs(const Ports&... ports) {
  static_assert((!Ports::kType.is_output() && ...), "kukri: stores and reductions belong in outputs(), not inputs()");
  return {{ports.any()...}};
}

/// The outputs of a `Fused`, in the order of its functor's `Results`.
template <class... Ports>
constexpr PortList<Ports...> outputs(const Ports&... ports) {
  static_assert(sizeof...(Ports) > 0 && (Ports::kType.is_output() && ...),
                "kukri: outputs() takes one or more stores or reductions");
  return {{ports.any()...}};
}

namespace detail {

/// All that a kernel knows of a port.
template <PortType kPort>
struct PortTag {
  static constexpr PortType kType = kPort;
};

}  // namespace detail
}  // namespace kukri
