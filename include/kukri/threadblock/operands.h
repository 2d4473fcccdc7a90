/// @file
/// What a mainloop is given to read.
#pragma once

#include <kukri/core/blueprint.h>
#include <kukri/iterator/tile_iterator.h>

namespace kukri {
namespace detail {

/// Where a kernel's operand slots start: those of the matrices, of their block scales, and of their last boxes if any
/// tile is trimmed. Each run is in the order of `Operand`.
struct SlotOrder {
  static constexpr int kMost = 9;
  int scales;
  int edges;
  int end;

  constexpr explicit SlotOrder(const Blueprint& blueprint)
      : scales(1 + blueprint.signature.parts()),
        edges(blueprint.signature.scaled() ? 2 * scales : scales),
        end(blueprint.a.trimmed || blueprint.b.trimmed ? edges + scales : edges) {}
};

}  // namespace detail

/// As many of the operands' slots as a kernel needs.
template <class Traits>
struct Operands {
  static constexpr bool kGated = Traits::kBlueprint.signature.gated();
  static constexpr detail::SlotOrder kOrder{Traits::kBlueprint};
  Slot slots[kOrder.end];

  /// Where an operand is, after any repacking.
  KUKRI_DEVICE const Slot& matrix(Operand operand) const { return slots[static_cast<int>(operand)]; }

  /// Where its block scales are.
  KUKRI_DEVICE const Slot& scales(Operand operand) const {
    constexpr int kFirst = kOrder.scales;
    return slots[kFirst + static_cast<int>(operand)];
  }

  /// See `IteratorContext::edge`.
  KUKRI_DEVICE const TensorMap* edge(Operand operand) const {
    constexpr int kFirst = kOrder.edges;
    constexpr bool kTrimsA = Traits::kBlueprint.a.trimmed;
    constexpr bool kTrimsB = Traits::kBlueprint.b.trimmed;
    return (operand == Operand::A ? kTrimsA : kTrimsB) ? &slots[kFirst + static_cast<int>(operand)].map : nullptr;
  }

  /// For the iterator of A or B.
  KUKRI_DEVICE IteratorContext context(Operand operand, const ProblemShape& problem, int rank) const {
    return {matrix(operand),
            problem,
            rank,
            edge(operand),
            kGated ? &matrix(Operand::Up) : nullptr,
            kGated ? edge(Operand::Up) : nullptr};
  }
};

/// The iterators' own parameters.
template <class IteratorA, class IteratorB>
struct IteratorParams {
  typename IteratorA::Params a{};
  typename IteratorB::Params b{};
};

}  // namespace kukri
