/// @file
/// Makes what a stage holds past the end of a work item's K count for nothing.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/arch/tma.h>
#include <kukri/core/blueprint.h>
#include <kukri/core/convert.h>
#include <kukri/core/slot.h>

namespace kukri::detail {

/// Copies leave zeros past the end of K, with two exceptions. TMA runs on into the next group along K. And the padding
/// of packed integers is zero bits, which a zero point and a scale can turn into an infinity.
template <class Traits>
class StageTail {
  static constexpr int kDepth = Traits::kBlueprint.config.tile.k;
  static constexpr int kThreads = 32 * Traits::kBlueprint.team_warps;
  static constexpr WeightFormat kFormat = Traits::kBlueprint.signature.b_form.weights;
  static constexpr bool kSpecialized = Traits::kBlueprint.specialized();
  static constexpr bool kHasNextGroup = kSpecialized && Traits::kBlueprint.signature.grouping() == Grouping::AlongK;
  static constexpr bool kHasPadding = kFormat.type != WeightType::None && !WeightRecord(kFormat).floating;

 public:
  KUKRI_DEVICE explicit StageTail(const Work& work) : depth_(work.k_end - work.k_begin - (work.k_steps - 1) * kDepth) {}

  /// Every thread of the team calls it for the item's last stage, once that is full.
  KUKRI_DEVICE void clear(SharedAddress stage, const TeamMember& member) const {
    if constexpr (kHasNextGroup || kHasPadding) {
      if (depth_ == kDepth) return;
      const int thread = 32 * member.warp + member.lane;
      if constexpr (kHasPadding) {
        cancel_padding(stage, thread);
      } else {
        // Both operands, since zero times an infinity is no zero.
        zero_lines<Operand::A>(stage, thread);
        zero_lines<Operand::B>(stage, thread);
      }
      if constexpr (kSpecialized) arch::fence_async_proxy();
      arch::sync_threads(1 + member.team, kThreads);
    }
  }

 private:
  template <Operand kOperand>
  KUKRI_DEVICE void zero_lines(SharedAddress stage, int thread) const {
    constexpr OperandTile tile = Traits::kBlueprint.tile(kOperand);
    KUKRI_UNROLL_BY(1)
    for (int byte = depth_ * tile.layout.panel_bytes + 16 * thread; byte < tile.layout.panel_stride();
         byte += 16 * kThreads) {
      KUKRI_UNROLL
      for (int panel = 0; panel < tile.layout.panels(); ++panel)
        arch::store_shared(stage + tile.stage_offset + panel * tile.layout.panel_stride() + byte, Vector<u32, 4>{});
    }
  }

  /// Gives the values past the end their column's zero point.
  KUKRI_DEVICE void cancel_padding(SharedAddress stage, int thread) const {
    using Element = ElementOf<Traits::kBlueprint.signature.b.element>;
    constexpr OperandTile tile = Traits::kBlueprint.b;
    constexpr WeightRecord record(kFormat);
    constexpr int kWords = WeightRecord::kValueBytes / 4;
    constexpr u32 kMost = (1 << record.bits) - 1;
    const int inside = depth_ % record.depth;
    KUKRI_UNROLL_BY(1)
    for (int i = thread; inside > 0 && i < tile.layout.lines * kWords; i += kThreads) {
      const SharedAddress start =
          stage + tile.stage_offset + tile.plain_offset(i / kWords, depth_ / record.depth * record.words());
      const int byte = i % kWords * 4;
      if (record.place(byte, 32 / record.bits - 1).m < inside) continue;
      u32 word = arch::load_shared<u32>(start + byte);
      KUKRI_UNROLL
      for (int value = 0; value < 32 / record.bits; ++value) {
        const Coord at = record.place(byte, value);
        u32 zero = record.offset;
        if constexpr (kFormat.zero_points)
          zero = smaller<u32>(kMost, convert<u8>(arch::load_shared<Element>(start + record.zero_point_offset(at))));
        if (at.m >= inside) word = (word & ~(kMost << record.bits * value)) | zero << record.bits * value;
      }
      arch::store_shared(start + byte, word);
    }
  }

  int depth_;  ///< What the last stage holds of the item.
};

}  // namespace kukri::detail
