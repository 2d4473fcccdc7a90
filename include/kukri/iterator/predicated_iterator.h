/// @file
/// The tile iterators in which every thread copies its own pieces of a tile, clipped to the matrix.
#pragma once

#include <kukri/arch/thread.h>
#include <kukri/iterator/tile_iterator.h>
#include <kukri/iterator/unaligned_load.h>

namespace kukri {
namespace detail {

/// Deals the 16-byte pieces of a tile out to the copying threads, in the order of memory. `Place` has the members
/// of a `Slot` that say where a matrix is.
template <class Traits, Operand kOperand, int kMatrix, class Place = const Slot&>
class PieceWalk {
  static constexpr OperandTile kTile = Traits::kBlueprint.tile(kOperand);
  static constexpr int kThreads = Traits::kBlueprint.copy_threads;
  static constexpr int kBytes = kTile.layout.element_bytes;
  static constexpr int kPieceLength = 16 / kBytes;
  static constexpr int kPerLine = kTile.part_length() / kPieceLength;
  static constexpr int kInTile = kTile.part_lines() * kPerLine;

 public:
  using Params = NoParams;
  using KernelTraits = Traits;
  static constexpr int kPieces = ceil_div(kInTile, kThreads);

  KUKRI_DEVICE explicit PieceWalk(const IteratorContext& context, NoParams /*params*/ = {})
      : slot_(context.slot), columns_(context.problem.n), thread_(context.thread) {}

  KUKRI_DEVICE void seek(const Work& work) {
    constexpr bool kKMajor = kTile.k_major;
    const int index = kOperand == Operand::A ? work.row : work.column;
    matrix_ = slot_.matrix(work.batch);
    tile_ =
        matrix_ + (kKMajor ? index : work.k_begin) * slot_.line_stride + s64{kKMajor ? work.k_begin : index} * kBytes;
    extent_left_ = (kOperand == Operand::A ? work.row_end : columns_) - index;
    depth_left_ = work.k_end - work.k_begin;
  }

 protected:
  /// Calls `visit(i, source, bytes, offset)` for those of the thread's pieces that make up one part of the tile.
  /// Of a piece's 16 bytes, `bytes` are in the matrix. `offset` is its place in a stage.
  template <class Visit>
  KUKRI_DEVICE void for_each_piece(int part, int parts, Visit visit) const {
    constexpr OperandTile tile = kTile;
    // If a pass of the block covers whole lines, a thread keeps its position, and the compiler can see that.
    constexpr int kLinesPerPass = kThreads % kPerLine == 0 ? kThreads / kPerLine : 0;
    const u32 thread = thread_;
    KUKRI_UNROLL
    for (int i = 0; i < kPieces; ++i) {
      if (i * parts / kPieces != part) continue;
      if ((i + 1) * kThreads > kInTile && thread + i * kThreads >= kInTile) continue;
      const u32 number = kLinesPerPass != 0 ? thread : thread + i * kThreads;
      const int base_line = static_cast<int>(number / kPerLine);
      const int down = i * kLinesPerPass;
      const int position = static_cast<int>(number % kPerLine * kPieceLength);
      const int length = smaller(kPieceLength, larger(0, (tile.k_major ? depth_left_ : extent_left_) - position));
      const bool inside = base_line + down < (tile.k_major ? extent_left_ : depth_left_);
      const int whole_eights = tile.run > 0 ? 0 : down / 8 * 8;
      const Coord at = tile.place(kMatrix, base_line + (down - whole_eights), position);
      visit(i, tile_ + base_line * slot_.line_stride + position * kBytes + down * slot_.line_stride,
            inside ? length * kBytes : 0,
            tile.stage_offset + tile.layout.offset(at.m, at.n) + whole_eights * tile.layout.panel_bytes);
    }
  }

  KUKRI_DEVICE void advance() {
    constexpr OperandTile tile = kTile;
    tile_ += tile.depth() * (tile.k_major ? kBytes : slot_.line_stride);
    depth_left_ -= tile.depth();
  }

  KUKRI_DEVICE const char* matrix() const { return matrix_; }
  KUKRI_DEVICE s64 matrix_bytes() const { return slot_.matrix_bytes; }

  /// Whether the tile's lines may end within a piece.
  KUKRI_DEVICE bool has_short_pieces() const {
    constexpr OperandTile tile = kTile;
    const int left = tile.k_major ? depth_left_ : extent_left_;
    return left < tile.part_length() && left % kPieceLength != 0;
  }

  Place slot_;
  int columns_;

 private:
  int thread_;
  const char* matrix_ = nullptr;
  const char* tile_ = nullptr;
  int extent_left_ = 0;
  int depth_left_ = 0;
};

}  // namespace detail

/// A `BlockTileIterator` that copies with `cp.async`. Lines must start on multiples of 16 bytes, and either end on
/// one or be padded to it with zeros: copies of a variable size cost a twentieth of the kernel's speed.
template <class Traits, Operand kOperand, int kMatrix = 0>
class AsyncIterator : public detail::PieceWalk<Traits, kOperand, kMatrix> {
 public:
  using detail::PieceWalk<Traits, kOperand, kMatrix>::PieceWalk;

  /// @private
  static constexpr bool suits(Operand operand) {
    return operand == kOperand && detail::reads_all_of<Traits>(operand) &&
           Traits::kBlueprint.config.copy == Copy::Async;
  }

  KUKRI_DEVICE void start(SharedAddress stage, int part, int parts) const {
    this->for_each_piece(part, parts, [&](int /*i*/, const char* source, int bytes, u32 offset) {
      arch::copy_async(stage + offset, source, bytes > 0);
    });
  }

  KUKRI_DEVICE void finish(SharedAddress /*stage*/) { this->advance(); }
};

/// A `BlockTileIterator` that holds a tile in registers while the one before is multiplied. It reads at any alignment.
template <class Traits, Operand kOperand, int kMatrix = 0>
class RegisterIterator : public detail::PieceWalk<Traits, kOperand, kMatrix> {
  using Walk = detail::PieceWalk<Traits, kOperand, kMatrix>;

  /// Single bytes would take too many registers.
  static constexpr int kBytes = Traits::kBlueprint.tile(kOperand).layout.element_bytes;
  using Load = detail::Select<kBytes == 1, detail::UnalignedLoad<kBytes>, detail::ElementLoad<kBytes>>;

 public:
  using Walk::Walk;

  /// @private
  static constexpr bool suits(Operand operand) { return operand == kOperand && detail::reads_all_of<Traits>(operand); }

  /// All loads start with the first part, which gives them the longest time.
  KUKRI_DEVICE void start(SharedAddress /*stage*/, int part, int /*parts*/) {
    this->for_each_piece(part, 1, [&](int i, const char* source, int bytes, u32 /*offset*/) {
      loads_[i] = {};
      loads_[i].start(source, bytes, this->matrix(), this->matrix_bytes());
    });
  }

  KUKRI_DEVICE void finish(SharedAddress stage) {
    this->for_each_piece(0, 1, [&](int i, const char* source, int bytes, u32 offset) {
      arch::store_shared(stage + offset, loads_[i].get(source, bytes));
    });
    this->advance();
  }

 private:
  Array<Load, Walk::kPieces> loads_{};
};

}  // namespace kukri
