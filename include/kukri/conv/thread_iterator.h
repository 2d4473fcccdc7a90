/// @file
/// The iterator of a convolution's operands that needs no TMA, and so takes any geometry and any alignment.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/conv/walk.h>
#include <kukri/iterator/tile_cursor.h>

namespace kukri::detail {

/// Where an element of an operand lies in its group's matrix, unless it is padding.
struct Origin {
  u32 line;
  u32 position;
  bool exists = true;
};

/// A *source* leads from a line of an operand, and a position within it, to an `Origin`.
template <int kDimensions, bool kTurned>
struct PatchSource : Patches<kDimensions, kTurned> {
  using Walker = Patches<kDimensions, kTurned>;
  using Line = typename Walker::Place;
  using Position = typename Walker::Term;
  using Walker::Walker;

  KUKRI_DEVICE Line line(u32 number) const { return this->place(number); }
  KUKRI_DEVICE Position position(u32 number) const { return this->term(number); }
  KUKRI_DEVICE void next(Position& position) const { this->advance(position, 1); }

  KUKRI_DEVICE Origin find(const Line& line, const Position& position) const {
    Origin origin{static_cast<u32>(line.image), static_cast<u32>(position.channel)};
    KUKRI_UNROLL
    for (int i = kDimensions - 1; i >= 0; --i) {
      const Walk::Side& side = this->walk().sides[i];
      u32 at = static_cast<u32>(line.corner[i]) + this->offset(position, i);
      if (kTurned && side.stride > 1) at = static_cast<int>(at) >= 0 && at % side.stride == 0 ? at / side.stride : ~0U;
      origin.exists = origin.exists && at < static_cast<u32>(side.pixels);
      origin.line = origin.line * side.pixels + at;
    }
    return origin;
  }
};

template <int kDimensions, bool kTurned>
struct MatrixSource : Patches<kDimensions, kTurned> {
  using Line = u32;
  using Position = u32;
  using Patches<kDimensions, kTurned>::Patches;

  KUKRI_DEVICE Line line(u32 number) const {
    if constexpr (kTurned) {
      const auto term = this->term(number);
      number = term.channel;
      KUKRI_UNROLL
      for (int i = 0; i < kDimensions; ++i) number *= this->walk().sides[i].taps;
      number += this->stored_tap(term);
    }
    return number;
  }

  KUKRI_DEVICE static Position position(u32 number) { return number; }
  KUKRI_DEVICE static void next(Position& position) { ++position; }
  KUKRI_DEVICE static Origin find(Line line, Position position) { return {line, position}; }
};

/// A `BlockTileIterator`. It copies with `cp.async` if no piece spans two taps or is misaligned. Otherwise it makes
/// each piece up from elements, so that the taps of a patch follow one another with no padding, however few channels
/// they have.
template <class Traits, Operand kOperand, class Source>
class ConvThreadIterator : public TileCursor<Traits, kOperand> {
  using Base = TileCursor<Traits, kOperand>;
  using Base::kKMajor, Base::kLines, Base::kPerLine, Base::kPieceLength, Base::kThreads;
  using Word = Select<kPieceLength >= 8, Select<kPieceLength == 16, u8, u16>, Select<kPieceLength == 4, u32, u64>>;
  static constexpr int kPieces = ceil_div(kLines * kPerLine, kThreads);

 public:
  KUKRI_DEVICE explicit ConvThreadIterator(const IteratorContext& context)
      : Base(context), source_(Walk::of<Traits>(context)) {}

  KUKRI_DEVICE void seek(const Work& work) {
    Base::seek(work);
    source_.seek(work.batch);
    this->matrix_ = this->slot_.data + source_.group() * this->slot_.batch_stride;
    KUKRI_UNROLL
    for (int i = 0; i < (kKMajor ? kPieces : 0); ++i) lines_[i] = source_.line(this->index_ + piece(i).m);
  }

  KUKRI_DEVICE void start(SharedAddress stage, int part, int parts) const {
    if (source_.walk().aligned) {
      for_each_piece(stage, part, parts, [&](SharedAddress target, const auto& line, const auto& position, int left) {
        const Origin origin = source_.find(line, position);
        const bool exists = origin.exists && left > 0;
        arch::copy_async(target, address(exists ? origin : Origin{}), exists);
      });
      return;
    }
    // All at once, since the thread then waits for them.
    for_each_piece(stage, part, 1, [&](SharedAddress target, const auto& line, auto position, int left) {
      Vector<Word, kPieceLength> words{};
      KUKRI_UNROLL
      for (int i = 0; i < kPieceLength; ++i, source_.next(position)) {
        const Origin origin = source_.find(line, position);
        if (origin.exists && i < left) words[i] = arch::load_global<Word>(address(origin));
      }
      arch::store_shared(target, words);
    });
  }

  KUKRI_DEVICE void finish(SharedAddress /*stage*/) { this->advance(); }

 private:
  /// Its line and its position in the tile. If the threads cover whole lines, the compiler sees that each keeps its
  /// own.
  KUKRI_DEVICE Coord piece(int i) const {
    constexpr int kLinesAtOnce = kThreads % kPerLine == 0 ? kThreads / kPerLine : 0;
    const u32 number = this->thread_ + (kLinesAtOnce > 0 ? 0 : i * kThreads);
    return {static_cast<int>(number / kPerLine) + i * kLinesAtOnce, static_cast<int>(number % kPerLine * kPieceLength)};
  }

  /// Calls `visit(target, line, position, left)`, where `left` is how much of the line lies in the problem from there
  /// on.
  template <class Visit>
  KUKRI_DEVICE void for_each_piece(SharedAddress stage, int part, int parts, Visit visit) const {
    KUKRI_UNROLL
    for (int i = 0; i < kPieces; ++i) {
      const Coord at = piece(i);
      if (i * parts / kPieces != part || ((i + 1) * kThreads > kLines * kPerLine && at.m >= kLines)) continue;
      const Coord size = kKMajor ? Coord{this->extent_, this->depth_left_} : Coord{this->depth_left_, this->extent_};
      visit(stage + this->offset(at), kKMajor ? lines_[i] : source_.line(this->k_ + at.m),
            source_.position((kKMajor ? this->k_ : this->index_) + at.n), at.m < size.m ? size.n - at.n : 0);
    }
  }

  KUKRI_DEVICE const char* address(const Origin& origin) const {
    return this->matrix_ + origin.line * this->slot_.line_stride + origin.position * s64{sizeof(Word)};
  }

  Source source_;
  Array<typename Source::Line, kPieces> lines_{};  ///< If they run along K, and so stay the same.
};

}  // namespace kukri::detail
