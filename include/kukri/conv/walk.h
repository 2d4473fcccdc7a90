/// @file
/// From the rows and columns of a convolution's operands to pixels, taps and channels. All of its iterators share this.
#pragma once

#include <kukri/conv/phases.h>
#include <kukri/threadblock/operands.h>

namespace kukri::detail {

/// Every pass moves a filter over some images: a data gradient the turned filter over the output's gradient.
struct Walk {
  /// At place p, tap t lies on pixel `lower + p * stride + t * step`.
  struct Side {
    int pixels = 1;
    int places = 1;
    int lower = 0;
    /// A data gradient moves by 1. Unless it has phases, it sees `stride - 1` zeros after each pixel.
    int stride = 1;
    int taps = 1;
    int step = 1;
    int reach = 0;  ///< Tap r of phase a lies `(a + reach - r * dilation) / stride` pixels further than tap 0 above.
  };

  Side sides[3]{};
  Phases phases{};
  int channels = 0;      ///< Of a group.
  int tap_depth = 1;     ///< What one tap adds to a patch. For TMA, zeros fill the channels up to whole steps.
  bool aligned = false;  ///< Whether the operand consists of whole pieces of 16 bytes.
  bool dense = false;    ///< Whether the taps along the width lie on channels that follow one another in memory.
  bool by_taps = false;  ///< Whether the map of forward filters has a matrix for each tap.

  /// It stands in the place of a map, in the slot of the operand's second tensor.
  template <class Traits>
  KUKRI_DEVICE static const Walk& of(const IteratorContext& context) {
    constexpr int kDistance = Operands<Traits>::kOrder.matrices;
    return (&context.slot)[kDistance].template spare<Walk>();
  }
};

/// The patches of one problem of the batch.
template <int kDimensions, bool kTurned>
class Patches {
 public:
  /// Where the filter stands.
  struct Place {
    int image;
    Array<int, kDimensions> corner;
  };

  /// One element of a patch.
  struct Term {
    int channel;
    Array<int, kDimensions> tap;
  };

  KUKRI_DEVICE explicit Patches(const Walk& walk) : walk_(walk) {}

  KUKRI_DEVICE void seek(u32 problem) {
    if constexpr (kTurned) {
      if (problem == problem_) return;
      problem_ = problem;
      KUKRI_UNROLL
      for (int i = 0; i < kDimensions; ++i) {
        taps_[i] = {walk_.sides[i].taps, walk_.sides[i].taps - 1};
        shifts_[i] = 0;
        if (walk_.phases.count == 0) continue;
        const Phases::Side& side = walk_.phases.sides[i];
        const int phase = arch::take_digit(problem, side.count);
        taps_[i] = side.reaching(phase);
        const u32 dilated = static_cast<u32>(taps_[i].last) * walk_.sides[i].step * side.gap;
        if (taps_[i].count > 0)
          shifts_[i] = static_cast<int>(arch::quotient(phase + (walk_.sides[i].reach - dilated), side.stride));
        taps_[i].count = larger(1, taps_[i].count);
      }
    }
    group_ = static_cast<int>(problem);
  }

  KUKRI_DEVICE const Walk& walk() const { return walk_; }
  KUKRI_DEVICE int group() const { return group_; }

  KUKRI_DEVICE Place place(u32 number) const {
    Place place;
    KUKRI_UNROLL
    for (int i = 0; i < kDimensions; ++i) {
      const Walk::Side& side = walk_.sides[i];
      place.corner[i] = side.lower + static_cast<int>(number % side.places) * (kTurned ? 1 : side.stride);
      number /= side.places;
    }
    place.image = static_cast<int>(number);
    return place;
  }

  /// What `advance()` adds to a place to move it on by `count`.
  KUKRI_DEVICE Place leap(u32 count) const {
    Place leap = place(count);
    KUKRI_UNROLL
    for (int i = 0; i < kDimensions; ++i) leap.corner[i] -= walk_.sides[i].lower;
    return leap;
  }

  KUKRI_DEVICE void advance(Place& place, const Place& leap) const {
    bool carries = false;
    KUKRI_UNROLL
    for (int i = 0; i < kDimensions; ++i) {
      const Walk::Side& side = walk_.sides[i];
      const int stride = kTurned ? 1 : side.stride;
      const u32 moved = static_cast<u32>(place.corner[i]) - side.lower + leap.corner[i] + (carries ? stride : 0);
      const u32 span = static_cast<u32>(side.places) * stride;
      carries = moved >= span;
      place.corner[i] = static_cast<int>(moved - (carries ? span : 0) + side.lower);
    }
    place.image += leap.image + (carries ? 1 : 0);
  }

  /// After a patch's last term, its first comes again.
  KUKRI_DEVICE Term term(u32 number) const {
    if (number == 0) return {};
    Term term{arch::take_digit(number, walk_.tap_depth)};
    KUKRI_UNROLL
    for (int i = 0; i < kDimensions; ++i) term.tap[i] = arch::take_digit(number, count(i));
    return term;
  }

  /// Moves on by some channels, but no further than to the next tap's first.
  KUKRI_DEVICE void advance(Term& term, int channels) const {
    term.channel += channels;
    bool carries = term.channel >= walk_.tap_depth;
    if (carries) term.channel = 0;
    KUKRI_UNROLL
    for (int i = 0; i < kDimensions; ++i) {
      term.tap[i] += carries ? 1 : 0;
      carries = term.tap[i] == count(i);
      if (carries) term.tap[i] = 0;
    }
  }

  /// How far a term's pixel lies from the corner.
  KUKRI_DEVICE int offset(const Term& term, int side) const {
    return (kTurned ? shifts_[side] : 0) + term.tap[side] * walk_.sides[side].step;
  }

  /// The number that a term's tap has in the filter as it is stored, if that is turned.
  KUKRI_DEVICE int stored_tap(const Term& term) const {
    int tap = 0;
    KUKRI_UNROLL
    for (int i = kDimensions - 1; i >= 0; --i)
      tap = tap * walk_.sides[i].taps + taps_[i].last - term.tap[i] * walk_.phases.sides[i].period;
    return tap;
  }

  /// The taps along a side.
  KUKRI_DEVICE int count(int side) const { return kTurned ? taps_[side].count : walk_.sides[side].taps; }

 private:
  const Walk& walk_;
  u32 problem_ = ~0U;
  int group_ = 0;
  Array<Phases::Taps, kDimensions> taps_{};
  Array<int, kDimensions> shifts_{};
};

}  // namespace kukri::detail
