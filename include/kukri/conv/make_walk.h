/// @file
/// From a convolution's shape to what its kernels are told.
#pragma once

#include <kukri/conv/shape.h>
#include <kukri/conv/walk.h>

namespace kukri::detail {

constexpr int common_divisor(int a, int b) { return b == 0 ? a : common_divisor(b, a % b); }

inline Phases make_phases(const ConvShape& shape) {
  if (!shape.phased) return {};
  Phases phases{1};
  for (int i = 0; i < shape.dimensions; ++i) {
    const ConvShape::Side& side = shape.sides[i];
    const int gap = common_divisor(side.stride, side.dilation);
    const int period = side.stride / gap;
    int inverse = 0;
    while (side.dilation / gap % period * inverse % period != 1 % period) ++inverse;
    phases.sides[i] = {static_cast<u8>(smaller(side.stride, side.input)),
                       static_cast<u8>(side.stride),
                       static_cast<u8>(gap),
                       static_cast<u8>(period),
                       static_cast<u8>(inverse),
                       static_cast<u8>(side.before % side.stride),
                       static_cast<u16>(side.filter)};
    phases.count *= phases.sides[i].count;
  }
  return phases;
}

/// With the channels of each tap as they are.
inline Walk make_walk(const ConvShape& shape) {
  const int channels = shape.patch_channels();
  Walk walk{.phases = make_phases(shape), .channels = channels, .tap_depth = larger(1, channels)};
  for (int i = 0; i < shape.dimensions; ++i) {
    const auto [input, filter, output, stride, dilation, before, after] = shape.sides[i];
    if (shape.pass != ConvPass::DataGradient) {
      walk.sides[i] = {input, output, -before, output > 1 ? stride : 1, filter, dilation};
      continue;
    }
    const int apart = walk.phases.sides[i].stride;
    const s64 least = before - (filter - 1) * dilation;
    const auto lower = static_cast<int>(least > 0 ? ceil_div<s64>(least, apart) : least / apart);
    walk.sides[i] = {.pixels = output,
                     .places = ceil_div(input, apart),
                     .lower = lower,
                     .stride = stride / apart,
                     .taps = filter,
                     .step = dilation / walk.phases.sides[i].gap,
                     .reach = static_cast<int>(before - s64{lower} * apart)};
  }
  return walk;
}

/// The most taps that one problem of the batch has.
inline s64 most_taps(const Walk& walk) {
  s64 taps = 1;
  for (int i = 0; i < 3; ++i) taps *= ceil_div<int>(walk.sides[i].taps, walk.phases.sides[i].period);
  return taps;
}

/// As a kernel walks. One step of TMA stays within one tap.
inline Walk make_walk(const ConvShape& shape, const Blueprint& blueprint) {
  Walk walk = make_walk(shape);
  if (blueprint.specialized() && shape.pass != ConvPass::WeightGradient)
    walk.tap_depth = round_up(walk.tap_depth, blueprint.config.tile.k);
  return walk;
}

}  // namespace kukri::detail
