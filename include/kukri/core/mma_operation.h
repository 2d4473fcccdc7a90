/// @file
/// Descriptions of tensor-core instructions and of their shared-memory operands.
#pragma once

#include <kukri/core/tile_layout.h>
#include <kukri/core/types.h>

namespace kukri {

/// One form of `wgmma`, with 64 rows, or of `mma.sync`, with 16. An f32 operand is read as tf32.
struct MmaOperation {
  DataType a = DataType::F16;
  DataType b = DataType::F16;
  DataType accumulator = DataType::F32;
  bool saturating = false;
  int n = 8;
  bool a_k_major = true;  ///< For operands in shared memory.
  bool b_k_major = true;
  /// Whether A has only two of every four elements along K. A fifth register then holds their places, two bits each.
  /// With g = lane / 4 and t = lane % 4, a register of 16-bit elements has 16 places along K of row g, and then the
  /// same of row g + 8, from k = 16 t on for t < 2. One of 8-bit elements has 32 of row g + 8 (t % 2), from k = 32 (t /
  /// 2) on.
  bool sparse = false;

  /// 32 bytes, or eight f64. It is twice that if A is sparse.
  KUKRI_HOST_DEVICE constexpr int k() const { return detail::larger(8, (sparse ? 64 : 32) / size_of(a)); }
};

/// The `wgmma` descriptor of an operand that starts `address` bytes into shared memory, before swizzling.
/// A multiple of 16 bytes, divided by 16, can be added to it.
KUKRI_HOST_DEVICE constexpr u64 wgmma_descriptor(const OperandTile& tile, SharedAddress address) {
  const int width = tile.layout.panel_bytes;
  const u64 eight_lines = 8 * width / 16;
  const u64 panel = tile.layout.panel_stride() / 16;
  // The two strides trade places for one layout alone.
  const bool traded = width == 16 && !tile.k_major;
  const u64 leading = traded ? eight_lines : panel;
  const u64 stride = traded ? panel : eight_lines;
  const u64 swizzle = width == 16 ? 0 : width == 32 ? 3 : 128 / width;
  return (address & 0x3FFFF) >> 4 | leading << 16 | stride << 32 | swizzle << 62;
}

}  // namespace kukri
