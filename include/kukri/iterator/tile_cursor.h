/// @file
/// What the iterators share that find each line of a tile for themselves.
#pragma once

#include <kukri/arch/thread.h>
#include <kukri/core/index_list.h>
#include <kukri/threadblock/operands.h>

namespace kukri::detail {

/// The place in an operand of a tile that threads copy in *pieces* of 16 bytes. Lines and positions count from the
/// tile.
template <class Traits, Operand kOperand>
class TileCursor {
 public:
  using KernelTraits = Traits;
  static constexpr bool suits(Operand operand) { return operand == kOperand; }

  KUKRI_DEVICE explicit TileCursor(const IteratorContext& context)
      : slot_(context.slot), thread_(context.thread), width_(known_fit<Traits>(*context.fit).width) {}

  KUKRI_DEVICE void seek(const Work& work) {
    matrix_ = work.k_begin < work.k_end ? slot_.matrix(work.batch) : nullptr;
    batch_ = work.batch;
    index_ = kOperand == Operand::A ? work.row : work.column;
    extent_ = kOperand == Operand::A ? work.extent.m : work.extent.n;
    k_ = work.k_begin;
    depth_left_ = work.k_end - work.k_begin;
  }

 protected:
  static constexpr OperandTile kTile = Traits::kBlueprint.tile(kOperand);
  static constexpr bool kKMajor = kTile.k_major;
  static constexpr Picked kPicked = Traits::kBlueprint.signature.needs(kOperand).picked;
  static constexpr int kThreads = Traits::kBlueprint.copy_threads;
  static constexpr int kDepth = kTile.depth();
  static constexpr int kLines = kTile.layout.lines;
  static constexpr int kPieceLength = 16 / kTile.layout.element_bytes;
  static constexpr int kPerLine = kTile.layout.length / kPieceLength;

  /// Of a line and a position in a stage.
  KUKRI_DEVICE u32 offset(Coord at) const {
    constexpr OperandTile kMost = kTile;
    OperandTile tile = kMost;
    if constexpr (kKMajor && Traits::kBlueprint.narrows(kOperand)) tile.layout.lines = width_;
    return tile.stage_offset + tile.layout.offset(at.m, at.n);
  }

  KUKRI_DEVICE void advance() {
    k_ += kDepth;
    depth_left_ -= kDepth;
  }

  KUKRI_DEVICE const ThreadCopy& params() const { return slot_.spare<ThreadCopy>(); }
  KUKRI_DEVICE IndexList list() const { return reinterpret_bits<IndexList>(slot_.value); }

  const Slot& slot_;
  int thread_;
  int width_;
  const char* matrix_ = nullptr;
  int batch_ = 0;
  int index_ = 0;
  int extent_ = 0;
  u32 k_ = 0;
  int depth_left_ = 0;
};

}  // namespace kukri::detail
