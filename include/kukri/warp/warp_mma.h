/// @file
/// What a mainloop asks of a warp-level matrix multiplication.
#pragma once

#include <kukri/core/fragment_layout.h>
#include <kukri/core/tile_layout.h>

namespace kukri {

/// Multiplies the operand tiles of pipeline stages into the accumulators of one team, which it leaves in the
/// blueprint's `FragmentLayout`. Every thread of the team makes one and calls each member.
///
/// - `step(accumulators, stage, first)` multiplies one stage. With `first` it overwrites the accumulators. When it
///   returns, only the latest `kStagesInFlight` stages (0 or 1) are still being read.
/// - `finish(accumulators)` follows the last step of a tile. When it returns, the sums are complete.
template <class T>
concept WarpMma = requires(T mma, TeamMember member, typename T::Accumulators accumulators, SharedAddress stage) {
  T(member);
  int{T::kStagesInFlight};
  mma.step(accumulators, stage, true);
  mma.finish(accumulators);
};

}  // namespace kukri
