/// @file
/// Takes one output at a time through an epilogue's functor and ports.
#pragma once

#include <kukri/epilogue/chunk_walk.h>

namespace kukri::detail {

/// A thread's outputs lie anywhere, so it goes to global memory for each by itself.
template <class Traits>
struct ElementEpilogue {
  using Sum = ElementOf<Traits::kBlueprint.arithmetic.sum>;
  static constexpr int kInputs = Traits::Fused::kInputs;

  const typename Traits::Ports& ports;
  const typename Traits::Fused::Functor& functor;

  KUKRI_DEVICE void apply(const ElementIndex& at, Sum sum) const {
    apply(at, sum, IndicesBelow<kInputs>{}, IndicesBelow<Traits::Fused::kOutputs>{});
  }

 private:
  template <int... kIn, int... kOut>
  KUKRI_DEVICE void apply(const ElementIndex& at, Sum sum, Indices<kIn...> /*inputs*/,
                          Indices<kOut...> /*outputs*/) const {
    const auto result = functor(sum, read<kIn>(at)...);
    (arch::store_global(place<kInputs + kOut>(at), convert<PortElement<Traits, kInputs + kOut>>(pick<kOut>(result))),
     ...);
  }

  template <int kPort>
  KUKRI_DEVICE char* place(const ElementIndex& at) const {
    constexpr PortType kType = Traits::kBlueprint.signature.ports[kPort];
    constexpr s64 kBytes = size_of(kType.matrix.element);
    const Slot& slot = ports[kPort];
    char* const matrix = slot.matrix(at.batch);
    if constexpr (kType.kind == PortKind::PerMatrix) return matrix;
    if constexpr (!kType.is_matrix()) return matrix + kBytes * (kType.kind == PortKind::PerRow ? at.row : at.column);
    const Coord in_lines = kType.matrix.layout == RowMajor ? Coord{at.row, at.column} : Coord{at.column, at.row};
    return matrix + in_lines.m * slot.line_stride + in_lines.n * kBytes;
  }

  /// A null scalar is in the slot's value, and a null matrix reads as zeros.
  template <int kPort>
  KUKRI_DEVICE auto read(const ElementIndex& at) const {
    constexpr PortKind kKind = Traits::kBlueprint.signature.ports[kPort].kind;
    const Slot& slot = ports[kPort];
    if constexpr (kKind == PortKind::Coordinates) {
      return at;
    } else {
      using Element = PortElement<Traits, kPort>;
      if (kKind == PortKind::PerElement && slot.data == nullptr) return widen(Element{});
      if (kKind == PortKind::PerMatrix && slot.data == nullptr)
        return widen(reinterpret_bits<Array<Element, 16 / sizeof(Element)>>(slot.value)[0]);
      return widen(arch::load_global<Element>(place<kPort>(at)));
    }
  }
};

}  // namespace kukri::detail
