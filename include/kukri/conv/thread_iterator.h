/// @file
/// The iterator of a convolution's operands that needs no TMA, and so takes any geometry and any alignment.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/conv/walk.h>
#include <kukri/iterator/tile_cursor.h>

namespace kukri::detail {

/// Elements of an operand that follow one another in its group's matrix too. Those from `first` to `end` are no
/// padding.
struct Stretch {
  int line;
  int position;
  int length;
  int first;
  int end;
};

/// A *source* leads from a line of an operand, and a position within it, to the `Stretch` that starts there.
template <int kDimensions, bool kTurned>
struct PatchSource : Patches<kDimensions, kTurned> {
  using Walker = Patches<kDimensions, kTurned>;
  using Line = typename Walker::Place;
  using Position = typename Walker::Term;
  using Walker::Walker;

  KUKRI_DEVICE Line line(u32 number) const { return this->place(number); }
  KUKRI_DEVICE Position position(u32 number) const { return this->term(number); }

  /// If `kLong`, it may span several taps.
  template <bool kLong>
  KUKRI_DEVICE Stretch find(const Line& line, const Position& position) const {
    const int taps = kLong ? adjacent_taps(position) : 1;
    u32 pixel = line.image;
    int before = 0;
    int inside = taps;
    KUKRI_UNROLL
    for (int i = kDimensions - 1; i >= 0; --i) {
      const Walk::Side& side = this->walk().sides[i];
      u32 at = static_cast<u32>(line.corner[i]) + this->offset(position, i);
      if (kTurned && side.stride > 1) at = static_cast<int>(at) >= 0 && at % side.stride == 0 ? at / side.stride : ~0U;
      if (kLong && i == 0) {
        before = smaller(taps, larger(0, -static_cast<int>(at)));
        inside = static_cast<int>(at) < side.pixels ? smaller<u32>(inside, side.pixels - at) : 0;
      } else if (at >= static_cast<u32>(side.pixels)) {
        inside = 0;
      }
      pixel = pixel * side.pixels + at;
    }
    const auto from = [&](int tap) { return tap * this->walk().channels - position.channel; };
    return {static_cast<int>(pixel), position.channel, from(taps), from(before), from(inside)};
  }

  /// Moves to the end of a long stretch.
  KUKRI_DEVICE void pass(Position& position) const {
    position.tap[0] += adjacent_taps(position) - 1;
    this->advance(position, this->walk().channels - position.channel);
  }

 private:
  KUKRI_DEVICE int adjacent_taps(const Position& position) const {
    return this->walk().dense ? this->count(0) - position.tap[0] : 1;
  }
};

template <int kDimensions, bool kTurned>
struct MatrixSource : Patches<kDimensions, kTurned> {
  using Line = u32;
  using Position = int;
  using Patches<kDimensions, kTurned>::Patches;

  KUKRI_DEVICE static Line line(u32 number) { return number; }
  KUKRI_DEVICE static Line leap(u32 count) { return count; }
  KUKRI_DEVICE static void advance(Line& line, Line leap) { line += leap; }
  KUKRI_DEVICE static Position position(u32 number) { return static_cast<int>(number); }
  KUKRI_DEVICE static void pass(Position& /*position*/) {}

  template <bool kLong>
  KUKRI_DEVICE Stretch find(Line line, Position position) const {
    constexpr int kAnyPiece = 16;
    if constexpr (kTurned) {
      const auto term = this->term(line);
      line = term.channel;
      KUKRI_UNROLL
      for (int i = 0; i < kDimensions; ++i) line *= this->walk().sides[i].taps;
      line += this->stored_tap(term);
    }
    return {static_cast<int>(line), position, kAnyPiece, 0, kAnyPiece};
  }
};

/// A `BlockTileIterator`. It copies with `cp.async` if no piece spans two taps or is misaligned. Otherwise it makes
/// each piece up from stretches, so that the taps of a patch follow one another with no padding, however few channels
/// they have.
template <class Traits, Operand kOperand, class Source>
class ConvThreadIterator : public TileCursor<Traits, kOperand> {
  using Base = TileCursor<Traits, kOperand>;
  using Base::kKMajor, Base::kLines, Base::kPerLine, Base::kPieceLength, Base::kThreads;
  using Word = Select<kPieceLength >= 8, Select<kPieceLength == 16, u8, u16>, Select<kPieceLength == 4, u32, u64>>;
  using Line = typename Source::Line;
  using Position = typename Source::Position;
  static constexpr int kPieces = ceil_div(kLines * kPerLine, kThreads);

