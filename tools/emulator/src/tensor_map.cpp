#include "tensor_map.h"

#include <fmt/format.h>

#include <cstdint>
#include <cstring>

#include "fault.h"
#include "global_memory.h"

namespace kukri::emulator {
namespace {

constexpr u64 kMark = 0x70616d69726b756b;

int bytes_of(CUtensorMapDataType type) {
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

void check_side(u32 side) {
  if (side < 1 || side > 256) fail("a side of the box is {}, not from 1 to 256", side);
}

}  // namespace

MapBase::MapBase(u64 mark, CUtensorMapDataType type, void* base, std::span<const cuuint64_t> extents,
                 const cuuint64_t* strides, u32 width, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                 CUtensorMapFloatOOBfill fill)
    : mark(mark),
      base(static_cast<char*>(base)),
      width(static_cast<s16>(width)),
      element_bytes(bytes_of(type)),
      swizzle_bytes(16 << swizzle),
      rounds_to_tf32(type == CU_TENSOR_MAP_DATA_TYPE_TFLOAT32) {
  if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE || fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE ||
      swizzle > CU_TENSOR_MAP_SWIZZLE_128B)
    fail("only dense maps with zero fill are modelled");
  if (reinterpret_cast<std::uintptr_t>(base) % 16 != 0) fail("the base is not a multiple of 16");
  for (const u64 extent : extents) {
    if (extent < 1 || extent > u64{1} << 32) fail("an extent is {}, not from 1 to 2^32", extent);
  }
  for (const u64 stride : std::span(strides, extents.size() - 1)) {
    if (stride % 16 != 0 || stride >= u64{1} << 40) fail("a stride is {}, not a multiple of 16 below 2^40", stride);
  }
  check_side(width);
  if (line_bytes() % 16 != 0) fail("the box is {} bytes wide, not a multiple of 16", line_bytes());
  if (swizzle_bytes > 16 && line_bytes() != swizzle_bytes)
    fail("the box is {} bytes wide but its swizzle {}", line_bytes(), swizzle_bytes);
}

void MapBase::check(const char* instruction, u64 wanted, std::span<const s64> extents, const s64* strides) const {
  if (mark != wanted) fail("illegal tensor map: {} was given one that was never encoded for its mode", instruction);
  // An H100 faults on a base that is not mapped, even if no box reaches it.
  s64 last = (extents[0] - 1) * element_bytes;
  for (std::size_t i = 1; i < extents.size(); ++i) last += (extents[i] - 1) * strides[i - 1];
  for (const char* const end : {base, base + last / 16 * 16}) {
    if (!is_global(end, 1)) {
      fail("illegal tensor map: {} was given one that {} at {}, which no device allocation holds", instruction,
           end == base ? "starts" : "ends", fmt::ptr(end));
    }
  }
}

CUresult encode(CUtensorMap* map, const std::function<void(void* target)>& make) {
  try {
    *map = {};
    make(map);
    return CUDA_SUCCESS;
  } catch (const Fault& fault) {
    fmt::print(stderr, "kukri emulator: illegal tensor map: {}\n", fault.what());
    return CUDA_ERROR_INVALID_VALUE;
  }
}

std::vector<char*> TiledMap::find_lines(s64 first_line, s64 first_matrix) const {
  std::vector<char*> found;
  for (s64 matrix = first_matrix; matrix < first_matrix + matrices; ++matrix) {
    for (s64 line = first_line; line < first_line + lines; ++line) {
      const bool inside = matrix >= 0 && matrix < extents[2] && line >= 0 && line < extents[1];
      found.push_back(inside ? base + (matrix * strides[1] + line * strides[0]) : nullptr);
    }
  }
  return found;
}

TiledMap TiledMap::open(const char* instruction, const TensorMap& map) {
  TiledMap opened;
  std::memcpy(static_cast<void*>(&opened), &map, sizeof opened);
  opened.check(instruction, kMark, opened.extents, opened.strides.data());
  return opened;
}

CUresult encode_tensor_map(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* base,
                           const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
                           const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                           CUtensorMapL2promotion /*promotion*/, CUtensorMapFloatOOBfill fill) {
  static_assert(sizeof(TiledMap) <= sizeof(CUtensorMap));
  return encode(map, [&](void* target) {
    if (rank != 3 || steps[0] != 1 || steps[1] != 1 || steps[2] != 1) fail("only dense maps of rank 3 are modelled");
    TiledMap encoded{{kMark, type, base, {extents, rank}, strides, box[0], interleave, swizzle, fill}};
    check_side(encoded.lines = static_cast<int>(box[1]));
    check_side(encoded.matrices = static_cast<int>(box[2]));
    std::copy_n(extents, 3, encoded.extents.begin());
    std::copy_n(strides, 2, encoded.strides.begin());
    std::memcpy(target, &encoded, sizeof encoded);
  });
}

}  // namespace kukri::emulator
