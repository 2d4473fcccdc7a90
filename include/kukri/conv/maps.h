/// @file
/// Which convolutions TMA can fetch, and their tensor maps.
#pragma once

#include <kukri/conv/make_walk.h>
#include <kukri/device/check_view.h>
#include <kukri/device/make_slot.h>

namespace kukri::detail {

/// The places of a walk along one side, as TMA's im2col mode is told them.
struct PixelWindow {
  int lower;       ///< From the first pixel to the first place.
  s64 upper;       ///< From the last pixel to the last place.
  s64 most_shift;  ///< From a place to its furthest tap.

  PixelWindow(const Walk& walk, int i) : lower(walk.sides[i].lower) {
    const Walk::Side& side = walk.sides[i];
    const Phases::Side& phases = walk.phases.sides[i];
    upper = lower + s64{side.places - 1} * side.stride - (side.pixels - 1);
    most_shift =
        walk.phases.count > 0 ? (s64{phases.count} - 1 + side.reach) / phases.stride : s64{side.taps - 1} * side.step;
  }

  /// The sides share 16 bits for each of the three.
  bool fits(int dimensions) const {
    const int range = 1 << 16 / dimensions;
    return smaller<s64>(lower, upper) >= -range / 2 && larger<s64>(lower, upper) < range / 2 && most_shift < range;
  }
};

/// Whether the map of an operand has a matrix for each tap.
inline bool is_mapped_by_taps(const ConvShape& shape, Operand operand, const Walk& walk) {
  const ConvRole role = role_of(shape.pass, operand);
  return role == ConvRole::TurnedFilters || (role == ConvRole::Matrix && walk.tap_depth != walk.channels);
}

/// An operand's `ConvShape::memory()`, or a repacked copy, as its iterator addresses it. Filters get a line each.
inline AnyView as_read(const ConvShape& shape, Operand operand, const Walk& walk, AnyView memory, bool by_tma) {
  const s64 taps = shape.taps();
  if (by_tma && is_mapped_by_taps(shape, operand, walk))
    return {memory.type, memory.data, shape.filters, memory.columns, taps * memory.ld, taps, memory.ld};
  if (role_of(shape.pass, operand) != ConvRole::Matrix || operand == Operand::A) return memory;
  memory.rows = shape.group_filters();
  memory.columns *= taps;
  memory.ld *= taps;
  return memory;
}

/// What keeps TMA from fetching patches into `tile`, or null.
inline const char* patch_obstacle(const ConvShape& shape, const Walk& walk, const AnyView& memory,
                                  const OperandTile& tile) {
  constexpr int kMostStride = 8;
  if (memory.empty()) return "images with no pixels";
  if (!tma_can_reach(memory) || memory.ld < memory.columns * shape.groups)
    return "pixels that are not aligned to 16 bytes";
  for (int i = 0; i < shape.dimensions; ++i) {
    if (shape.pass == ConvPass::DataGradient && walk.sides[i].stride > 1) return "this stride with this epilogue";
    if (walk.sides[i].stride > kMostStride) return "a stride above 8";
    if (!PixelWindow(walk, i).fits(shape.dimensions)) return "so much padding or so wide a filter";
  }
  // What follows a group's channels may be NaN, and what follows a tap's is due in the next columns.
  const bool is_whole = tile.k_major ? shape.groups == 1 || walk.tap_depth == walk.channels
                                     : shape.taps() == 1 || walk.channels % tile.layout.panel_length() == 0;
  if (!is_whole) return "channels that do not fill the tile's panels";
  return most_taps(walk) * walk.tap_depth > kMaxExtent ? "so long a patch" : nullptr;
}

/// The same for either operand.
inline const char* tma_obstacle(const ConvShape& shape, const Walk& walk, Operand operand, const AnyView& memory,
                                const OperandTile& tile) {
  if (role_of(shape.pass, operand) == ConvRole::Patches) return patch_obstacle(shape, walk, memory, tile);
  const bool reaches = tma_can_reach(as_read(shape, operand, walk, memory, true));
  return reaches ? nullptr : "channels that are not aligned to 16 bytes";
}

/// Gives `slot` an im2col map of `images`, which has a row for each pixel and all groups' channels.
KUKRI_HIDDEN inline Status add_pixel_map(Slot& slot, const AnyView& images, const Walk& walk, int dimensions,
                                         const Box& box) {
  using Encode = int(EncodedMap * map, MapElement element, u32 rank, void* base, const u64* extents, const u64* strides,
                     const int* lower, const int* upper, u32 channels, u32 pixels, const u32* steps,
                     MapInterleave interleave, MapSwizzle swizzle, MapPromotion promotion, MapFill fill);
  static Encode* const kEncode = [] {
    Encode* found = nullptr;
    find_in_driver("cuTensorMapEncodeIm2col", found);
    return found;
  }();
  const Slot place = make_slot(images);
  u64 extents[5] = {static_cast<u64>(images.columns)};
  u64 strides[4] = {static_cast<u64>(place.line_stride)};
  u32 steps[5] = {1, 1, 1, 1, 1};
  int lower[3]{};
  int upper[3]{};
  s64 count = images.rows;
  for (int i = 0; i < dimensions; ++i) {
    const Walk::Side& side = walk.sides[i];
    extents[1 + i] = side.pixels;
    strides[1 + i] = strides[i] * side.pixels;
    steps[1 + i] = side.stride;
    lower[i] = side.lower;
    upper[i] = static_cast<int>(PixelWindow(walk, i).upper);
    count /= side.pixels;
  }
  extents[1 + dimensions] = count;
  EncodedMap map;
  const int error = kEncode(&map, box.element(), dimensions + 2, place.data, extents, strides, lower, upper,
                            box.layout.panel_length(), box.lines, steps, MapInterleave::None, box.swizzle(),
                            MapPromotion::Bytes128, MapFill::Zeros);
  if (error != 0)
    return {StatusCode::CudaError, "could not make a tensor map of %lld images: driver error %d", count, error};
  slot.map = map;
  slot.mapped = true;
  return {};
}

}  // namespace kukri::detail
