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
/// Along K, a step moves on either the terms or the places.
template <class Traits, Operand kOperand, int kDimensions, bool kTurned>
class PatchBoxes : public ConvBoxes<Traits, kOperand> {
  using Base = ConvBoxes<Traits, kOperand>;
  using Walker = Patches<kDimensions, kTurned>;
  static constexpr bool kKMajor = Base::kTile.k_major;
  static constexpr int kPanels = Base::kTile.layout.panels();
  static constexpr int kPanelLength = Base::kTile.layout.panel_length();

  /// Past the last, where all is zero.
  static constexpr int kNoImage = 0x7FFFF000;

 public:
  KUKRI_DEVICE explicit PatchBoxes(const IteratorContext& context)
      : Base(context), patches_(Walk::of<Traits>(context)), leap_(patches_.leap(Base::kDepth)) {}

  KUKRI_DEVICE void seek(const Work& work) {
    patches_.seek(work.batch);
    term_ = patches_.term(kKMajor ? work.k_begin : work.extent.n > 0 ? work.column : 0);
    const int first = (kKMajor ? work.row : work.k_begin) + this->first_line_;
    // Lines that lie outside the product repeat the first ones, since TMA is slow to make up zeros.
    place_ = patches_.place(!kKMajor || first < work.row_end ? first : 0);
    if (work.k_begin >= work.k_end) place_.image = kNoImage;
    if constexpr (!kKMajor) find_panels();
  }

  KUKRI_DEVICE void load(SharedAddress stage, SharedAddress barrier) {
    const OperandTile tile = this->fitted();
    if constexpr (kKMajor) find_panels();
    KUKRI_UNROLL
    for (int i = 0; i < kPanels; ++i) {
      if (i > 0 && i * kPanelLength >= tile.layout.length) break;
      const int offset = tile.stage_offset + tile.layout.plain_offset(this->first_line_, i * kPanelLength);
      load_panel(stage + offset, panels_[i], barrier);
    }
    if constexpr (!kKMajor) patches_.advance(place_, leap_);
  }

 private:
  struct Panel {
    int channel;
    Array<u16, kDimensions> offsets;
  };

  /// Those of the next terms.
  KUKRI_DEVICE void find_panels() {
    KUKRI_UNROLL
    for (Panel& panel : panels_.values) {
      panel.channel = patches_.group() * patches_.walk().channels + term_.channel;
      KUKRI_UNROLL
      for (int i = 0; i < kDimensions; ++i) panel.offsets[i] = static_cast<u16>(patches_.offset(term_, i));
      patches_.advance(term_, kPanelLength);
    }
  }

  KUKRI_DEVICE void load_panel(SharedAddress target, const Panel& panel, SharedAddress barrier) const {
    Array<int, kDimensions + 2> first{panel.channel};
    KUKRI_UNROLL
    for (int i = 0; i < kDimensions; ++i) first[1 + i] = place_.corner[i];
    first[kDimensions + 1] = place_.image;
    if (this->multicasts()) {
      arch::tma_multicast_pixels(target, this->slot_.map, first, panel.offsets, barrier, this->ranks_);
    } else {
      arch::tma_load_pixels(target, this->slot_.map, first, panel.offsets, barrier);
    }
  }

  Walker patches_;
  typename Walker::Place leap_;
  typename Walker::Place place_{};
  typename Walker::Term term_{};
  Array<Panel, kPanels> panels_{};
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
    this->k_ = arch::take_digit(number, walk_.tap_depth);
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
