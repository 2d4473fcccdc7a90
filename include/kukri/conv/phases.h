/// @file
/// Cuts a strided data gradient into problems that multiply by no zeros.
#pragma once

#include <kukri/arch/math.h>
#include <kukri/core/divisor.h>
#include <kukri/schedule/problem_set.h>

namespace kukri::detail {

/// With a stride, only some taps reach an input pixel. Pixels that lie whole strides apart are one *phase*, and are
/// reached by the same taps. Each phase of each group is one problem of a batch, with a stride of 1.
struct Phases {
  static constexpr int kMostStride = 255;
  static constexpr int kMostTaps = 65535;

  /// The taps `last`, `last - period` and so on.
  struct Taps {
    int count;
    int last;
  };

  struct Side {
    u8 count = 1;
    u8 stride = 1;
    u8 gap = 1;      ///< The greatest common divisor of the stride and the dilation.
    u8 period = 1;   ///< The stride over that.
    u8 inverse = 0;  ///< Of the dilation over that, modulo the period.
    u8 padding = 0;  ///< Modulo the stride.
    u16 taps = 1;

    /// Those for which `phase + padding - tap * dilation` is a multiple of the stride.
    KUKRI_HOST_DEVICE Taps reaching(int phase) const {
      u32 shift = phase + padding;
      if (arch::take_digit(shift, gap) != 0) return {};
      shift *= inverse;
      const int first = arch::take_digit(shift, period);
      if (first >= taps) return {};
      const auto more = static_cast<int>(arch::quotient(taps - 1 - first, period));
      return {more + 1, first + more * period};
    }
  };

  int count = 0;  ///< 0 if the pixels are not cut into phases.
  Side sides[3]{};
};

/// The `ProblemSetPolicy` of a data gradient: a batch in which each phase has a K of its own.
template <int kDimensions>
class PhaseSet : public BatchSet {
 public:
  struct Params {
    Phases phases;
    int tap_depth;  ///< What one tap adds to K.
    u64 digest;     ///< Of the convolution, since the choice of kernel depends on more than M, N and K.
  };

  KUKRI_HOST_DEVICE bool locate(const Schedule& schedule, u32 unit, Region& region) {
    const bool exists = BatchSet::locate(schedule, unit, region);
    const auto& params = schedule.params<Params>();
    if (params.phases.count == 0) return exists;
    if (region.batch != problem_) enter(params, region.batch);
    region.k_end = depth_;
    region.k_steps = larger(1, static_cast<int>(arch::quotient(depth_ + schedule.tile.k - 1, schedule.tile.k)));
    return exists;
  }

 private:
  KUKRI_HOST_DEVICE void enter(const Params& params, u32 problem) {
    problem_ = static_cast<int>(problem);
    depth_ = params.tap_depth;
    KUKRI_UNROLL
    for (int i = 0; i < kDimensions; ++i) {
      const Phases::Side& side = params.phases.sides[i];
      depth_ *= side.reaching(arch::take_digit(problem, side.count)).count;
    }
  }

  // A phase's tiles have so few steps that finding its taps for each would take as long as they do.
  int problem_ = -1;
  int depth_ = 0;
};

/// Tells an epilogue's matrix which of its rows a row of a phase is. It stands in the place of the slot's map.
template <int kDimensions>
struct PhaseRows {
  struct Side {
    u32 pixels;      ///< Of the image.
    Divisor places;  ///< Of a phase. The last may lie outside the image.
    Divisor phases;
  };
  Divisor phases;
  Side sides[3];

  KUKRI_DEVICE int matrix(int problem) const { return static_cast<int>(phases.quotient(problem)); }

  /// -1 if there is no such pixel.
  KUKRI_DEVICE int row(u32 problem, u32 place) const {
    u32 pixel = 0;
    u32 weight = 1;
    bool inside = true;
    KUKRI_UNROLL
    for (int i = 0; i < kDimensions; ++i) {
      const Side& side = sides[i];
      const u32 at = side.places.take_digit(place) * side.phases.value() + side.phases.take_digit(problem);
      inside = inside && at < side.pixels;
      pixel += at * weight;
      weight *= side.pixels;
    }
    return inside ? static_cast<int>(pixel + place * weight) : -1;
  }
};

}  // namespace kukri::detail
