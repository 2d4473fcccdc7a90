/// @file
/// The tile iterator for Hopper's tensor memory accelerator.
#pragma once

#include <kukri/arch/barrier.h>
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
  static constexpr int kExtent = kTile.extent() / kTile.matrices;
  static constexpr bool kTrimmed = kTile.trimmed;
  static constexpr int kBoxLines = kTile.box_lines();
  static constexpr int kLineBytes = kTile.layout.bytes() / kTile.layout.lines;
  static constexpr int kClusterM = Traits::kBlueprint.config.cluster.m;
  static constexpr int kClusterN = Traits::kBlueprint.config.cluster.n;

  /// Beside the largest tiles, the producer has no registers to spare for a cache hint, which they gain little from.
  static constexpr bool kHints = !Traits::kBlueprint.lean_producer;

 public:
  /// @cond
  using Params = NoParams;
  using KernelTraits = Traits;
  static constexpr bool suits(Operand operand) { return operand == kOperand && detail::reads_all_of<Traits>(operand); }
  /// @endcond

  KUKRI_DEVICE explicit TmaIterator(const IteratorContext& context, NoParams /*params*/ = {})
      : slot_(context.slot), edge_(context.edge), problem_(context.problem) {
    constexpr OperandTile tile = kTile;
    const int share = kIsA ? context.rank / kClusterM % kClusterN : context.rank % kClusterM;
    first_line_ = share * tile.lines_per_sharer();
    KUKRI_UNROLL
    for (int i = 0; i < tile.sharers; ++i) ranks_ |= 1 << (context.rank + (i - share) * (kIsA ? kClusterM : 1));
  }

  KUKRI_DEVICE void seek(const Work& work) {
    index_ = kIsA ? work.row : work.column;
    if constexpr (kTrimmed) {
      const int short_boxes = detail::smaller(kExtent, detail::larger(0, index_ - last_box() + kExtent)) / kBoxLines;
      unloaded_bytes_ = short_boxes * (last_box() - extent() + kBoxLines) * kLineBytes;
    } else if ((kIsA ? kClusterM : kClusterN) > 1 && index_ >= extent()) {
      index_ -= kExtent;  // A block that has no outputs loads its neighbour's tile.
    }
    // A box before the start of the map is all zeros.
    k_ = work.k_begin == work.k_end ? -kDepth : work.k_begin;
    batch_ = slot_.map_batch(work.batch);
  }

  KUKRI_DEVICE void load(SharedAddress stage, SharedAddress barrier) {
    constexpr OperandTile tile = kTile;
    constexpr int kPanels = tile.part_length() / tile.layout.panel_length();
    KUKRI_UNROLL
    for (int i = 0; i < tile.lines_per_sharer() / tile.box_lines() * kPanels; ++i) {
      const int down = first_line_ + i / kPanels * tile.box_lines();
      const int along = i % kPanels * tile.layout.panel_length();
      const Coord at = tile.place(kMatrix, down, along);
      const SharedAddress box = stage + tile.stage_offset + tile.layout.plain_offset(at.m, at.n);
      const int line = tile.k_major ? box_index(down) : k_ + down;
      const int position = (tile.k_major ? k_ + along : box_index(along)) * tile.layout.map_words();
      const TensorMap& map = unloaded_bytes_ > 0 && line == last_box() ? *edge_ : slot_.map;
      if constexpr (tile.sharers > 1) {
        arch::tma_multicast(box, map, position, line, batch_, barrier, ranks_);
      } else {
        arch::tma_load(box, map, position, line, batch_, barrier, kHints && slot_.streams);
      }
    }
    if (unloaded_bytes_ > 0) arch::barrier_waive_bytes(barrier, unloaded_bytes_);
    k_ += kDepth;
  }

 private:
  KUKRI_DEVICE int extent() const { return kIsA ? problem_.m : problem_.n; }

  /// The first line of a trimmed matrix's last box.
  KUKRI_DEVICE int last_box() const { return static_cast<u32>(extent() - 1) / kBoxLines * kBoxLines; }

  /// A box outside the matrix repeats one inside. It cannot be left out: a block that did not wait for some load of
  /// each peer might release that peer's stage twice in one phase.
  KUKRI_DEVICE int box_index(int offset) const {
    constexpr OperandTile tile = kTile;
    if constexpr (kTrimmed) return index_ + detail::smaller(offset, last_box() - index_);
    return index_ + (detail::avoids_zeros(tile) && offset >= extent() - index_ ? 0 : offset);
  }

  const Slot& slot_;
  const TensorMap* edge_;
  ProblemShape problem_;
  int first_line_;
  u16 ranks_ = 0;
  int index_ = 0;
  int unloaded_bytes_ = 0;  ///< Of each stage's tile.
  int k_ = 0;
  int batch_ = 0;
};

}  // namespace kukri
