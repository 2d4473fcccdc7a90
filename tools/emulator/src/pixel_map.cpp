#include "pixel_map.h"

#include <algorithm>
#include <cstring>

#include "fault.h"

namespace kukri::emulator {
namespace {

constexpr u64 kPixelMark = 0x6c786970726b756b;

/// The dimensions share 16 bits for each corner, and for the offsets.
int range_of(int dimensions) { return 1 << 16 / dimensions; }

}  // namespace

std::vector<char*> PixelMap::find_pixels(std::span<const int> first, const u16* offsets) const {
  if (std::ssize(first) != dimensions + 1)
    fail("illegal instruction: {} coordinates for a map of rank {}", first.size() + 1, dimensions + 2);
  std::array<s64, 4> place{};
  std::ranges::copy(first, place.begin());
  const auto is_past = [&](int i) { return place[i] >= extents[1 + i] + upper[i]; };
  for (int i = 0; i < dimensions; ++i) {
    if (place[i] < lower[i] || is_past(i))
      fail("illegal instruction: the place {} lies outside the map's window", place[i]);
    if (offsets[i] >= range_of(dimensions))
      fail("illegal instruction: an offset is {}, not below {}", offsets[i], range_of(dimensions));
  }
  std::vector<char*> found(places, base);
  for (char*& pixel : found) {
    for (int i = 0; i <= dimensions && pixel != nullptr; ++i) {
      const s64 at = place[i] + (i < dimensions ? offsets[i] : 0);
      pixel = at >= 0 && at < extents[1 + i] ? pixel + at * strides[i] : nullptr;
    }
    int i = 0;
    for (; i < dimensions && (place[i] += steps[i], is_past(i)); ++i) place[i] = lower[i];
    if (i == dimensions) ++place[i];
  }
  return found;
}

bool PixelMap::is_one(const TensorMap& map) { return map.words[0] == kPixelMark; }

PixelMap PixelMap::open(const char* instruction, const TensorMap& map) {
  PixelMap opened;
  std::memcpy(static_cast<void*>(&opened), &map, sizeof opened);
  opened.check(instruction, kPixelMark, {opened.extents.data(), opened.dimensions + std::size_t{2}},
               opened.strides.data());
  return opened;
}

CUresult encode_pixel_map(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* base,
                          const cuuint64_t* extents, const cuuint64_t* strides, const int* lower, const int* upper,
                          cuuint32_t channels, cuuint32_t places, const cuuint32_t* steps,
                          CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                          CUtensorMapL2promotion /*promotion*/, CUtensorMapFloatOOBfill fill) {
  static_assert(sizeof(PixelMap) <= sizeof(CUtensorMap));
  return encode(map, [&](void* target) {
    if (rank < 3 || rank > 5) fail("the rank is {}, not from 3 to 5", rank);
    if (places < 1 || places > 1024) fail("a load has {} pixels, not from 1 to 1024", places);
    if (steps[0] != 1 || steps[rank - 1] != 1) fail("steps along the channels or the images are not modelled");
    PixelMap encoded{{kPixelMark, type, base, {extents, rank}, strides, channels, interleave, swizzle, fill}};
    encoded.dimensions = rank - 2;
    encoded.places = static_cast<s16>(places);
    std::copy_n(extents, rank, encoded.extents.begin());
    std::copy_n(strides, rank - 1, encoded.strides.begin());
    const int half = range_of(encoded.dimensions) / 2;
    for (int i = 0; i < encoded.dimensions; ++i) {
      for (const int corner : {lower[i], upper[i]}) {
        if (corner < -half || corner >= half) fail("a corner is {}, not from {} to {}", corner, -half, half - 1);
      }
      if (encoded.extents[1 + i] + upper[i] <= lower[i]) fail("the window is empty");
      if (steps[1 + i] < 1 || steps[1 + i] > 8) fail("a step is {}, not from 1 to 8", steps[1 + i]);
      encoded.lower[i] = static_cast<s16>(lower[i]);
      encoded.upper[i] = static_cast<s16>(upper[i]);
      encoded.steps[i] = steps[1 + i];
    }
    std::memcpy(target, &encoded, sizeof encoded);
  });
}

}  // namespace kukri::emulator
