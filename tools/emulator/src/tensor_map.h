/// @file
/// What the emulator keeps in a `CUtensorMap`.
#pragma once

#include <cuda.h>
#include <kukri/core/slot.h>

#include <array>

namespace kukri::emulator {

/// A tiled map of rank 3, which is the kind that `kukri/arch/tma.h` uses.
struct TiledMap {
  u64 mark = 0;
  char* base = nullptr;
  std::array<s64, 3> extents{};
  std::array<s64, 2> strides{};
  std::array<int, 3> box{};
  int element_bytes = 0;
  int swizzle_bytes = 0;  ///< 16 for none.
  bool rounds_to_tf32 = false;

  int line_bytes() const { return box[0] * element_bytes; }
  int box_bytes() const { return line_bytes() * box[1] * box[2]; }

  /// Fails the kernel unless `encode_tensor_map()` made `map`, and its first and last elements are in device memory.
  static TiledMap open(const char* instruction, const TensorMap& map);
};

/// Stands in for `cuTensorMapEncodeTiled`. It prints the rule that an illegal map breaks, which the driver does not.
CUresult encode_tensor_map(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* base,
                           const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
                           const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                           CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill);

}  // namespace kukri::emulator
