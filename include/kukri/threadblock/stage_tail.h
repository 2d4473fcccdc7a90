/// @file
/// Makes the terms in a stage that are not a work item's count for nothing.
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
  KUKRI_DEVICE StageTail(const Operands<Traits>& operands, const Work& work)
      : depth_(work.k_end - work.k_begin - (work.k_steps - 1) * kDepth),
        width_(needed_width<Traits>(work.extent)),
        head_(work.k_first - work.k_begin),
        fit_(operands.fit()),
        a_(operands, work),
        b_(operands, work) {}

  KUKRI_DEVICE bool needs_mending() const { return (A::kMendsTail || B::kMendsTail) && depth_ != kDepth; }

  /// Every thread of the team calls it for the item's last stage, once that is full.
  KUKRI_DEVICE void mend(SharedAddress stage, const TeamMember& member) const {
    if constexpr (A::kMendsTail || B::kMendsTail) {
      if (!needs_mending()) return;
      if constexpr (A::kMendsTail) A::mend_tail(stage, depth_, width_, 32 * member.warp + member.lane);
      if constexpr (B::kMendsTail) B::mend_tail(stage, depth_, width_, 32 * member.warp + member.lane);
      publish(member);
    }
  }

  /// Lets each operand mend its tile, and clears in both the terms that an operand skips or that belong to another
  /// problem. Every thread of the team calls it for each stage, once that is full.
  KUKRI_DEVICE void screen(SharedAddress stage, [[maybe_unused]] bool first, [[maybe_unused]] bool last,
                           const TeamMember& member) {
    const bool mends_a = a_.mend(stage, 32 * member.warp + member.lane);
    const bool mends_b = b_.mend(stage, 32 * member.warp + member.lane);
    if (mends_a || mends_b) publish(member);
    if constexpr (A::kSkipsTerms || B::kSkipsTerms || kOverlaps) {
      const int begin = kOverlaps && first ? head_ : 0;
      const int end = kOverlaps && last ? depth_ : kDepth;
      const auto skips = [&](int word) { return A::skips(stage, word) | B::skips(stage, word); };
      u32 any = 0;
      KUKRI_UNROLL
      for (int word = 0; 32 * word < kDepth; ++word) any |= skips(word);
      if (any == 0 && begin <= 0 && end == kDepth) return;
      const auto is_out = [&](int k) { return k < begin || k >= end || (skips(k / 32) >> k % 32 & 1) != 0; };
      clear<Operand::A>(stage, member, is_out);
      if constexpr (!kEncoded) clear<Operand::B>(stage, member, is_out);
      publish(member);
    }
  }

 private:
  static constexpr int kThreads = 32 * Traits::kBlueprint.team_warps;
  static constexpr bool kEncoded = Traits::kBlueprint.signature.b_needs.encoded();
  static constexpr bool kOverlaps = Traits::kBlueprint.signature.steps_overlap();

  KUKRI_DEVICE static void publish(const TeamMember& member) {
    if constexpr (Traits::kBlueprint.specialized()) arch::fence_async_proxy();
    arch::sync_threads(1 + member.team, kThreads);
  }

  /// The threads take the tile 16 bytes at a time.
  template <Operand kOperand, class IsOut>
  KUKRI_DEVICE void clear(SharedAddress stage, const TeamMember& member, IsOut is_out) const {
    constexpr OperandTile kTile = Traits::kBlueprint.tile(kOperand);
    constexpr int kBytes = kTile.layout.element_bytes;
    constexpr u32 kPerLine = kTile.layout.length * kBytes / 16;
    const OperandTile tile = fitted_tile<Traits, kOperand>(fit_);
    KUKRI_UNROLL_BY(1)
    for (u32 i = 32 * member.warp + member.lane; i < tile.layout.lines * kPerLine; i += kThreads) {
      const auto line = static_cast<int>(i / kPerLine);
      const auto position = static_cast<int>(i % kPerLine * 16 / kBytes);
      const SharedAddress address = stage + tile.stage_offset + tile.layout.offset(line, position);
      if (!kTile.k_major) {
        if (position < tile.layout.length && is_out(line)) arch::store_shared(address, Vector<u32, 4>{});
        continue;
      }
      auto words = arch::load_shared<Vector<u32, 4>>(address);
      KUKRI_UNROLL
      for (int byte = 0; byte < 16; byte += smaller(kBytes, 4)) {
        if (is_out(position + byte / kBytes))
          words[byte / 4] &= ~(~0U >> 8 * (4 - smaller(kBytes, 4)) << 8 * (byte % 4));
      }
      arch::store_shared(address, words);
    }
  }

  int depth_;  ///< What the last stage holds of the item.
  int width_;
  int head_;  ///< What the first holds of the problem before, if that is positive.
  Fit fit_;
  typename A::Mender a_;
  typename B::Mender b_;
};

}  // namespace kukri::detail
