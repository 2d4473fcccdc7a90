/// @file
/// Makes what a stage holds past the end of a work item's K count for nothing.
#pragma once

#include <kukri/operand/parts.h>

namespace kukri::detail {

/// Most copies leave zeros there. An operand whose copies do not mends its tile, and must even if the other's is all
/// zeros, since zero times an infinity is no zero.
template <class Traits>
class StageTail {
  static constexpr int kDepth = Traits::kBlueprint.config.tile.k;
  using A = PartsOf<Traits, Operand::A>;
  using B = PartsOf<Traits, Operand::B>;

 public:
  KUKRI_DEVICE explicit StageTail(const Work& work)
      : depth_(work.k_end - work.k_begin - (work.k_steps - 1) * kDepth), width_(needed_width<Traits>(work.extent)) {}

  /// Every thread of the team calls it for the item's last stage, once that is full.
  KUKRI_DEVICE void mend(SharedAddress stage, const TeamMember& member) const {
    if constexpr (A::kMendsTail || B::kMendsTail) {
      constexpr int kThreads = 32 * Traits::kBlueprint.team_warps;
      if (depth_ == kDepth) return;
      if constexpr (A::kMendsTail) A::mend_tail(stage, depth_, width_, 32 * member.warp + member.lane);
      if constexpr (B::kMendsTail) B::mend_tail(stage, depth_, width_, 32 * member.warp + member.lane);
      if constexpr (Traits::kBlueprint.specialized()) arch::fence_async_proxy();
      arch::sync_threads(1 + member.team, kThreads);
    }
  }

 private:
  int depth_;  ///< What the last stage holds of the item.
  int width_;
};

}  // namespace kukri::detail
