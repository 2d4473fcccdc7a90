/// @file
/// Turns views into kernel parameters and tensor maps.
#pragma once

#include <kukri/core/matrix_view.h>
#include <kukri/core/slot.h>
#include <kukri/core/tile_layout.h>
#include <kukri/device/cuda_status.h>
#include <kukri/device/driver.h>

namespace kukri::detail {

/// A slot without a tensor map. Strides that are never multiplied by anything but 0 do not count against alignment.
inline Slot make_slot(const AnyView& view) {
  const s64 bytes = size_of(view.type.element);
  const s64 batch_stride = view.indirect ? s64{sizeof(void*)} : view.batch_stride * bytes;
  return {.data = const_cast<char*>(static_cast<const char*>(view.data)),
          .line_stride = view.lines() > 1 ? view.ld * bytes : round_up<s64>(view.line_length() * bytes, 16),
          .batch_stride = view.batch_count > 1 ? batch_stride : 0,
          .matrix_bytes = ((view.lines() - 1) * view.ld + view.line_length()) * bytes,
          .indirect = view.indirect};
}

/// Whether every line is known to start on a multiple of 16 bytes.
inline bool is_aligned(const AnyView& view) {
  const Slot slot = make_slot(view);
  return !view.indirect && (reinterpret_cast<u64>(view.data) | slot.line_stride | slot.batch_stride) % 16 == 0;
}

/// Whether whole copies of 16 bytes make up the view.
inline bool async_can_reach(const AnyView& view) {
  return is_aligned(view) && view.line_length() * size_of(view.type.element) % 16 == 0;
}

/// Whether a tensor map can describe the view.
inline bool tma_can_reach(const AnyView& view) {
  const s64 line_bytes = view.line_length() * size_of(view.type.element);
  return is_aligned(view) && make_slot(view).line_stride >= line_bytes && line_bytes / 8 < s64{1} << 31;
}

/// A box is `lines` lines of one panel of `layout`.
struct Box {
  TileLayout layout;
  int lines;
  bool reads_ahead = false;  ///< Whether L2 also fetches the 128 bytes beside each that are asked for.
  bool rounds_to_tf32 = false;

  MapElement element() const {
    constexpr MapElement kWords[] = {MapElement::U8, MapElement::U16, MapElement::U32, MapElement::U64};
    return rounds_to_tf32 ? MapElement::Tf32 : kWords[__builtin_ctz(layout.element_bytes / layout.map_words())];
  }

  MapSwizzle swizzle() const {
    return static_cast<MapSwizzle>(layout.swizzled() ? __builtin_ctz(layout.panel_bytes / 16) : 0);
  }
};

/// Gives `slot` a map of `view`, which TMA can reach. A context is current.
KUKRI_HIDDEN inline Status add_tensor_map(Slot& slot, const AnyView& view, const Box& box) {
  const TileLayout& layout = box.layout;
  const Slot place = make_slot(view);
  const bool batched = place.batch_stride != 0;
  const u64 extents[] = {static_cast<u64>(view.line_length() * layout.map_words()), static_cast<u64>(view.lines()),
                         static_cast<u64>(batched ? view.batch_count : 1)};
  const u64 strides[] = {static_cast<u64>(place.line_stride),
                         static_cast<u64>(batched ? place.batch_stride : place.line_stride)};
  const u32 sides[] = {static_cast<u32>(layout.panel_length() * layout.map_words()), static_cast<u32>(box.lines), 1};
  const u32 steps[] = {1, 1, 1};

  EncodedMap map;
  const int error = driver().encode_map(
      &map, box.element(), 3, place.data, extents, strides, sides, steps, MapInterleave::None, box.swizzle(),
      box.reads_ahead ? MapPromotion::Bytes256 : MapPromotion::Bytes128, MapFill::Zeros);
  if (error != 0) {
    return {StatusCode::CudaError, "could not make a tensor map of a %lld x %lld matrix: driver error %d", view.rows,
            view.columns, error};
  }
  slot.map = map;
  slot.mapped = true;
  return {};
}

}  // namespace kukri::detail
