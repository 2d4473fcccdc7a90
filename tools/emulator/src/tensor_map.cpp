#include "tensor_map.h"

#include <fmt/format.h>

#include <cstdint>
#include <cstring>

#include "fault.h"
#include "global_memory.h"

namespace kukri::emulator {
namespace {

constexpr u64 kMark = 0x70616d69726b756b;

int element_bytes(CUtensorMapDataType type) {
  switch (type) {
    case CU_TENSOR_MAP_DATA_TYPE_UINT8:
      return 1;
    case CU_TENSOR_MAP_DATA_TYPE_UINT16:
      return 2;
    case CU_TENSOR_MAP_DATA_TYPE_UINT32:
    case CU_TENSOR_MAP_DATA_TYPE_TFLOAT32:
      return 4;
    case CU_TENSOR_MAP_DATA_TYPE_UINT64:
      return 8;
    default:
      fail("element type {} is not modelled", static_cast<int>(type));
  }
}

void validate(const TiledMap& map) {
  if (reinterpret_cast<std::uintptr_t>(map.base) % 16 != 0) fail("the base is not a multiple of 16");
  for (const s64 extent : map.extents) {
    if (extent < 1 || extent > s64{1} << 32) fail("an extent is {}, not from 1 to 2^32", extent);
  }
  for (const s64 stride : map.strides) {
    if (stride < 0 || stride % 16 != 0 || stride >= s64{1} << 40) {
      fail("a stride is {}, not a multiple of 16 below 2^40", stride);
    }
  }
  for (const int side : map.box) {
    if (side < 1 || side > 256) fail("a side of the box is {}, not from 1 to 256", side);
  }
  if (map.line_bytes() % 16 != 0) fail("the box is {} bytes wide, not a multiple of 16", map.line_bytes());
  if (map.swizzle_bytes > 16 && map.line_bytes() != map.swizzle_bytes) {
    fail("the box is {} bytes wide but its swizzle {}", map.line_bytes(), map.swizzle_bytes);
  }
}

}  // namespace

TiledMap TiledMap::open(const char* instruction, const TensorMap& map) {
  TiledMap opened;
  std::memcpy(static_cast<void*>(&opened), &map, sizeof opened);
  if (opened.mark != kMark) fail("illegal tensor map: {} was given one that was never encoded", instruction);
  // An H100 faults on a base that is not mapped, even if no box reaches it.
  const s64 last = (opened.extents[2] - 1) * opened.strides[1] + (opened.extents[1] - 1) * opened.strides[0] +
                   (opened.extents[0] - 1) * opened.element_bytes;
  for (const char* const end : {opened.base, opened.base + last / 16 * 16}) {
    if (!is_global(end, 1)) {
      fail("illegal tensor map: {} was given one that {} at {}, which no device allocation holds", instruction,
           end == opened.base ? "starts" : "ends", fmt::ptr(end));
    }
  }
  return opened;
}

CUresult encode_tensor_map(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* base,
                           const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
                           const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                           CUtensorMapL2promotion /*promotion*/, CUtensorMapFloatOOBfill fill) {
  static_assert(sizeof(TiledMap) <= sizeof(CUtensorMap));
  try {
    if (rank != 3 || interleave != CU_TENSOR_MAP_INTERLEAVE_NONE || fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE ||
        swizzle > CU_TENSOR_MAP_SWIZZLE_128B || steps[0] != 1 || steps[1] != 1 || steps[2] != 1) {
      fail("only dense maps of rank 3 with zero fill are modelled");
    }
    TiledMap encoded{.mark = kMark,
                     .base = static_cast<char*>(base),
                     .element_bytes = element_bytes(type),
                     .swizzle_bytes = 16 << swizzle,
                     .rounds_to_tf32 = type == CU_TENSOR_MAP_DATA_TYPE_TFLOAT32};
    std::copy_n(extents, 3, encoded.extents.begin());
    std::copy_n(strides, 2, encoded.strides.begin());
    std::copy_n(box, 3, encoded.box.begin());
    validate(encoded);
    *map = {};
    std::memcpy(map, &encoded, sizeof encoded);
    return CUDA_SUCCESS;
  } catch (const Fault& fault) {
    fmt::print(stderr, "kukri emulator: illegal tensor map: {}\n", fault.what());
    return CUDA_ERROR_INVALID_VALUE;
  }
}

}  // namespace kukri::emulator
