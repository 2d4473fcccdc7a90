// On a GPU, these hold the emulator's model of the im2col mode, and the limits that the planner keeps, to the hardware.
#include <kukri/arch/barrier.h>
#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/arch/tma_pixels.h>
#include <kukri/conv/maps.h>

#include "support/launch.h"
#include "support/matrix.h"

namespace kukri::test::tma_pixels_test {
namespace {

using detail::Walk;

constexpr TileLayout kLayout{4, 64, 8, 32};
constexpr int kImages = 3;
constexpr int kChannels = 12;

/// Loads the channels from 8 on into both blocks of the cluster, or into a lone one. Block b unpacks into matrix b.
template <int kDimensions>
__global__ void load_pixels(const __grid_constant__ Slot slot, Array<int, kDimensions + 2> first,
                            Array<u16, kDimensions> offsets, f32* out) {
  const SharedAddress tile = arch::shared_base();
  const SharedAddress barrier = tile + 4096;
  constexpr TileLayout layout = kLayout;
  if (arch::thread_index() == 0) {
    arch::barrier_init(barrier, 1);
    arch::fence_barrier_init();
  }
  arch::sync_cluster();
  if (arch::thread_index() == 0) {
    arch::barrier_arrive_expecting(barrier, layout.bytes());
    if (arch::block_count() == 1) arch::tma_load_pixels(tile, slot.map, first, offsets, barrier);
    if (arch::block_index() == 1) arch::tma_multicast_pixels(tile, slot.map, first, offsets, barrier, 3);
  }
  arch::barrier_wait(barrier, 0);
  for (int i = arch::thread_index(); i < 64 * 8; i += 32)
    out[arch::block_index() * 64 * 8 + i] = arch::load_shared<f32>(tile + layout.offset(i / 8, i % 8));
  arch::sync_cluster();
}

cf64 numbered(s64 pixel, s64 channel, s64 /*batch*/) { return {static_cast<double>(1 + 16 * pixel + channel), 0}; }

/// Loads from place `start` on, under the last tap.
template <int kDimensions>
testing::AssertionResult loads(const Walk& walk, int start) {
  int area = 1;
  Array<int, kDimensions + 2> first{8};
  Array<u16, kDimensions> offsets{};
  first[kDimensions + 1] = start;
  for (int i = 0; i < kDimensions; ++i) {
    const Walk::Side& side = walk.sides[i];
    if (!detail::PixelWindow(walk, i).fits(kDimensions)) return testing::AssertionFailure() << "the planner refuses it";
    area *= side.pixels;
    first[1 + i] = side.lower + first[kDimensions + 1] % side.places * side.stride;
    first[kDimensions + 1] /= side.places;
    offsets[i] = static_cast<u16>((side.taps - 1) * side.step);
  }
  const Matrix images({DataType::F32}, s64{kImages} * area, kChannels, numbered);
  Slot slot{};
  util::throw_if_failed(detail::add_pixel_map(slot, images.view(), walk, kDimensions, {kLayout, kLayout.lines}));
  const auto expected = [&](s64 line, s64 channel, s64) {
    s64 place = start + line;
    s64 pixel = 0;
    for (s64 i = 0, weight = 1; i < kDimensions; weight *= walk.sides[i++].pixels) {
      const Walk::Side& side = walk.sides[i];
      const s64 at = side.lower + place % side.places * side.stride + offsets[static_cast<int>(i)];
      if (at < 0 || at >= side.pixels) return cf64{};
      pixel += at * weight;
      place /= side.places;
    }
    return place < kImages && 8 + channel < kChannels ? numbered(place * area + pixel, 8 + channel, 0) : cf64{};
  };
  for (const int blocks : {1, 2}) {
    Matrix out({DataType::F32}, 64, 8, {}, {}, blocks);
    launch<load_pixels<kDimensions>>({.blocks = blocks, .cluster = blocks}, slot, first, offsets,
                                     out.as<f32, RowMajor>().data);
    if (testing::AssertionResult result = out.holds(expected); !result) return result;
  }
  return testing::AssertionSuccess();
}

// A side is its pixels, its places, the first of those, their stride, its taps and their step.

TEST(TmaPixels, WalksFromRowToRowAndImageToImage) {
  const Walk walk{{{7, 4, -1, 2, 2, 1}, {5, 6, -2, 1, 3, 1}, {3, 2, 0, 3, 1, 1}}};
  for (const int start : {0, 5, 61, 140, 0x7FFFF000}) {
    EXPECT_TRUE(loads<1>(walk, start)) << start;
    EXPECT_TRUE(loads<2>(walk, start)) << start;
    EXPECT_TRUE(loads<3>(walk, start)) << start;
  }
}

TEST(TmaPixels, AWindowMayStartInsideTheImageAndEndPastIt) {
  EXPECT_TRUE(loads<2>({{{9, 3, 2, 8, 2, 2}, {4, 2, 1, 1, 1, 1}}}, 1));
  EXPECT_TRUE(loads<2>({{{1, 1, 0, 1, 1, 1}, {1, 1, 0, 1, 1, 1}}}, 0));
}

/// The corners are as far out as they can be, and so is the offset.
template <int kDimensions>
testing::AssertionResult loads_at_the_limits(int side) {
  constexpr int kHalf = (1 << 16 / kDimensions) / 2;
  Walk walk;
  walk.sides[side] = {kHalf + 9, 3 * kHalf + 8, -kHalf, 1, 2, 2 * kHalf - 1};
  return loads<kDimensions>(walk, 3 * kHalf - 20);
}

TEST(TmaPixels, ReachesItsLimits) {
  EXPECT_TRUE(loads_at_the_limits<1>(0));
  for (int side = 0; side < 2; ++side) EXPECT_TRUE(loads_at_the_limits<2>(side)) << side;
  for (int side = 0; side < 3; ++side) EXPECT_TRUE(loads_at_the_limits<3>(side)) << side;
}

TEST(TmaPixels, TheDriverRefusesWhatThePlannerDoes) {
  const Matrix images({DataType::F32}, 300, kChannels);
  for (const Walk::Side& side : {Walk::Side{300, 9, -129}, {300, 428, 0}, {300, 171, 0}}) {
    Slot slot{};
    EXPECT_FALSE(detail::PixelWindow({{side}}, 0).fits(2));
    EXPECT_FALSE(detail::add_pixel_map(slot, images.view(), {{side}}, 2, {kLayout, kLayout.lines}).ok());
  }
}

}  // namespace
}  // namespace kukri::test::tma_pixels_test
