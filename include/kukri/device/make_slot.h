/// @file
/// Turns views into kernel parameters and tensor maps.
#pragma once

#include <cuda.h>
#include <kukri/core/matrix_view.h>
#include <kukri/core/slot.h>
#include <kukri/core/tile_layout.h>
#include <kukri/device/cuda_status.h>

namespace kukri::detail {

/// A slot without a tensor map. Strides that are never multiplied by anything but 0 do not count against alignment.
inline Slot make_slot(const AnyView& view) {
  const s64 bytes = size_of(view.type.element);
  Slot slot{};
  slot.data = const_cast<char*>(static_cast<const char*>(view.data));
  slot.line_stride = view.lines() > 1 ? view.ld * bytes : round_up<s64>(view.line_length() * bytes, 16);
  slot.batch_stride = view.batch_count > 1 ? view.batch_stride * bytes : 0;
  slot.aligned = (reinterpret_cast<u64>(view.data) | slot.line_stride | slot.batch_stride) % 16 == 0;
  return slot;
}

/// Whether a tensor map can describe the view.
inline bool tma_can_reach(const AnyView& view) {
  const Slot slot = make_slot(view);
  return slot.aligned && slot.line_stride >= view.line_length() * size_of(view.type.element);
}

/// The driver's encoder, or null. Asking the runtime for it spares users a link to libcuda.
KUKRI_HIDDEN inline decltype(&cuTensorMapEncodeTiled) tensor_map_encoder() {
  static void* const encoder = [] {
    void* function = nullptr;
    cudaDriverEntryPointQueryResult found{};
    const cudaError_t error =
        cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault, &found);
    return error == cudaSuccess && found == cudaDriverEntryPointSuccess ? function : nullptr;
  }();
  return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encoder);
}

/// Gives `slot` a map of `view`, which TMA can reach. A box is `box_lines` lines of one panel of `layout`.
KUKRI_HIDDEN inline Status add_tensor_map(Slot& slot, const AnyView& view, const TileLayout& layout, int box_lines) {
  const auto encode = tensor_map_encoder();
  if (encode == nullptr) return {StatusCode::NotSupported, "the driver has no tensor maps; it must support CUDA 12"};

  const bool batched = slot.batch_stride != 0;
  const cuuint64_t extents[] = {static_cast<u64>(view.line_length()), static_cast<u64>(view.lines()),
                                static_cast<u64>(batched ? view.batch_count : 1)};
  const cuuint64_t strides[] = {static_cast<u64>(slot.line_stride),
                                static_cast<u64>(batched ? slot.batch_stride : slot.line_stride)};
  const cuuint32_t box[] = {static_cast<u32>(layout.panel_length()), static_cast<u32>(box_lines), 1};
  const cuuint32_t steps[] = {1, 1, 1};
  const CUtensorMapDataType type =
      layout.element_bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT32;
  const auto swizzle = static_cast<CUtensorMapSwizzle>(__builtin_ctz(layout.panel_bytes / 16));

  CUtensorMap map;
  const CUresult result = encode(&map, type, 3, slot.data, extents, strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                 swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (result != CUDA_SUCCESS) {
    return {StatusCode::CudaError, "could not make a tensor map of a %lld x %lld matrix: driver error %d", view.rows,
            view.columns, static_cast<int>(result)};
  }
  slot.map = reinterpret_bits<TensorMap>(map);
  slot.mapped = true;
  return {};
}

}  // namespace kukri::detail
