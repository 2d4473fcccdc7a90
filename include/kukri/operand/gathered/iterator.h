/// @file
/// Copies the lines that a list picks. Threads do it, since a TMA copy for each line is three times too slow.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/iterator/tile_cursor.h>

namespace kukri::detail {

/// A `BlockTileIterator` that uses `cp.async`. The warps take turns to copy a *band* of the tile's lines. The lanes of
/// each fetch the list's entries for its own, along K a step ahead, and pass each to those that copy its line. No copy
/// then waits for the one before, so that three warps keep up with the tensor cores.
template <class Traits, Operand kOperand>
class GatherIterator : public TileCursor<Traits, kOperand> {
  using Base = TileCursor<Traits, kOperand>;
  using Base::kKMajor, Base::kLines, Base::kPerLine, Base::kPieceLength;
  static constexpr int kWarps = Base::kThreads / 32;
  static constexpr int kLanesPerLine = smaller(8, lowest_bit(kPerLine));
  static constexpr int kLinesAtOnce = 32 / kLanesPerLine;
  static constexpr int kBandLines = larger(8, kLinesAtOnce);  ///< The swizzle repeats after them.
  static constexpr int kBandsPerEntry = 32 / kBandLines;
  static constexpr int kBands = ceil_div(kLines, kBandLines* kWarps);  ///< Of a warp.
  static constexpr int kLinesPerBand = kBandLines / kLinesAtOnce;      ///< Of a lane.
  static constexpr bool kNarrows = kKMajor && Traits::kBlueprint.narrows(kOperand);
  static constexpr int kEntries = ceil_div(kBands, kBandsPerEntry);

 public:
  static constexpr bool kOnlyCopiesAsync = true;

  using Base::Base;

  KUKRI_DEVICE void seek(const Work& work) {
    Base::seek(work);
    fetch();
    if constexpr (kKMajor) settle();
  }

  KUKRI_DEVICE void start(SharedAddress stage, int part, int /*parts*/) {
    if (part > 0) return;
    if constexpr (!kKMajor) settle();
    KUKRI_UNROLL
    for (int i = 0; i < kBands * kLinesPerBand; ++i) copy_line(stage, i);
  }

  KUKRI_DEVICE void finish(SharedAddress /*stage*/) {
    this->advance();
    if constexpr (!kKMajor) fetch();
  }

 private:
  KUKRI_DEVICE int lane() const { return this->thread_ & 31; }
  KUKRI_DEVICE int lines() const { return kNarrows ? this->width_ : kLines; }
  KUKRI_DEVICE int first_line(int band) const { return (band * kWarps + (this->thread_ >> 5)) * kBandLines; }

  /// Where in its band the lane's line number `i` is.
  KUKRI_DEVICE int within_band(int i) const { return i % kLinesPerBand * kLinesAtOnce + lane() / kLanesPerLine; }

  KUKRI_DEVICE void copy_line(SharedAddress stage, int i) const {
    constexpr TileLayout layout = Base::kTile.layout;
    const int first = first_line(i / kLinesPerBand);
    const bool in_every_warp = !kNarrows && (i / kLinesPerBand + 1) * kWarps * kBandLines <= kLines;
    const bool exists = in_every_warp || first + within_band(i) < lines();
    const int position = lane() % kLanesPerLine * kPieceLength;
    const int left = (kKMajor ? this->depth_left_ : this->extent_) - position;
    const char* const start =
        this->matrix_ + s64{layout.element_bytes} * ((kKMajor ? this->k_ : this->index_) + position);
    const char* const source = start + static_cast<u32>(sources_[i]) * this->slot_.line_stride;
    const SharedAddress target = stage + this->offset({within_band(i), position}) + first * layout.panel_bytes;
    KUKRI_UNROLL
    for (int along = 0; along < layout.length; along += kLanesPerLine * kPieceLength) {
      arch::copy_async_if(exists && (kKMajor || along < left), target + this->offset({0, along}) - this->offset({}),
                          source + along * layout.element_bytes, sources_[i] >= 0 && along < left);
    }
  }

  KUKRI_DEVICE void fetch() {
    const int count = !kKMajor ? smaller(kLines, this->depth_left_) : this->depth_left_ > 0 ? this->extent_ : 0;
    KUKRI_UNROLL
    for (int i = 0; i < kEntries; ++i) {
      const int line = first_line(i * kBandsPerEntry + lane() / kBandLines) + lane() % kBandLines;
      entries_[i] = line < count ? this->list().fetch((kKMajor ? this->index_ : this->k_) + line) : IndexList::Entry{};
    }
  }

  KUKRI_DEVICE void settle() {
    KUKRI_UNROLL
    for (int i = 0; i < kBands * kLinesPerBand; ++i) {
      const int band = i / kLinesPerBand;
      const int own = entries_[band / kBandsPerEntry].below(this->params().picked_among);
      sources_[i] = static_cast<int>(arch::shuffle(own, band % kBandsPerEntry * kBandLines + within_band(i)));
    }
  }

  Array<IndexList::Entry, kEntries> entries_;
  Array<int, kBands * kLinesPerBand> sources_;  ///< The lane's lines in memory, or -1.
};

}  // namespace kukri::detail
