/// @file
/// What the emulator keeps in a `CUtensorMap`.
#pragma once

#include <cuda.h>
#include <kukri/core/slot.h>

#include <array>
#include <functional>
#include <span>
#include <vector>

namespace kukri::emulator {

/// What maps of every mode have.
struct MapBase {
  u64 mark = 0;
  char* base = nullptr;
  s16 width = 0;  ///< Of a box, in elements.
  u8 element_bytes = 0;
  u8 swizzle_bytes = 0;  ///< 16 for none.
  bool rounds_to_tf32 = false;

  MapBase() = default;

  /// Fails unless the arguments are legal and modelled.
  MapBase(u64 mark, CUtensorMapDataType type, void* base, std::span<const cuuint64_t> extents,
          const cuuint64_t* strides, u32 width, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
          CUtensorMapFloatOOBfill fill);

  int line_bytes() const { return width * element_bytes; }

  /// Fails the kernel unless the map has this mark, and its first and last elements are in device memory.
  void check(const char* instruction, u64 wanted, std::span<const s64> extents, const s64* strides) const;
};

/// Has `make` fill in `map`. If that fails it prints the broken rule, which the driver does not.
CUresult encode(CUtensorMap* map, const std::function<void(void* target)>& make);

/// A tiled map of rank 3, which is the kind that `kukri/arch/tma.h` uses.
struct TiledMap : MapBase {
  std::array<s64, 3> extents{};
  std::array<s64, 2> strides{};
  int lines = 0;     ///< Of a box.
  int matrices = 0;  ///< Of a box.

  /// Where the lines of a box start, or null for those outside the tensor.
  std::vector<char*> find_lines(s64 first_line, s64 first_matrix) const;

  /// Fails the kernel unless `encode_tensor_map()` made `map`, and its first and last elements are in device memory.
  static TiledMap open(const char* instruction, const TensorMap& map);
};

/// Stands in for `cuTensorMapEncodeTiled`.
CUresult encode_tensor_map(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* base,
                           const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
                           const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                           CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill);

}  // namespace kukri::emulator
