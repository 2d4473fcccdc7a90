/// @file
/// The tile iterator for Hopper's tensor memory accelerator.
#pragma once

#include <kukri/arch/tma.h>
#include <kukri/core/blueprint.h>
#include <kukri/iterator/tile_iterator.h>

namespace kukri {

/// A `TileIterator` that loads one box per panel. Blocks of a cluster that need the same tile each load a share of
/// its lines and multicast it to all of them.
template <class Traits, Operand kOperand>
class TmaIterator {
  static constexpr bool kIsA = kOperand == Operand::A;
  static constexpr OperandTile kTile = kIsA ? Traits::kBlueprint.a : Traits::kBlueprint.b;
  static constexpr int kDepth = kTile.depth();
  static constexpr int kClusterM = Traits::kBlueprint.config.cluster.m;

 public:
  using Params = NoParams;

  KUKRI_DEVICE TmaIterator(const IteratorContext& context, const Params& /*params*/) : slot_(context.slot) {
    constexpr OperandTile tile = kTile;
    const Coord block{context.rank % kClusterM, context.rank / kClusterM};
    first_line_ = tile.sharers == 1 ? 0 : (kIsA ? block.n : block.m) * tile.lines_per_sharer();
    KUKRI_UNROLL
    for (int i = 0; i < tile.sharers; ++i) ranks_ |= 1 << (kIsA ? block.m + i * kClusterM : i + block.n * kClusterM);
    arch::prefetch_tensor_map(slot_.map);
  }

  KUKRI_DEVICE void seek(const Work& work) {
    index_ = kIsA ? work.row : work.column;
    // A box before the start of the matrix is all zeros.
    k_ = work.k_begin < work.k_end ? work.k_begin : -kDepth;
    batch_ = slot_.map_batch(work.batch);
  }

  KUKRI_DEVICE void load(SharedAddress stage, SharedAddress barrier) {
    constexpr OperandTile tile = kTile;
    const int line = (tile.k_major ? index_ : k_) + first_line_;
    const int position = tile.k_major ? k_ : index_;
    KUKRI_UNROLL
    for (int along = 0; along < tile.layout.length; along += tile.layout.panel_length()) {
      const SharedAddress box = stage + tile.stage_offset + tile.layout.plain_offset(first_line_, along);
      if constexpr (tile.sharers > 1) {
        arch::tma_multicast(box, slot_.map, position + along, line, batch_, barrier, ranks_);
      } else {
        arch::tma_load(box, slot_.map, position + along, line, batch_, barrier);
      }
    }
    k_ += kDepth;
  }

 private:
  const Slot& slot_;
  int first_line_;
  u16 ranks_ = 0;
  int index_ = 0;
  int k_ = 0;
  int batch_ = 0;
};

}  // namespace kukri
