/// @file
/// What the emulator keeps in a `CUtensorMap` of the im2col mode.
#pragma once

#include "tensor_map.h"

namespace kukri::emulator {

/// Its dimensions are the channel, one to three of space from the fastest on, and the image.
struct PixelMap : MapBase {
  std::array<s64, 5> extents{};
  std::array<s64, 4> strides{};
  std::array<s16, 3> lower{};  ///< From the first pixel to the start of the window.
  std::array<s16, 3> upper{};  ///< From the last pixel to its end.
  std::array<u8, 3> steps{};
  u8 dimensions = 0;
  s16 places = 0;  ///< That one instruction loads.

  /// Where the pixels of a load start, or null for those outside the tensor. `first` is a place and its image.
  std::vector<char*> find_pixels(std::span<const int> first, const u16* offsets) const;

  static bool is_one(const TensorMap& map);

  /// Fails the kernel unless `encode_pixel_map()` made `map`, and its first and last elements are in device memory.
  static PixelMap open(const char* instruction, const TensorMap& map);
};

/// Stands in for `cuTensorMapEncodeIm2col`.
CUresult encode_pixel_map(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* base,
                          const cuuint64_t* extents, const cuuint64_t* strides, const int* lower, const int* upper,
                          cuuint32_t channels, cuuint32_t places, const cuuint32_t* steps,
                          CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                          CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill);

}  // namespace kukri::emulator
