/// @file
/// The tile iterator for Hopper's tensor memory accelerator.
#pragma once

#include <kukri/arch/barrier.h>
#include <kukri/arch/math.h>
#include <kukri/arch/tma.h>
#include <kukri/iterator/tile_iterator.h>

namespace kukri {

/// A `BulkTileIterator` that loads one box per panel. Blocks of a cluster that need the same tile each load a share of
/// its lines and multicast it to all of them.
///
/// TMA makes up zeros far more slowly than it fetches, and one slow block holds up a whole wave. So boxes stay inside
/// the matrix where they can. It clips only at the matrix's end, and leaves a problem's to the mainloop.
template <class Traits, Operand kOperand, int kMatrix = 0>
class TmaIterator {
  static constexpr bool kIsA = kOperand == Operand::A;
  static constexpr OperandTile kTile = Traits::kBlueprint.tile(kOperand);
  static constexpr int kDepth = kTile.depth();
  static constexpr bool kTrimmed = kTile.trimmed;
  static constexpr bool kElastic = Traits::kBlueprint.elastic();

  /// Whether each tile takes only the boxes that it needs.
  static constexpr bool kRagged =
      Traits::kBlueprint.narrows(kOperand) && kIsA && Traits::kBlueprint.signature.divided() == detail::Axis::M;

  /// Beside the largest tiles, the producer has no registers to spare for a cache hint, which they gain little from.
  static constexpr bool kHints = !Traits::kBlueprint.lean_producer;

  /// With much more for each block, its loads would queue behind them.
  static constexpr int kHeadStartBytes = 128 * 1024 / detail::larger(2, Traits::kBlueprint.config.blocks_per_sm);

 public:
  /// @cond
  using Params = NoParams;
  using KernelTraits = Traits;
  static constexpr bool suits(Operand operand) { return operand == kOperand && detail::reads_all_of<Traits>(operand); }
  /// @endcond

  KUKRI_DEVICE explicit TmaIterator(const IteratorContext& context, NoParams /*params*/ = {})
      : slot_(context.slot),
        edge_(context.edge),
        problem_(context.problem),
        fit_(detail::known_fit<Traits>(*context.fit)) {
    const Coord block = fit_.block(context.rank);
    const int share = kIsA ? block.n : block.m;
    first_line_ = share * box_lines();
    constexpr int kMostSharers = kTile.sharers;
    KUKRI_UNROLL
    for (int i = 0; i < kMostSharers; ++i) {
      if (i < fitted().sharers) ranks_ |= 1 << (context.rank + (i - share) * (kIsA ? fit_.cluster.m : 1));
    }
  }

  KUKRI_DEVICE void seek(const Work& work) {
    const OperandTile tile = fitted();
    const int covered = tile.extent() / tile.matrices;
    const int line_bytes = tile.layout.length * tile.layout.element_bytes;
    index_ = kIsA ? work.row : work.column;
    if constexpr (kTrimmed) {
      const int past = detail::smaller(covered, detail::larger(0, index_ - last_box() + covered));
      const int short_boxes = !kElastic ? past / box_lines() : past == 0 ? 0 : past > box_lines() ? 2 : 1;
      unloaded_bytes_ = short_boxes * (last_box() - extent() + box_lines()) * line_bytes;
    } else if ((kIsA ? fit_.cluster.m : fit_.cluster.n) > 1 && index_ >= extent()) {
      index_ -= covered;  // A block that has no outputs loads its neighbour's tile.
    }
    if constexpr (kRagged) {
      const int round = box_lines() * tile.sharers;  // A power of two.
      lines_ = (detail::larger(1, work.extent.m) + round - 1) & -round;
      unloaded_bytes_ = (covered - lines_) * line_bytes;
    }
    // A box before the start of the map is all zeros.
    k_ = work.k_begin == work.k_end ? -kDepth : work.k_begin;
    batch_ = slot_.map_batch(work.batch);
  }

