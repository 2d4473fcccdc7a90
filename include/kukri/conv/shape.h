/// @file
/// The numbers of a convolution, as a call keeps them, and the matrices that they make of its tensors.
#pragma once

#include <kukri/conv/images.h>

namespace kukri::detail {

/// What an operand is made of.
enum class ConvRole {
  Patches,        ///< A line for each pixel that the filter stands on, of the channels under each tap.
  TurnedFilters,  ///< A line for each tap, from the last on, and each filter, of that tap's channels.
  Matrix,         ///< The tensor as it lies: a line for each filter, or for each pixel.
};

KUKRI_HOST_DEVICE constexpr ConvRole role_of(ConvPass pass, Operand operand) {
  if ((pass == ConvPass::WeightGradient) == (operand == Operand::B)) return ConvRole::Patches;
  return pass == ConvPass::DataGradient ? ConvRole::TurnedFilters : ConvRole::Matrix;
}

constexpr Layout layout_of(ConvPass pass, Operand operand) {
  return role_of(pass, operand) == ConvRole::Matrix ? ColumnMajor : RowMajor;
}

/// Nothing is checked yet. Numbers that do not fit are held at the nearest that does, which is illegal too.
struct ConvShape {
  struct Side {
    int input = 1;
    int filter = 1;
    int output = 1;
    int stride = 1;
    int dilation = 1;
    int before = 0;
    int after = 0;

    bool operator==(const Side&) const = default;
  };

  /// What is wrong that the numbers do not show.
  enum class Flaw : u8 { None, AxisCount, FilterGaps, Strangers };

  ConvPass pass = ConvPass::None;
  u8 dimensions = 1;
  Flaw flaw = Flaw::None;
  bool arranged = false;  ///< Whether it has passed its checks, and the call's tensors are cut into its problems.
  bool phased = false;    ///< See `Phases`.
  int images = 0;
  int channels = 0;
  int filters = 0;
  int groups = 1;
  int filter_channels = 0;
  int output_images = 0;
  int output_channels = 0;
  Side sides[3]{};  ///< From the fastest axis on.

  ConvShape() = default;

  constexpr explicit ConvShape(const Convolution& given)
      : pass(given.pass),
        dimensions(static_cast<u8>(smaller(3, larger(1, given.x.dimensions)))),
        images(held(given.x.count)),
        channels(held(given.x.channels)),
        filters(held(given.f.count)),
        groups(held(given.geometry.groups)),
        filter_channels(held(given.f.channels)),
        output_images(held(given.y.count)),
        output_channels(held(given.y.channels)) {
    const ConvGeometry& g = given.geometry;
    const PerAxis& after = g.padding_after.count > 0 ? g.padding_after : g.padding;
    const PerAxis all[] = {given.x.extent, given.f.extent, given.y.extent, g.stride, g.dilation, g.padding, after};
    for (int i = 0, axis = dimensions - 1; axis >= 0; ++i, --axis) {
      const auto of = [&](int which) { return held(all[which][axis]); };
      sides[i] = {of(0), of(1), of(2), of(3), of(4), of(5), of(6)};
    }
    if (given.f.ld != given.f.channels) flaw = Flaw::FilterGaps;
    for (const PerAxis& each : all) {
      if (each.count != 1 && each.count != dimensions) flaw = Flaw::AxisCount;
    }
    if (given.x.dimensions != dimensions || given.f.dimensions != dimensions || given.y.dimensions != dimensions)
      flaw = Flaw::AxisCount;
  }

  /// `count` times one field of every side.
  constexpr s64 times(s64 count, int Side::* field) const {
    for (const Side& side : sides) count = held(count * (side.*field));
    return count;
  }

  constexpr s64 taps() const { return times(1, &Side::filter); }
  constexpr int group_filters() const { return filters / larger(1, groups); }

  /// The channels of one group, in the images that patches are cut from.
  constexpr int patch_channels() const { return pass == ConvPass::DataGradient ? group_filters() : filter_channels; }

  /// M, N and K, with the groups side by side.
  constexpr Array<s64, 3> product() const {
    const s64 patch = times(patch_channels(), &Side::filter);
    if (pass == ConvPass::DataGradient) return {times(images, &Side::input), channels, patch};
    const s64 pixels = times(images, &Side::output);
    return pass == ConvPass::Forward ? Array<s64, 3>{pixels, filters, patch} : Array<s64, 3>{filters, patch, pixels};
  }

  /// An operand's tensor, with a line for each pixel or tap and a matrix for each group. It starts as `first` does.
  constexpr AnyView memory(Operand operand, const AnyView& first) const {
    const auto batch = [&](s64 lines, s64 length, s64 ld, s64 stride) {
      return AnyView{{first.type.element, RowMajor}, first.data, lines, length, ld, groups, stride};
    };
    const s64 filter = times(filter_channels, &Side::filter);
    if (operand == Operand::A && pass != ConvPass::Forward)
      return batch(times(images, &Side::output), group_filters(), first.ld, group_filters());
    if (role_of(pass, operand) == ConvRole::Patches)
      return batch(times(images, &Side::input), filter_channels, first.ld, filter_channels);
    return batch(times(group_filters(), &Side::filter), filter_channels, filter_channels, group_filters() * filter);
  }

  bool operator==(const ConvShape&) const = default;

 private:
  static constexpr int held(s64 value) {
    constexpr s64 kMost = (s64{1} << 31) - 1;
    return static_cast<int>(smaller(kMost, larger(-kMost, value)));
  }
};

/// An operand's extents in the product, with the address and the `ld` of its tensor.
constexpr AnyView conv_view(Convolution convolution, const ConvShape& shape, Operand operand) {
  const bool is_a = operand == Operand::A;
  const AnyImages& tensor = convolution.of(operand);
  const Array<s64, 3> extents = shape.product();
  return {{tensor.element, layout_of(shape.pass, operand)},
          tensor.data,
          extents[is_a ? 0 : 2],
          extents[is_a ? 2 : 1],
          tensor.ld};
}

}  // namespace kukri::detail
