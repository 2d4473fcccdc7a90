/// @file
/// The driver's `cuTensorMapEncodeTiled`. It is declared here, since `<cuda.h>` is slow to compile for one function.
#pragma once

#include <cuda_runtime_api.h>
#include <kukri/core/slot.h>

namespace kukri::detail {

enum class MapElement : u32 { U8 = 0, U16 = 1, U32 = 2, U64 = 4, Tf32 = 11 };
enum class MapInterleave : u32 { None = 0 };
enum class MapSwizzle : u32 { None = 0, Bytes32 = 1, Bytes64 = 2, Bytes128 = 3 };
enum class MapPromotion : u32 { Bytes128 = 2, Bytes256 = 3 };
enum class MapFill : u32 { Zeros = 0 };

struct alignas(128) EncodedMap : TensorMap {};

/// Returns 0, or the driver's error.
using TensorMapEncoder = int(EncodedMap* map, MapElement element, u32 rank, void* base, const u64* extents,
                             const u64* strides, const u32* box, const u32* steps, MapInterleave interleave,
                             MapSwizzle swizzle, MapPromotion promotion, MapFill fill);

/// The encoder as CUDA 12.0 defined it, or null. Asking the runtime for it spares users a link to libcuda.
KUKRI_HIDDEN inline TensorMapEncoder* tensor_map_encoder() {
  static void* const encoder = [] {
    void* function = nullptr;
    cudaDriverEntryPointQueryResult found{};
    const cudaError_t error =
        cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault, &found);
    return error == cudaSuccess && found == cudaDriverEntryPointSuccess ? function : nullptr;
  }();
  return reinterpret_cast<TensorMapEncoder*>(encoder);
}

}  // namespace kukri::detail
