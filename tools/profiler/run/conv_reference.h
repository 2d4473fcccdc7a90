/// @file
/// One element of a convolution's result, from the definition. It shares nothing with the library.
#pragma once

#include "run/reference.h"

namespace kukri::profiler {

/// A job for `for_each_index()`. The tensors have a row for each pixel or tap.
struct Convolve {
  struct Side {
    s64 input = 1;
    s64 filter = 1;
    s64 output = 1;
    s64 stride = 1;
    s64 dilation = 1;
    s64 padding = 0;
  };

  Expected* expected;
  double error_of_peak;
  ConvPass pass;
  AnyView a;
  AnyView b;
  s64 channels;  ///< Of a group.
  s64 filters;   ///< Of a group.
  s64 groups;
  s64 taps;
  s64 slices;       ///< Of a weight gradient's pixels.
  Side sides[3]{};  ///< From the fastest on.

  Convolve(const Convolution& c, const Factors& factors, s64 slices, double error_of_peak, Expected* expected)
      : expected(expected),
        error_of_peak(error_of_peak),
        pass(c.pass),
        a(factors.a),
        b(factors.b),
        channels(c.f.channels),
        filters(c.f.count / c.geometry.groups),
        groups(c.geometry.groups),
        taps(static_cast<s64>(c.f.area())),
        slices(slices) {
    const ConvGeometry& g = c.geometry;
    for (int i = 0, axis = c.x.dimensions - 1; axis >= 0; ++i, --axis)
      sides[i] = {c.x.extent[axis], c.f.extent[axis], c.y.extent[axis],
                  g.stride[axis],   g.dilation[axis], g.padding[axis]};
  }

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    RealSum sum;
    if (pass == ConvPass::Forward) {
      const s64 k = index % (groups * filters);
      for (s64 tap = 0; tap < taps; ++tap) {
        const s64 in = input_pixel(index / (groups * filters), tap);
        for (s64 c = 0; c < channels && in >= 0; ++c)
          sum.add(at(a, in, k / filters * channels + c), at(b, k * taps + tap, c));
      }
    } else if (pass == ConvPass::DataGradient) {
      const s64 c = index % channels;
      const s64 first = index / channels % groups * filters;
      for (s64 tap = 0; tap < taps; ++tap) {
        const s64 out = output_pixel(index / (groups * channels), tap);
        for (s64 k = first; k < first + filters && out >= 0; ++k) sum.add(at(a, out, k), at(b, k * taps + tap, c));
      }
    } else {
      const s64 k = index / channels / taps % (groups * filters);
      const s64 slice = index / channels / taps / (groups * filters);
      for (s64 out = a.rows * slice / slices; out < a.rows * (slice + 1) / slices; ++out) {
        const s64 in = input_pixel(out, index / channels % taps);
        if (in >= 0) sum.add(at(a, out, k), at(b, in, k / filters * channels + index % channels));
      }
    }
    expected[index] = {sum.value(), error_of_peak * sum.peak};
  }

  KUKRI_HOST_DEVICE static double at(const AnyView& view, s64 row, s64 column) {
    return util::load_element(view, row, column, 0).x;
  }

  /// The one under a tap, or -1 for padding.
  KUKRI_HOST_DEVICE s64 input_pixel(s64 out, s64 tap) const {
    s64 pixel = 0;
    s64 weight = 1;
    for (const Side& side : sides) {
      const s64 place = out % side.output * side.stride + tap % side.filter * side.dilation - side.padding;
      if (place < 0 || place >= side.input) return -1;
      pixel += place * weight;
      weight *= side.input;
      out /= side.output;
      tap /= side.filter;
    }
    return pixel + out * weight;
  }

  /// The one whose tap lies on an input pixel, or -1 if there is none.
  KUKRI_HOST_DEVICE s64 output_pixel(s64 in, s64 tap) const {
    s64 pixel = 0;
    s64 weight = 1;
    for (const Side& side : sides) {
      const s64 moved = in % side.input + side.padding - tap % side.filter * side.dilation;
      if (moved < 0 || moved % side.stride != 0 || moved / side.stride >= side.output) return -1;
      pixel += moved / side.stride * weight;
      weight *= side.output;
      in /= side.input;
      tap /= side.filter;
    }
    return pixel + in * weight;
  }
};

}  // namespace kukri::profiler
