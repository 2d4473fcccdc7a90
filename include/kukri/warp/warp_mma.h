/// @file
/// What a mainloop asks of a warp-level matrix multiplication.
#pragma once

#include <kukri/core/blueprint.h>
#include <kukri/core/mma_operation.h>

namespace kukri {

/// What a mainloop passes to `step` if it has nothing to do in the meantime.
struct Idle {
  KUKRI_DEVICE void operator()(int /*part*/, int /*parts*/) const {}
};

/// Multiplies the operand tiles of pipeline stages and holds the sums of one output tile. Every thread of a team makes
/// one for each tile and calls each member.
///
/// - `seed(sums)` gives the sums a start other than zero. It is called if the epilogue has a `Seed` port.
/// - `step(stage, first, meanwhile)` multiplies one stage. It calls `meanwhile(part, parts)` for each `part` below some
///   constant `parts`, spread over its work. When it returns, only the latest `kStagesInFlight` stages (0 or 1) are
///   still being read.
/// - `finish()` returns the sums, in the blueprint's `FragmentLayout`.
template <class T>
concept WarpMma = requires(T mma, TeamMember member, SharedAddress stage) {
  T(member);
  int{T::kStagesInFlight};
  mma.step(stage, true, Idle{});
  mma.seed(mma.finish());
};

/// A thread's share of a tile's sums.
template <class Traits>
using Sums = Array<ElementOf<Traits::kBlueprint.arithmetic.sum>, Traits::kBlueprint.accumulators.size()>;

namespace detail {

/// The operands of a kernel in the instruction's order.
template <class Traits>
struct Factors {
  static constexpr Operand kFirst = first_operand(Traits::kBlueprint.config.swap);
  static constexpr Operand kSecond = second_operand(Traits::kBlueprint.config.swap);
  static constexpr OperandTile kFirstTile = Traits::kBlueprint.tile(kFirst);
  static constexpr OperandTile kSecondTile = Traits::kBlueprint.tile(kSecond);
  static constexpr MatrixType kFirstType = Traits::kBlueprint.type(kFirst);
  static constexpr MatrixType kSecondType = Traits::kBlueprint.type(kSecond);
};

}  // namespace detail
}  // namespace kukri
