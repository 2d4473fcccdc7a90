/// @file
/// Brings the block scales of `Scaled` operands into a pipeline stage.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/core/blueprint.h>
#include <kukri/threadblock/operands.h>

namespace kukri::detail {

/// Past the edge of the matrix, the last scale stands in; past the range of K, zeros do.
template <class Traits, Operand kOperand, int kThreads>
KUKRI_DEVICE void copy_scale_tile(const Slot& slot, const Work& work, int columns, int k, SharedAddress stage,
                                  int thread) {
  constexpr ScaleTile tile = Traits::kBlueprint.scales[static_cast<int>(kOperand)];
  constexpr u32 kBlock = Traits::kBlueprint.signature.scale_block(kOperand);
  const bool inside = k < work.k_end;
  const char* const line = inside ? slot.matrix(work.batch) + k / u32{kScaleDepth} * slot.scale_stride : nullptr;
  const int first = kOperand == Operand::A ? work.row : work.column;
  const int last = (kOperand == Operand::A ? work.row_end : columns) - 1;
  KUKRI_UNROLL_BY(1)
  for (int i = thread; i < tile.count; i += kThreads) {
    arch::copy_async_word(stage + tile.stage_offset + 4 * i,
                          line + smaller(first + i * tile.run, last) / kBlock * slot.line_stride, inside);
  }
}

/// Starts copying the scales of one step. Each of `kThreads` threads calls it. The scales are few, so they go one by
/// one, which suits any layout and alignment.
template <class Traits, int kThreads>
KUKRI_DEVICE void copy_scales(const Operands<Traits>& operands, const Work& work, int columns, int step,
                              SharedAddress stage, int thread) {
  constexpr int kDepth = Traits::kBlueprint.config.tile.k;
  const int k = work.k_begin + step * kDepth;
  copy_scale_tile<Traits, Operand::A, kThreads>(operands.scales(Operand::A), work, columns, k, stage, thread);
  copy_scale_tile<Traits, Operand::B, kThreads>(operands.scales(Operand::B), work, columns, k, stage, thread);
  if constexpr (Operands<Traits>::kGated)
    copy_scale_tile<Traits, Operand::Up, kThreads>(operands.scales(Operand::Up), work, columns, k, stage, thread);
}

}  // namespace kukri::detail