  KUKRI_DEVICE void load(SharedAddress stage, SharedAddress barrier) {
    constexpr int kBoxes = kElastic ? 1 : kTile.lines_per_sharer() / kTile.box_lines();
    const int round = box_lines() * fitted().sharers;
    if constexpr (kRagged) {
      KUKRI_UNROLL_BY(1)
      for (int down = first_line_; down < lines_; down += round) load_lines(down, stage, barrier);
    } else {
      KUKRI_UNROLL
      for (int i = 0; i < kBoxes; ++i) load_lines(first_line_ + i * round, stage, barrier);
    }
    if (unloaded_bytes_ > 0) arch::barrier_waive_bytes(barrier, unloaded_bytes_);
    k_ += kDepth;
  }

  /// @private
  KUKRI_DEVICE bool multicasts() const { return fitted().sharers > 1; }

  /// Has L2 fetch the first of the next `steps` tiles, a line for each `thread`. Of the blocks that share them, one
  /// does.
  /// @private
  KUKRI_DEVICE void take_head_start([[maybe_unused]] int steps, [[maybe_unused]] int thread) const {
    if constexpr (kTile.k_major) {
      constexpr int kElementBytes = kTile.layout.element_bytes;
      const OperandTile tile = fitted();
      const int ahead = detail::smaller<int>(steps, arch::quotient(kHeadStartBytes, tile.layout.bytes()));
      const int bytes = detail::smaller(ahead * kDepth, problem_.k - k_) * kElementBytes / 16 * 16;
      if (first_line_ > 0 || thread >= detail::smaller(tile.part_lines(), extent() - index_) || k_ < 0 || bytes <= 0)
        return;
      const char* const line = slot_.data + batch_ * slot_.batch_stride + (index_ + thread) * slot_.line_stride;
      arch::prefetch_bytes(line + s64{k_} * kElementBytes, bytes);
    }
  }

 protected:
  /// @cond
  KUKRI_DEVICE OperandTile fitted() const { return detail::fitted_tile<Traits, kOperand>(fit_); }
  KUKRI_DEVICE int extent() const { return kIsA ? problem_.m : problem_.n; }
  KUKRI_DEVICE int box_lines() const { return fit_.box_lines[kIsA ? 0 : 1]; }

  /// The first line of a trimmed matrix's last box.
  KUKRI_DEVICE int last_box() const {
    return kElastic ? fit_.last_boxes[kIsA ? 0 : 1] : static_cast<u32>(extent() - 1) / box_lines() * box_lines();
  }

  /// Loads a box of each panel.
  KUKRI_DEVICE void load_lines(int down, SharedAddress stage, SharedAddress barrier) const {
    constexpr int kMostLength = kTile.part_length();
    const OperandTile tile = fitted();
    KUKRI_UNROLL
    for (int along = 0; along < kMostLength; along += tile.layout.panel_length()) {
      if (along > 0 && along >= tile.part_length()) break;
      const Coord at = tile.place(kMatrix, down, along);
      const SharedAddress box = stage + tile.stage_offset + tile.layout.plain_offset(at.m, at.n);
      const int line = tile.k_major ? box_index(down) : k_ + down;
      const int position = (tile.k_major ? k_ + along : box_index(along)) * tile.layout.map_words();
      const TensorMap& map = kTrimmed && unloaded_bytes_ > 0 && line == last_box() ? *edge_ : slot_.map;
      if (multicasts()) {
        arch::tma_multicast(box, map, position, line, batch_, barrier, ranks_);
      } else {
        arch::tma_load(box, map, position, line, batch_, barrier, kHints && slot_.streams);
      }
    }
  }

  /// A box outside the matrix repeats one inside. It cannot be left out: a block that did not wait for some load of
  /// each peer might release that peer's stage twice in one phase.
  KUKRI_DEVICE int box_index(int offset) const {
    constexpr bool kAvoidsZeros = detail::avoids_zeros(kTile);
    if constexpr (kTrimmed) return index_ + detail::smaller(offset, last_box() - index_);
    return index_ + (kAvoidsZeros && offset >= extent() - index_ ? 0 : offset);
  }

  const Slot& slot_;
  const TensorMap* edge_;
  ProblemShape problem_;
  detail::Fit fit_;
  int first_line_;
  u16 ranks_ = 0;
  int index_ = 0;
  int lines_ = 0;           ///< That a ragged tile takes.
  int unloaded_bytes_ = 0;  ///< Of each stage's tile.
  int k_ = 0;
  int batch_ = 0;
  /// @endcond
};

}  // namespace kukri
