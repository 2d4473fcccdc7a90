/// @file
/// What a mainloop is given to read.
#pragma once

#include <kukri/core/signature.h>
#include <kukri/iterator/tile_iterator.h>

namespace kukri {
namespace detail {

/// The slots of the matrices, in the order of `Operand`, are followed by those of their block scales.
inline constexpr int kFirstScaleSlot = 3;
inline constexpr int kOperandSlots = 2 * kFirstScaleSlot;

}  // namespace detail

/// As many of the operands' slots as a kernel needs.
template <class Traits>
struct Operands {
  static constexpr bool kGated = Traits::kBlueprint.signature.gated();
  Slot slots[(Traits::kBlueprint.signature.scaled() ? detail::kFirstScaleSlot : 0) + (kGated ? 3 : 2)];

  /// Where an operand is, after any repacking.
  KUKRI_DEVICE const Slot& matrix(Operand operand) const { return slots[static_cast<int>(operand)]; }

  /// Where its block scales are.
  KUKRI_DEVICE const Slot& scales(Operand operand) const {
    return slots[detail::kFirstScaleSlot + static_cast<int>(operand)];
  }

  /// For the iterator of A or B.
  KUKRI_DEVICE IteratorContext context(Operand operand, const ProblemShape& problem, int rank) const {
    return {matrix(operand), problem, rank, kGated ? &matrix(Operand::Up) : nullptr};
  }
};

/// The iterators' own parameters.
template <class IteratorA, class IteratorB>
struct IteratorParams {
  typename IteratorA::Params a{};
  typename IteratorB::Params b{};
};

}  // namespace kukri
