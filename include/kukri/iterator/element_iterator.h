/// @file
/// The iterator that takes each element through a thread's registers, from any place and through any functor.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/core/convert.h>
#include <kukri/iterator/tile_cursor.h>

namespace kukri::detail {

/// A `BlockTileIterator` of a matrix of `Source`s. It stores `Functor` of each, or with a void one the element itself.
/// Aligned lines come 16 bytes at a time, in as large batches as the registers hold.
template <class Traits, Operand kOperand, class Source, class Functor>
class ElementIterator : public TileCursor<Traits, kOperand> {
  using Base = TileCursor<Traits, kOperand>;
  using Base::kKMajor, Base::kPicked, Base::kPieceLength, Base::kLines, Base::kPerLine, Base::kThreads;
  static constexpr int kPieces = ceil_div(kLines * kPerLine, kThreads);
  using Element = ElementOf<Traits::kBlueprint.type(kOperand).element>;
  using Piece = Vector<Element, kPieceLength>;

  /// What a piece is made from.
  static constexpr int kRunLength = smaller<int>(kPieceLength, 16 / sizeof(Source));
  using Run = Vector<u32, larger<int>(1, kRunLength * sizeof(Source) / 4)>;
  using Runs = Array<Run, kPieceLength / kRunLength>;

  static constexpr bool kPicksLines = kPicked == (kKMajor ? Picked::Extent : Picked::Depth);
  static constexpr bool kPicksPositions = kPicked != Picked::None && !kPicksLines;
  static constexpr bool kHasRuns = !kPicksPositions && kRunLength * sizeof(Source) >= 4;
  static constexpr int kRoom = !Traits::kBlueprint.specialized()           ? 16
                               : Traits::kBlueprint.producer_registers > 0 ? Traits::kBlueprint.producer_registers - 48
                                                                           : Traits::kBlueprint.launch_registers - 56;
  static constexpr int kBatch = smaller(kPieces, larger<int>(1, smaller(kRoom, 64) / (sizeof(Runs) / 4 + kPicksLines)));

 public:
  using Base::Base;

  KUKRI_DEVICE void start(SharedAddress /*stage*/, int /*part*/, int /*parts*/) const {}

  KUKRI_DEVICE void finish(SharedAddress stage) {
    const int start = kKMajor ? this->k_ : this->index_;
    const int length = kKMajor ? this->depth_left_ : this->extent_;
    if (kHasRuns && this->params().aligned && this->depth_left_ > 0 &&
        (start | smaller(length, kMostLength)) % kPieceLength == 0) {
      KUKRI_UNROLL_BY(1)
      for (int first = 0; first < kPieces; first += kBatch) copy_runs(stage, first);
    } else {
      KUKRI_UNROLL_BY(1)
      for (int i = 0; i < kPieces; ++i) copy_elements(stage, place(i));
    }
    this->advance();
  }

 private:
  static constexpr int kMostLength = Base::kTile.layout.length;

  /// The line and the position of the thread's piece number `i`. The last may lie past the tile's lines.
  KUKRI_DEVICE Coord place(int i) const {
    // If a pass of the threads covers whole lines, each keeps its position, and the compiler can see that.
    constexpr bool kWhole = kThreads % kPerLine == 0;
    const u32 number = this->thread_ + (kWhole ? 0 : i * kThreads);
    return {static_cast<int>(number / kPerLine) + (kWhole ? i * (kThreads / kPerLine) : 0),
            static_cast<int>(number % kPerLine * kPieceLength)};
  }

  /// Whether a piece is in the tile, and has a row of A or a column of B that is needed.
  KUKRI_DEVICE bool is_needed(Coord at) const {
    return kKMajor ? at.m < this->extent_ : at.m < kLines && at.n < this->extent_;
  }

  /// For a place in the tile.
  KUKRI_DEVICE OperandIndex index_of(int line, int position) const {
    return {this->index_ + (kKMajor ? line : position), static_cast<int>(this->k_ + (kKMajor ? position : line)),
            this->batch_};
  }

