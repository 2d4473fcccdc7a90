/// @file
/// Brings the block scales of `Scaled` operands into a pipeline stage.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/core/blueprint.h>
#include <kukri/threadblock/operands.h>

namespace kukri::detail {

/// One thread's part in copying the scales of one matrix. They are few, so they go one by one, which suits any layout
/// and alignment. Past the edge of the matrix, the last scale stands in; past the range of K, zeros do.
template <class Traits, Operand kOperand, int kThreads>
class ScaleTileCopy {
  static constexpr ScaleTile kTile = Traits::kBlueprint.scales[static_cast<int>(kOperand)];
  static constexpr int kPasses = ceil_div(kTile.count, kThreads);

 public:
  KUKRI_DEVICE ScaleTileCopy(const Operands<Traits>& operands, const Work& work, int columns, int thread)
      : slot_(operands.scales(kOperand)), thread_(thread) {
    constexpr ScaleTile tile = kTile;
    constexpr u32 kBlock = Traits::kBlueprint.signature.scale_block(kOperand);
    if (work.k_begin == work.k_end) return;
    const char* const line = slot_.matrix(work.batch) + work.k_begin / u32{kScaleDepth} * slot_.scale_stride;
    const int first = kOperand == Operand::A ? work.row : work.column;
    const int last = (kOperand == Operand::A ? work.row_end : columns) - 1;
    KUKRI_UNROLL
    for (int i = 0; i < kPasses; ++i)
      sources_[i] = line + smaller(first + (thread + i * kThreads) * tile.run, last) / kBlock * slot_.line_stride;
  }

  KUKRI_DEVICE void start(SharedAddress stage, bool inside, bool ends_block) {
    constexpr ScaleTile tile = kTile;
    KUKRI_UNROLL
    for (int i = 0; i < kPasses; ++i) {
      const int index = thread_ + i * kThreads;
      if (index < tile.count) arch::copy_async_word(stage + tile.stage_offset + 4 * index, sources_[i], inside);
      if (inside && ends_block) sources_[i] += slot_.scale_stride;
    }
  }

 private:
  const Slot& slot_;
  int thread_;
  Array<const char*, kPasses> sources_{};
};

/// Copies the scales of a work item, step by step. Each of `kThreads` threads makes one.
template <class Traits, int kThreads, bool kScaled = Traits::kBlueprint.signature.scaled()>
class ScaleCopy {
 public:
  KUKRI_DEVICE ScaleCopy(const Operands<Traits>& operands, const Work& work, int columns, int thread)
      : a_(operands, work, columns, thread),
        b_(operands, work, columns, thread),
        up_(operands, work, columns, thread),
        k_(work.k_begin),
        k_end_(work.k_end) {}

  /// Starts copying the scales of the next step.
  KUKRI_DEVICE void start(SharedAddress stage) {
    constexpr int kDepth = Traits::kBlueprint.config.tile.k;
    const bool inside = k_ < k_end_;
    k_ += kDepth;
    const bool ends_block = kDepth == kScaleDepth || k_ % kScaleDepth == 0;
    a_.start(stage, inside, ends_block);
    b_.start(stage, inside, ends_block);
    if constexpr (Operands<Traits>::kGated) up_.start(stage, inside, ends_block);
  }

 private:
  ScaleTileCopy<Traits, Operand::A, kThreads> a_;
  ScaleTileCopy<Traits, Operand::B, kThreads> b_;
  ScaleTileCopy<Traits, Operands<Traits>::kGated ? Operand::Up : Operand::B, kThreads> up_;
  u32 k_;
  u32 k_end_;
};

template <class Traits, int kThreads>
class ScaleCopy<Traits, kThreads, false> {
 public:
  KUKRI_DEVICE ScaleCopy(const Operands<Traits>& /*operands*/, const Work& /*work*/, int /*columns*/, int /*thread*/) {}
  KUKRI_DEVICE void start(SharedAddress /*stage*/) const {}
};

}  // namespace kukri::detail
