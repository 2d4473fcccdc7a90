/// @file
/// The outputs that reduce an epilogue's results, as users name them.
#pragma once

#include <kukri/epilogue/ports.h>
#include <kukri/reduction/monoids.h>

namespace kukri {
namespace detail {

KUKRI_HOST_DEVICE constexpr bool gives_index(Reduce reduce) {
  return reduce == Reduce::ArgMax || reduce == Reduce::ArgMin;
}

/// The port of a ready reduction into `element`s, or into the three numbers of an `ElementIndex`.
constexpr PortType reduction_port(PortKind kind, Reduce reduce, DataType element) {
  const bool whole = gives_index(reduce) && kind == PortKind::PerMatrix;
  return {.kind = kind, .matrix = {element}, .reduce = reduce, .result_words = static_cast<u8>(whole ? 3 : 1)};
}

/// The type in which a ready reduction is made. Rounding does not change which value is the largest.
KUKRI_HOST_DEVICE constexpr DataType reduction_type(const PortType& port, DataType operand) {
  const DataType own = sum_type(port.matrix.element);
  const DataType sum = sum_type(operand);
  const bool single = sum == DataType::F32 || sum == DataType::CF32;
  if (gives_index(port.reduce)) return single ? DataType::F32 : DataType::F64;
  if (port.reduce == Reduce::LogSumExp) return single && own != DataType::F64 ? DataType::F32 : DataType::F64;
  return own == sum || (own == DataType::F32 && single) || port.reduce != Reduce::Sum ? own : DataType::F64;
}

/// Of a monoid's `Value`, in whole words.
KUKRI_HOST_DEVICE constexpr int partial_bytes(const PortType& port, DataType operand) {
  if (port.reduce == Reduce::Own) return port.own_partial_bytes;
  const int bytes = size_of(reduction_type(port, operand));
  if (gives_index(port.reduce)) return round_up(bytes + 4 * port.result_words, bytes);
  return port.reduce == Reduce::LogSumExp ? 2 * bytes : bytes;
}

/// What the host takes a result for a few of.
template <class T>
KUKRI_HOST_DEVICE constexpr DataType word_of() {
  constexpr int kBytes = alignof(T);
  return kBytes >= 8 ? DataType::F64 : kBytes == 4 ? DataType::S32 : kBytes == 2 ? DataType::S16 : DataType::U8;
}

template <class State>
AnyPort erased_reduction(const PortType& type, const void* data, s64 batch_stride, const State& state) {
  AnyPort port{{.type = type.matrix, .data = data, .batch_stride = batch_stride * type.result_words}};
  if constexpr (!__is_empty(State)) __builtin_memcpy(&port.value, &state, sizeof state);
  return port;
}

}  // namespace detail

/// An output that receives a ready reduction of the functor's results, made in a fixed order. It is overwritten. A sum
/// is made in `Widened<T>` if that is the type of the product's sums, and else in f64. With a `batch_stride` of 0 all
/// problems are reduced together.
///
/// It needs a workspace. Make one with `per_row()`, `per_column()`, `per_matrix()` or `pick_per_row()`.
template <PortKind kKind, Reduce kReduce, class T>
struct Reduction {
 private:
  static constexpr bool kIndexes = detail::gives_index(kReduce);
  using Element = detail::Select<kIndexes, s32, T>;
  static_assert(detail::kSame<T, detail::Mutable<T>> && !is_complex(kDataTypeOf<Element>) && kReduce != Reduce::None &&
                    kReduce != Reduce::Own,
                "kukri: a reduction is a Sum, Max or the like, into non-const real elements");
  static_assert(!kIndexes || detail::kSame<T, detail::Select<kKind == PortKind::PerMatrix, ElementIndex, s32>>,
                "kukri: ArgMax and ArgMin give an int for each row or column, and an ElementIndex for a matrix");

 public:
  static constexpr PortType kType = detail::reduction_port(kKind, kReduce, kDataTypeOf<Element>);
  T* data;
  s64 batch_stride = 0;
  IndexList columns{};  ///< For `Reduce::Pick`.

  AnyPort any() const { return detail::erased_reduction(kType, data, batch_stride, columns); }
};

/// The same for a `ReductionMonoid` of your own. `T` is any type that its result converts to.
template <PortKind kKind, class MonoidType, class T>
struct OwnReduction {
  using Monoid = detail::Select<detail::is_monoid<MonoidType, true>(), MonoidType, monoid::Sum<f32>>;
  using Result = T;
  static_assert(detail::kSame<T, detail::Mutable<T>> && sizeof(T) <= detail::kMostMonoidBytes,
                "kukri: a reduction's results are non-const, and at most 64 bytes each");
  static constexpr PortType kType{.kind = kKind,
                                  .matrix = {detail::word_of<T>()},
                                  .reduce = Reduce::Own,
                                  .result_words = static_cast<u8>(sizeof(T) / size_of(detail::word_of<T>())),
                                  .own_partial_bytes = detail::round_up<u8>(sizeof(typename Monoid::Value), 4),
                                  .ordered = !detail::kCommutes<Monoid>};
  MonoidType monoid;
  T* data;
  s64 batch_stride = 0;

  AnyPort any() const { return detail::erased_reduction(kType, data, batch_stride, monoid); }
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

/// Keeps of each row i the result in column `columns[i]`, or 0 if there is none. The list serves the whole batch.
template <class T>
constexpr Reduction<PortKind::PerRow, Reduce::Pick, T> pick_per_row(const IndexList& columns, T* data,
                                                                    s64 batch_stride = 0) {
  return {data, batch_stride, columns};
}

/// Reduces each row with a `ReductionMonoid`, as in `per_row(Moments{}, moments)`.
template <class Monoid, class T>
constexpr OwnReduction<PortKind::PerRow, Monoid, T> per_row(const Monoid& monoid, T* data, s64 batch_stride = 0) {
  return {monoid, data, batch_stride};
}

/// The same for each column.
template <class Monoid, class T>
constexpr OwnReduction<PortKind::PerColumn, Monoid, T> per_column(const Monoid& monoid, T* data, s64 batch_stride = 0) {
  return {monoid, data, batch_stride};
}

/// The same for the whole matrix.
template <class Monoid, class T>
constexpr OwnReduction<PortKind::PerMatrix, Monoid, T> per_matrix(const Monoid& monoid, T* data, s64 batch_stride = 0) {
  return {monoid, data, batch_stride};
}

namespace detail {

/// The `Monoid` of a reducing port, and the type of its `Result`, in a product of `kOperand`s.
template <class Port, DataType kOperand>
struct ReductionTypes {
  using Monoid =
      decltype(ready_monoid<Port::kType.reduce, ElementOf<reduction_type(Port::kType, kOperand)>, Port::kType.kind>());
  using Result = Select<Port::kType.result_words == 1, ElementOf<Port::kType.matrix.element>, ElementIndex>;
};
template <class Port, DataType kOperand>
  requires(Port::kType.reduce == Reduce::Own)
struct ReductionTypes<Port, kOperand> : Port {};

}  // namespace detail
}  // namespace kukri
