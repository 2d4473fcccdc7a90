/// @file
/// The few functions of the driver that Kukri calls. They are declared here, since `<cuda.h>` is slow to compile.
#pragma once

#include <cuda_runtime_api.h>
#include <kukri/core/slot.h>

struct CUctx_st;  // NOLINT(readability-identifier-naming): the driver's.

namespace kukri::detail {

enum class MapElement : u32 { U8 = 0, U16 = 1, U32 = 2, U64 = 4, Tf32 = 11 };
enum class MapInterleave : u32 { None = 0 };
enum class MapSwizzle : u32 { None = 0, Bytes32 = 1, Bytes64 = 2, Bytes128 = 3 };
enum class MapPromotion : u32 { Bytes128 = 2, Bytes256 = 3 };
enum class MapFill : u32 { Zeros = 0 };

struct alignas(128) EncodedMap : TensorMap {};

enum class ResourceType : u32 { Sms = 1 };

/// The driver's `CUdevResource`.
struct SmResource {
  u32 before[24];
  u32 count;
  u32 after[11];
};

/// Each returns 0, or the driver's error. One that the driver lacks is null.
struct Driver {
  int (*encode_map)(EncodedMap* map, MapElement element, u32 rank, void* base, const u64* extents, const u64* strides,
                    const u32* box, const u32* steps, MapInterleave interleave, MapSwizzle swizzle,
                    MapPromotion promotion, MapFill fill);
  int (*context_id)(CUctx_st* context, u64* id);
  int (*context_resource)(CUctx_st* context, SmResource* resource, ResourceType type);
  int (*stream_context)(cudaStream_t stream, CUctx_st** context);
  int (*push_context)(CUctx_st* context);
  int (*pop_context)(CUctx_st** context);
};

/// The function as a version of CUDA defined it. Asking the runtime for it spares users a link to libcuda.
template <class Function>
void find_in_driver(const char* name, Function*& function, unsigned version = 12000) {
  void* address = nullptr;
  if (cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableLegacyStream) != cudaSuccess)
    static_cast<void>(cudaGetLastError());
  function = reinterpret_cast<Function*>(address);
}

KUKRI_HIDDEN inline const Driver& driver() {
  static const Driver kFunctions = [] {
    Driver found{};
    find_in_driver("cuTensorMapEncodeTiled", found.encode_map);
    find_in_driver("cuCtxGetId", found.context_id);
    find_in_driver("cuCtxGetDevResource", found.context_resource, 12040);
    find_in_driver("cuStreamGetCtx", found.stream_context);
    find_in_driver("cuCtxPushCurrent", found.push_context);
    find_in_driver("cuCtxPopCurrent", found.pop_context);
    return found;
  }();
  return kFunctions;
}

}  // namespace kukri::detail
