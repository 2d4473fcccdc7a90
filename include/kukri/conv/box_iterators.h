/// @file
/// The iterators of a convolution's operands for TMA. They share tiles within a cluster as a matrix's does.
#pragma once

#include <kukri/arch/tma_pixels.h>
#include <kukri/conv/walk.h>
#include <kukri/iterator/tma_iterator.h>

namespace kukri::detail {

template <class Traits, Operand kOperand>
class ConvBoxes : protected TmaIterator<Traits, kOperand> {
 public:
  using Params = NoParams;
  using KernelTraits = Traits;
  static constexpr bool suits(Operand operand) { return operand == kOperand; }

  KUKRI_DEVICE explicit ConvBoxes(const IteratorContext& context) : TmaIterator<Traits, kOperand>(context) {}

  using TmaIterator<Traits, kOperand>::multicasts;

 protected:
  using Matrix = TmaIterator<Traits, kOperand>;
  static constexpr OperandTile kTile = Traits::kBlueprint.tile(kOperand);
  static constexpr int kDepth = kTile.depth();
};

/// In TMA's im2col mode, one instruction loads a panel: some channels of the pixel under one tap, at successive places.
template <class Traits, Operand kOperand, int kDimensions, bool kTurned>
class PatchBoxes : public ConvBoxes<Traits, kOperand> {
  using Base = ConvBoxes<Traits, kOperand>;
  using Walker = Patches<kDimensions, kTurned>;
  static constexpr bool kKMajor = Base::kTile.k_major;

  /// Past the last, where all is zero.
  static constexpr int kNoImage = 0x7FFFF000;

 public:
  KUKRI_DEVICE explicit PatchBoxes(const IteratorContext& context)
      : Base(context), patches_(Walk::of<Traits>(context)) {}

  KUKRI_DEVICE void seek(const Work& work) {
    patches_.seek(work.batch);
    term_ = patches_.term(kKMajor ? work.k_begin : work.extent.n > 0 ? work.column : 0);
    this->k_ = work.k_begin < work.k_end ? work.k_begin : -1;
    // Lines that lie outside the product repeat the first ones, since TMA is slow to make up zeros.
    if constexpr (kKMajor) stand_at(work.row + this->first_line_ < work.row_end ? work.row + this->first_line_ : 0);
  }

  KUKRI_DEVICE void load(SharedAddress stage, SharedAddress barrier) {
    constexpr int kMostLength = Base::kTile.layout.length;
    const OperandTile tile = this->fitted();
    if constexpr (!kKMajor) {
      stand_at(this->k_ + this->first_line_);
      this->k_ += Base::kDepth;
    }
    typename Walker::Term term = term_;
    KUKRI_UNROLL
    for (int along = 0; along < kMostLength; along += tile.layout.panel_length()) {
      if (along > 0 && along >= tile.layout.length) break;
      load_panel(stage + tile.stage_offset + tile.layout.plain_offset(this->first_line_, along), term, barrier);
      patches_.advance(term, tile.layout.panel_length());
    }
    if constexpr (kKMajor) term_ = term;
  }

 private:
  KUKRI_DEVICE void stand_at(int number) {
    place_ = patches_.place(number);
    if (this->k_ < 0) place_.image = kNoImage;
  }

  KUKRI_DEVICE void load_panel(SharedAddress panel, const typename Walker::Term& term, SharedAddress barrier) const {
    Array<int, kDimensions + 2> first{patches_.group() * patches_.walk().channels + term.channel};
    Array<u16, kDimensions> offsets;
    KUKRI_UNROLL
    for (int i = 0; i < kDimensions; ++i) {
      first[1 + i] = place_.corner[i];
      offsets[i] = static_cast<u16>(patches_.offset(term, i));
    }
    first[kDimensions + 1] = place_.image;
    if (this->multicasts()) {
      arch::tma_multicast_pixels(panel, this->slot_.map, first, offsets, barrier, this->ranks_);
    } else {
      arch::tma_load_pixels(panel, this->slot_.map, first, offsets, barrier);
    }
  }

  Walker patches_;
  typename Walker::Place place_{};
  typename Walker::Term term_{};
};

/// A matrix, whose K may go on in the map's next matrix after each tap. Zeros then fill each tap up to whole steps.
template <class Traits, Operand kOperand>
class MatrixBoxes : public ConvBoxes<Traits, kOperand> {
  using Base = ConvBoxes<Traits, kOperand>;

 public:
  KUKRI_DEVICE explicit MatrixBoxes(const IteratorContext& context) : Base(context), walk_(Walk::of<Traits>(context)) {}

  KUKRI_DEVICE void seek(const Work& work) {
    Base::Matrix::seek(work);
    if (!walk_.by_taps || this->k_ <= 0) return;
    u32 number = this->k_;
    this->k_ = take_digit(number, walk_.tap_depth);
    this->batch_ = static_cast<int>(number);
  }

  KUKRI_DEVICE void load(SharedAddress stage, SharedAddress barrier) {
    Base::Matrix::load(stage, barrier);
    if (!walk_.by_taps || this->k_ < walk_.tap_depth) return;
    this->k_ = 0;
    ++this->batch_;
  }

 private:
  const Walk& walk_;
};

/// The map has a line for each filter, and a matrix for each tap.
template <class Traits, int kDimensions>
class TurnedFilterBoxes : public ConvBoxes<Traits, Operand::B> {
  using Base = ConvBoxes<Traits, Operand::B>;
  using Walker = Patches<kDimensions, true>;

 public:
  KUKRI_DEVICE explicit TurnedFilterBoxes(const IteratorContext& context)
      : Base(context), patches_(Walk::of<Traits>(context)) {}

  KUKRI_DEVICE void seek(const Work& work) {
    Base::Matrix::seek(work);
    patches_.seek(work.batch);
    term_ = patches_.term(work.k_begin);
    // A box before the start of the map is all zeros.
    first_filter_ = this->k_ < 0 ? this->k_ - term_.channel : patches_.group() * patches_.walk().channels;
  }

  KUKRI_DEVICE void load(SharedAddress stage, SharedAddress barrier) {
    this->k_ = first_filter_ + term_.channel;
    this->batch_ = patches_.stored_tap(term_);
    Base::Matrix::load(stage, barrier);
    patches_.advance(term_, Base::kDepth);
  }

 private:
  Walker patches_;
  typename Walker::Term term_{};
  int first_filter_ = 0;
};

}  // namespace kukri::detail
