/// @file
/// Takes a thread's scattered outputs through an epilogue's functor and ports.
#pragma once

#include <kukri/epilogue/chunk_walk.h>

namespace kukri::detail {

/// One port's elements in one matrix of the batch.
template <class Traits, int kPort, PortKind kKind = Traits::kBlueprint.signature.ports[kPort].kind>
struct ElementPort {
  static constexpr PortType kType = Traits::kBlueprint.signature.ports[kPort];
  using Element = PortElement<Traits, kPort>;

  KUKRI_DEVICE ElementPort(const Slot& slot, int batch) : slot(slot), matrix(slot.matrix(batch)) {}

  KUKRI_DEVICE char* place(const ElementIndex& at) const {
    constexpr s64 kBytes = sizeof(Element);
    if constexpr (!kType.is_matrix()) return matrix + kBytes * (kKind == PortKind::PerRow ? at.row : at.column);
    const Coord in_lines = kType.matrix.layout == RowMajor ? Coord{at.row, at.column} : Coord{at.column, at.row};
    return matrix + in_lines.m * slot.line_stride + in_lines.n * kBytes;
  }

  /// A null matrix reads as zeros.
  KUKRI_DEVICE auto read(const ElementIndex& at) const {
    const bool absent = kKind == PortKind::PerElement && slot.data == nullptr;
    return widen(absent ? Element{} : arch::load_global<Element>(place(at)));
  }

  const Slot& slot;
  char* matrix;
};

/// A null scalar is in the slot's value.
template <class Traits, int kPort>
struct ElementPort<Traits, kPort, PortKind::PerMatrix> {
  using Element = PortElement<Traits, kPort>;

  KUKRI_DEVICE ElementPort(const Slot& slot, int batch)
      : value(slot.data == nullptr ? reinterpret_bits<Array<Element, 16 / sizeof(Element)>>(slot.value)[0]
                                   : arch::load_global<Element>(slot.matrix(batch))) {}

  KUKRI_DEVICE auto read(const ElementIndex& /*at*/) const { return widen(value); }

  Element value;
};

template <class Traits, int kPort>
struct ElementPort<Traits, kPort, PortKind::Coordinates> {
  KUKRI_DEVICE ElementPort(const Slot& /*slot*/, int /*batch*/) {}
  KUKRI_DEVICE static ElementIndex read(const ElementIndex& at) { return at; }
};

template <class Traits, int kPort>
struct ElementPort<Traits, kPort, PortKind::Lookup> {
  KUKRI_DEVICE ElementPort(const Slot& slot, int batch) : table(slot.matrix(batch)) {}

  KUKRI_DEVICE auto read(const ElementIndex& /*at*/) const {
    return reinterpret_cast<const PortElement<Traits, kPort>*>(table);
  }

  const char* table;
};

/// A thread's outputs lie anywhere, so it goes to global memory for each by itself.
template <class Traits, class Inputs = IndicesBelow<Traits::Fused::kInputs>,
          class Outputs = IndicesBelow<Traits::Fused::kOutputs>>
struct ElementEpilogue;

template <class Traits, int... kIn, int... kOut>
struct ElementEpilogue<Traits, Indices<kIn...>, Indices<kOut...>> {
  using Sum = ElementOf<Traits::kBlueprint.arithmetic.sum>;

  const typename Traits::Ports& ports;
  const typename Traits::Fused::Functor& functor;

  /// Finishes the outputs of one matrix at `rows` x `columns`, which ascend, as far as they lie within `extent`. The
  /// first does.
  template <int kRows, int kColumns>
  KUKRI_DEVICE void apply(const Array<int, kRows>& rows, const Array<int, kColumns>& columns, GridShape extent,
                          int batch, const Array<Sum, kRows * kColumns>& sums) const {
    const OpenPorts open{Port<kIn>(ports[kIn], batch)..., Port<kInputs + kOut>(ports[kInputs + kOut], batch)...};
    const auto evaluate = [&](int i) {
      const int row = rows[i / kColumns];
      const int column = columns[i % kColumns];
      // Another thread's element of C may be changing, so this one's first stands in.
      [[maybe_unused]] const ElementIndex at{row < extent.m ? row : rows[0], column < extent.n ? column : columns[0],
                                             batch};
      return functor(sums[i], static_cast<const Port<kIn>&>(open).read(at)...);
    };
    // Since C may be D, a load could not pass an earlier store.
    Array<decltype(evaluate(0)), kRows * kColumns> results;
    KUKRI_UNROLL
    for (int i = 0; i < kRows * kColumns; ++i) results[i] = evaluate(i);
    const auto store_all = [&](bool whole) {
      KUKRI_UNROLL
      for (int i = 0; i < kRows * kColumns; ++i) {
        const ElementIndex at{rows[i / kColumns], columns[i % kColumns], batch};
        if (whole || (at.row < extent.m && at.column < extent.n)) (store<kOut>(open, at, results[i]), ...);
      }
    };
    // Behind a test each, the stores would share none of their addresses' arithmetic.
    rows[kRows - 1] < extent.m&& columns[kColumns - 1] < extent.n ? store_all(true) : store_all(false);
  }

 private:
  static constexpr int kInputs = sizeof...(kIn);
  template <int kPort>
  using Port = ElementPort<Traits, kPort>;
  struct OpenPorts : Port<kIn>..., Port<kInputs + kOut>... {};

  template <int kOutput, class Result>
  KUKRI_DEVICE static void store(const Port<kInputs + kOutput>& port, const ElementIndex& at, const Result& result) {
    arch::store_global(port.place(at), convert<PortElement<Traits, kInputs + kOutput>>(pick<kOutput>(result)));
  }
};

}  // namespace kukri::detail
