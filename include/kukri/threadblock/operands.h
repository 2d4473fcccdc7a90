/// @file
/// What a mainloop is given to read.
#pragma once

#include <kukri/iterator/tile_iterator.h>

namespace kukri {
namespace detail {

/// A kernel has a run of slots for the matrices, A's first. Runs for their other tensors follow, and one for their last
/// boxes if any tile is trimmed.
struct SlotOrder {
  static constexpr int kMost = 3 * kMaxMatrices;
  int matrices;
  int edges;
  int end;

  constexpr explicit SlotOrder(const Blueprint& blueprint)
      : matrices(1 + blueprint.b.matrices),
        edges(matrices * larger(blueprint.signature.a_needs.tensors, blueprint.signature.b_needs.tensors)),
        end(blueprint.a.trimmed || blueprint.b.trimmed ? edges + matrices : edges) {}
};

/// The members of a functor that an operand's elements go through.
using OperandState = Array<u64, 8>;

/// What the slot of a matrix has in the place of a map, if the library's threads copy it.
struct ThreadCopy {
  OperandState state;
  int picked_among;  ///< If its list, which is the slot's value, picks anything.
  bool aligned;      ///< Whether every line is known to start on a multiple of 16 bytes.
};

/// The parameters of a mainloop's parts.
template <class A, class B, class Mma = NoParams>
struct MainloopParams {
  A a{};
  B b{};
  Mma mma{};
};

}  // namespace detail

/// The slots of A and B, as a mainloop gets them.
template <class Traits>
struct Operands {
  /// @cond
  static constexpr detail::SlotOrder kOrder{Traits::kBlueprint};
  detail::Fit given_fit;
  Slot slots[kOrder.end];

  KUKRI_DEVICE detail::Fit fit() const { return detail::known_fit<Traits>(given_fit); }
  /// @endcond

  /// Where one tensor of one matrix of an operand is, after any repacking.
  KUKRI_DEVICE const Slot& slot(Operand operand, int matrix = 0, int tensor = 0) const {
    constexpr int kMatrices = kOrder.matrices;
    return slots[tensor * kMatrices + (operand == Operand::A ? 0 : 1 + matrix)];
  }

  /// For the iterator of A or B.
  KUKRI_DEVICE IteratorContext context(Operand operand, const ProblemShape& problem, int rank, int thread = 0) const {
    constexpr int kEdges = kOrder.end > kOrder.edges ? kOrder.edges / kOrder.matrices : 0;
    return {slot(operand), problem, rank, &slot(operand, 0, kEdges).map, thread, &given_fit};
  }
};

}  // namespace kukri
