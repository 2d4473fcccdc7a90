/// @file
/// The inputs and outputs of an epilogue, as users name them. Each has its own type, layout and alignment.
#pragma once

#include <kukri/core/part.h>
#include <kukri/core/slot.h>

namespace kukri {
namespace detail {

struct Call;
struct Tensor;

}  // namespace detail

/// A port's tensor with its types erased. Only a matrix has its extents filled in.
struct AnyPort {
  AnyView view{};
  bool by_value = false;  ///< Whether a scalar is in `value`, and not in device memory.
  Array<u64, 2> value{};
  void (*describe)(detail::Tensor& tensor, detail::Call& call) = nullptr;  ///< @private
};

namespace detail {

template <class T, bool kLoud>
constexpr bool is_port() {
  KUKRI_NEEDS("a port", "a static constexpr PortType kType", PortType{T::kType})
  KUKRI_NEEDS("a port", "any(), which returns an AnyPort", { fixed.any() } -> SameAs<AnyPort>)
  return true;
}

template <class Port>
concept OwnPort = requires { typename Port::template Device<void>; };

}  // namespace detail

/// An input or an output of an epilogue. `kType` says how its tensor relates to the product, and `any()` where that is.
/// From these the host checks the tensor and fills in a `Slot`. The kind `PortKind::Coordinates` has no tensor.
///
/// One of your own also has a `template <class Traits> class Device`. Each thread makes one for a tile whose sums are
/// complete, and all lanes of a warp call it for each `TileChunk`.
///
/// |Member of `Device`|Does|
/// |-|-|
/// |`Device(slot, share)`|Starts the tile that a `WarpShare` describes|
/// |An input's `Value` and `read(chunk)`|Returns an `Array<Value, kChunkValues<Traits>>`|
/// |An output's `take(chunk, results)`|Takes such an array of the functor's results|
/// |Optionally `static prefetch(slot, share)`|Starts moving an input nearer, as early as can be|
///
/// @code
/// struct AddTo {   // D += result
///   static constexpr PortType kType{PortKind::Store, {DataType::F32, RowMajor}};
///   MatrixView<float, RowMajor> matrix;
///   AnyPort any() const { return {matrix}; }
///   template <class Traits>
///   struct Device {
///     const Slot& slot;
///     __device__ Device(const Slot& slot, const WarpShare<Traits>&) : slot(slot) {}
///     __device__ void take(const TileChunk& chunk, const Array<float, kChunkValues<Traits>>& results) {
///       for_each_inside<Traits>(chunk, [&](int i, ElementIndex at) {
///         reinterpret_cast<float*>(slot.matrix(at.batch) + at.row * slot.line_stride)[at.column] += results[i];
///       });
///     }
///   };
/// };
/// @endcode
template <class T>
concept EpiloguePort = detail::is_port<T, false>();

/// An input with one value for the whole output: `PerMatrix{0.5f}`, or `PerMatrix{pointer}` to device memory, which is
/// read when the kernel runs. With a `batch_stride`, each problem has its own.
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

/// An input that gives the functor each element's `ElementIndex`.
struct Coordinates {
  static constexpr PortType kType{PortKind::Coordinates};

  static constexpr AnyPort any() { return {}; }
};

/// An input that gives the functor a pointer to `count` values, for it to index as it likes.
template <class T>
struct Lookup {
  static constexpr PortType kType{PortKind::Lookup, {kDataTypeOf<T>}};
  const T* data;
  s64 count;
  s64 batch_stride = 0;

  constexpr AnyPort any() const {
    return {{.type = kType.matrix, .data = data, .columns = count, .batch_stride = batch_stride}};
  }
};
template <class T, class... Numbers>
Lookup(const T*, Numbers...) -> Lookup<T>;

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

/// An output that receives the result in the first of every `kBlock` columns, such as a block's scale. Make one with
/// `per_block()`.
template <int kBlock, class T, Layout kLayout>
struct PerBlock {
  static_assert(detail::kSame<T, detail::Mutable<T>> && kBlock > 0 && 256 % kBlock == 0,
                "kukri: per_block() takes a view of non-const elements, and a power of two up to 256");
  static constexpr PortType kType{.kind = PortKind::PerBlock, .matrix = {kDataTypeOf<T>, kLayout}, .block = kBlock};
  MatrixView<T, kLayout> matrix;  ///< M x ceil(N / `kBlock`).

  constexpr AnyPort any() const { return {matrix}; }
};

/// A `PerBlock`, as in `per_block<128>(scales)`.
template <int kBlock, class T, Layout kLayout>
constexpr PerBlock<kBlock, T, kLayout> per_block(const MatrixView<T, kLayout>& matrix) {
  return {matrix};
}

namespace detail {

/// A list of ports, as `inputs()` and `outputs()` make it.
template <class... Ports>
struct PortList {
  static constexpr int kCount = sizeof...(Ports);
  AnyPort ports[kCount + 1];  ///< With a spare, since an array cannot be empty.
};

template <bool kOutputs, class... Ports>
constexpr auto list_ports(const Ports&... ports) {
  if constexpr ((is_port<Ports, true>() && ...)) {
    static_assert(kOutputs || (!Ports::kType.is_output() && ...),
                  "kukri: stores and reductions belong in outputs(), not inputs()");
    static_assert(!kOutputs || (sizeof...(Ports) > 0 && (Ports::kType.is_output() && ...)),
                  "kukri: outputs() takes one or more stores or reductions");
    return PortList<Ports...>{{ports.any()...}};
  } else {
    return PortList<>{};
  }
}

/// A port of the library's, as its run-time half names one.
template <PortType kPort>
struct PortTag {
  static constexpr PortType kType = kPort;
};

}  // namespace detail

/// The inputs of a `Fused`, in the order in which its functor takes them.
template <class... Ports>
constexpr auto inputs(const Ports&... ports) {
  return detail::list_ports<false>(ports...);
}

/// The outputs of a `Fused`, in the order of its functor's `Results`.
template <class... Ports>
constexpr auto outputs(const Ports&... ports) {
  return detail::list_ports<true>(ports...);
}

}  // namespace kukri
