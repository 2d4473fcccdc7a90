/// @file
/// Copies the lines that a list picks. Threads do it, since a TMA copy for each line is three times too slow.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/iterator/tile_cursor.h>

namespace kukri::detail {

/// A `BlockTileIterator` that uses `cp.async`. The warps take turns to copy a *band* of the tile's lines, and the lanes
/// of each hold the list's entries for its own. Along K they fetch those a step ahead.
template <class Traits, Operand kOperand>
class GatherIterator : public TileCursor<Traits, kOperand> {
  using Base = TileCursor<Traits, kOperand>;
  using Base::kKMajor, Base::kLines, Base::kPerLine, Base::kPieceLength;
  static constexpr int kWarps = Base::kThreads / 32;
  static constexpr int kLanesPerLine = smaller(8, lowest_bit(kPerLine));
  static constexpr int kLinesAtOnce = 32 / kLanesPerLine;
  static constexpr int kBandLines = larger(8, kLinesAtOnce);  ///< The swizzle repeats after them.
  static constexpr int kBandsPerEntry = 32 / kBandLines;
  static constexpr int kEntries = ceil_div(kLines, 32 * kWarps);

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
    for (int entry = 0; entry < kEntries; ++entry) {
      KUKRI_UNROLL_BY(1)
      for (int band = 0; band < kBandsPerEntry && first_line(entry, band) < lines(); ++band)
        copy_band(stage, first_line(entry, band), sources_[entry], band * kBandLines);
    }
  }

  KUKRI_DEVICE void finish(SharedAddress /*stage*/) {
    this->advance();
    if constexpr (!kKMajor) fetch();
  }

 private:
  KUKRI_DEVICE int lane() const { return this->thread_ & 31; }
  KUKRI_DEVICE int lines() const { return kKMajor ? this->extent_ : kLines; }
  KUKRI_DEVICE int first_line(int entry, int band) const {
    return ((entry * kBandsPerEntry + band) * kWarps + (this->thread_ >> 5)) * kBandLines;
  }

  /// The lanes from `first_lane` on have the band's lines in memory as their `sources`.
  KUKRI_DEVICE void copy_band(SharedAddress stage, int first, int sources, int first_lane) const {
    constexpr TileLayout layout = Base::kTile.layout;
    const int position = lane() % kLanesPerLine * kPieceLength;
    const char* const start =
        this->matrix_ + s64{layout.element_bytes} * ((kKMajor ? this->k_ : this->index_) + position);
    const int left = (kKMajor ? this->depth_left_ : this->extent_) - position;
    KUKRI_UNROLL
    for (int down = 0; down < kBandLines; down += kLinesAtOnce) {
      const int line = down + lane() / kLanesPerLine;
      const auto source = static_cast<int>(arch::shuffle(sources, first_lane + line));
      if (kBandLines > 8 && first + line >= lines()) continue;
      const SharedAddress target = stage + this->offset({line, position}) + first * layout.panel_bytes;
      KUKRI_UNROLL
      for (int along = 0; along < layout.length; along += kLanesPerLine * kPieceLength) {
        if (!kKMajor && along >= left) continue;
        arch::copy_async(target + this->offset({0, along}) - this->offset({}),
                         start + source * this->slot_.line_stride + along * layout.element_bytes,
                         source >= 0 && along < left);
      }
    }
  }

  KUKRI_DEVICE void fetch() {
    const int count = !kKMajor ? smaller(kLines, this->depth_left_) : this->depth_left_ > 0 ? this->extent_ : 0;
    KUKRI_UNROLL
    for (int i = 0; i < kEntries; ++i) {
      const int line = first_line(i, lane() / kBandLines) + lane() % kBandLines;
      entries_[i] = line < count ? this->list().fetch((kKMajor ? this->index_ : this->k_) + line) : IndexList::Entry{};
    }
  }

  KUKRI_DEVICE void settle() {
    KUKRI_UNROLL
    for (int i = 0; i < kEntries; ++i) sources_[i] = entries_[i].below(this->params().picked_among);
  }

  Array<IndexList::Entry, kEntries> entries_;
  Array<int, kEntries> sources_;
};

}  // namespace kukri::detail
