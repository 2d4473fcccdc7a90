/// @file
/// The values with which operands are filled.
#pragma once

#include <kukri/util/any_element.h>

namespace kukri::profiler {

/// Sets element `index` of an array to a normal random value that depends only on `seed` and `index`. Zeros and small
/// integers would flatter every kernel, since the GPU's clock follows its power. Integers have a deviation of an
/// eighth of their range.
KUKRI_HOST_DEVICE void store_random(DataType type, void* data, s64 index, u64 seed) {
  // SplitMix64, then Box and Muller.
  u64 bits = (static_cast<u64>(index) + (seed << 48)) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
  bits ^= bits >> 31;
  const double radius = sqrt(-2 * log((static_cast<double>(bits >> 32) + 1) * 0x1p-32));
  const double angle = 6.283185307179586 * static_cast<double>(bits & 0xFFFFFFFF) * 0x1p-32;
  const double scale = is_integer(type) ? static_cast<double>(s64{1} << (8 * size_of(type) - 3)) : 1;
  const double mean = type == DataType::U8 ? 128 : 0;
  util::store_element(type, data, index, {mean + scale * radius * cos(angle), radius * sin(angle)});
}

}  // namespace kukri::profiler