  /// The line in memory of a needed piece, or -1 if it is skipped or past the end of K.
  KUKRI_DEVICE int line_of(Coord at) const {
    if (!is_needed(at) || (kKMajor ? at.n : at.m) >= this->depth_left_) return -1;
    const int line = (kKMajor ? this->index_ : this->k_) + at.m;
    return kPicksLines ? this->list().at(line, this->params().picked_among) : line;
  }

  KUKRI_DEVICE const char* address(int line, int position) const {
    return this->matrix_ + line * this->slot_.line_stride + position * s64{sizeof(Source)};
  }

  KUKRI_DEVICE auto apply(Source element, [[maybe_unused]] const OperandIndex& at) const {
    if constexpr (kSame<Functor, void>) {
      return element;
    } else if constexpr (const auto& functor = reinterpret_cast<const Functor&>(this->params().state);
                         requires { functor(widen(element), at); }) {
      return functor(widen(element), at);
    } else {
      return functor(widen(element));
    }
  }

  template <class Values>
  KUKRI_DEVICE static Piece piece_of(const Values& values) {
    constexpr int kAtOnce = sizeof(Element) <= 2 ? 2 : 1;
    Array<Vector<Element, kAtOnce>, kPieceLength / kAtOnce> runs;
    KUKRI_UNROLL
    for (int j = 0; j < kPieceLength; j += kAtOnce) runs[j / kAtOnce] = convert_run<Element, kAtOnce>(&values[j]);
    auto piece = reinterpret_bits<Piece>(runs);
    // The kernel counts on TMA for that.
    if constexpr (Traits::kBlueprint.arithmetic.rounds_to_tf32 && Traits::kBlueprint.specialized()) {
      KUKRI_UNROLL
      for (f32& value : piece.values) value = round_to_tf32(value);
    }
    return piece;
  }

  KUKRI_DEVICE void copy_runs(SharedAddress stage, int first) const {
    if constexpr (kHasRuns) {
      const int start = kKMajor ? this->k_ : this->index_;
      Array<int, kBatch> lines;
      Array<Runs, kBatch> loaded{};
      KUKRI_UNROLL
      for (int i = 0; i < kBatch; ++i) lines[i] = line_of(place(first + i));
      KUKRI_UNROLL
      for (int i = 0; i < kBatch * kPieceLength / kRunLength; ++i) {
        const int piece = i * kRunLength / kPieceLength;
        const int position = start + place(first + piece).n + i * kRunLength % kPieceLength;
        if (lines[piece] >= 0)
          loaded[piece][i % (kPieceLength / kRunLength)] = arch::load_global<Run>(address(lines[piece], position));
      }
      KUKRI_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        const Coord at = place(first + i);
        Piece piece{};
        if (lines[i] >= 0) {
          const auto elements = reinterpret_bits<Array<Source, kPieceLength>>(loaded[i]);
          Array<decltype(apply(elements[0], {})), kPieceLength> values;
          KUKRI_UNROLL
          for (int j = 0; j < kPieceLength; ++j) values[j] = apply(elements[j], index_of(at.m, at.n + j));
          piece = piece_of(values);
        }
        if (is_needed(at)) arch::store_shared(stage + this->offset(at), piece);
      }
    }
  }

  KUKRI_DEVICE void copy_elements(SharedAddress stage, Coord at) const {
    if (!is_needed(at)) return;
    const int line = line_of(at);
    const int start = (kKMajor ? this->k_ : this->index_) + at.n;
    const int count = line < 0 ? 0 : (kKMajor ? this->depth_left_ : this->extent_) - at.n;
    Array<decltype(apply(Source{}, {})), kPieceLength> values{};
    KUKRI_UNROLL
    for (int j = 0; j < kPieceLength; ++j) {
      if (j >= count) continue;
      const int position = kPicksPositions ? this->list().at(start + j, this->params().picked_among) : start + j;
      if (position >= 0)
        values[j] = apply(arch::load_global<Source>(address(line, position)), index_of(at.m, at.n + j));
    }
    arch::store_shared(stage + this->offset(at), piece_of(values));
  }
};

}  // namespace kukri::detail