  /// If the threads cover whole lines, all of a thread's pieces have one position.
  static constexpr int kLinesAtOnce = kThreads % kPerLine == 0 ? kThreads / kPerLine : 0;
  static constexpr int kPositions = kLinesAtOnce > 0 ? 1 : kPieces;

 public:
  KUKRI_DEVICE explicit ConvThreadIterator(const IteratorContext& context)
      : Base(context), source_(Walk::of<Traits>(context)), leap_(source_.leap(Base::kDepth)) {}

  KUKRI_DEVICE void seek(const Work& work) {
    Base::seek(work);
    source_.seek(work.batch);
    this->matrix_ = this->slot_.data + source_.group() * this->slot_.batch_stride;
    KUKRI_UNROLL
    for (int i = 0; i < kPieces; ++i) lines_[i] = source_.line((kKMajor ? this->index_ : this->k_) + piece(i).m);
    find_positions();
  }

  KUKRI_DEVICE void start(SharedAddress stage, int part, int parts) const {
    if (source_.walk().aligned) {
      for_each_piece(stage, part, parts, [&](SharedAddress target, const Line& line, const Position& at, int left) {
        const Stretch stretch = source_.template find<false>(line, at);
        const bool exists = stretch.end > 0 && left > 0;
        arch::copy_async(target, exists ? address(stretch) : this->matrix_, exists);
      });
      return;
    }
    // All at once, since the thread then waits for them.
    for_each_piece(stage, part, 1, [&](SharedAddress target, const Line& line, const Position& at, int left) {
      arch::store_shared(target, gather(line, at, smaller(left, kPieceLength)));
    });
  }

  KUKRI_DEVICE void finish(SharedAddress /*stage*/) {
    this->advance();
    if constexpr (kKMajor) find_positions();
    KUKRI_UNROLL
    for (int i = 0; i < (kKMajor ? 0 : kPieces); ++i) source_.advance(lines_[i], leap_);
  }

 private:
  /// Its line and its position in the tile.
  KUKRI_DEVICE Coord piece(int i) const {
    const u32 number = this->thread_ + (kLinesAtOnce > 0 ? 0 : i * kThreads);
    return {static_cast<int>(number / kPerLine) + i * kLinesAtOnce, static_cast<int>(number % kPerLine * kPieceLength)};
  }

  KUKRI_DEVICE void find_positions() {
    KUKRI_UNROLL
    for (int i = 0; i < kPositions; ++i)
      positions_[i] = source_.position((kKMajor ? this->k_ : this->index_) + piece(i).n);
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
      visit(stage + this->offset(at), lines_[i], positions_[i % kPositions], at.m < size.m ? size.n - at.n : 0);
    }
  }

  /// `count` elements, and then zeros.
  KUKRI_DEVICE Vector<Word, kPieceLength> gather(const Line& line, Position position, int count) const {
    // Packing each as it comes would wait for it.
    Array<Select<(sizeof(Word) < 4), u32, Word>, kPieceLength> loaded{};
    KUKRI_UNROLL_BY(1)
    for (int done = 0; done < count; source_.pass(position)) {
      const Stretch stretch = source_.template find<true>(line, position);
      const auto below = [&](int index) { return (1U << (done + larger(0, smaller(index, count - done)))) - 1; };
      const u32 wanted = below(stretch.end) & ~below(stretch.first);
      const char* const start = address(stretch) - done * s64{sizeof(Word)};
      KUKRI_UNROLL
      for (int i = 0; i < kPieceLength; ++i) {
        if ((wanted >> i & 1) != 0) loaded[i] = arch::load_global<Word>(start + i * sizeof(Word));
      }
      done += smaller(stretch.length, kPieceLength);
    }
    Vector<Word, kPieceLength> words;
    KUKRI_UNROLL
    for (int i = 0; i < kPieceLength; ++i) words[i] = static_cast<Word>(loaded[i]);
    return words;
  }

  KUKRI_DEVICE const char* address(const Stretch& stretch) const {
    return this->matrix_ + (stretch.line * this->slot_.line_stride + stretch.position * s64{sizeof(Word)});
  }

  Source source_;
  Line leap_;
  Array<Line, kPieces> lines_{};
  Array<Position, kPositions> positions_{};
};

}  // namespace kukri::detail
