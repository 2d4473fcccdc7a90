/// @file
/// The device side of an epilogue's `PerBlock`.
#pragma once

#include <kukri/core/convert.h>
#include <kukri/epilogue/chunk.h>

namespace kukri::detail {

/// Its blocks start where chunks do, or within them.
template <class Traits, int kPort>
struct PerBlockPort {
  static constexpr PortType kType = Traits::kBlueprint.signature.ports[kPort];
  using Element = ElementOf<kType.matrix.element>;
  const Slot& slot;

  KUKRI_DEVICE PerBlockPort(const Slot& slot, const WarpShare<Traits>& /*share*/) : slot(slot) {}

  template <class Result>
  KUKRI_DEVICE void take(const TileChunk& chunk, const Array<Result, kChunkValues<Traits>>& results) const {
    constexpr FragmentLayout fragment = Traits::kBlueprint.epilogue.fragment;
    constexpr int kBlock = kType.block;
    KUKRI_UNROLL
    for (int i = 0; i < kChunkValues<Traits>; ++i) {
      const Coord at = fragment.within_strip(chunk.lane, i);
      if (fragment.within_strip(0, i).n % kBlock != 0 || at.n % kBlock != 0) continue;
      if (at.m >= chunk.extent.m || at.n >= chunk.extent.n) continue;
      const Coord place{chunk.origin.m + at.m, (chunk.origin.n + at.n) / kBlock};
      const auto [line, position] = kType.matrix.layout == RowMajor ? place : Coord{place.n, place.m};
      arch::store_global(slot.matrix(chunk.batch) + line * slot.line_stride + position * sizeof(Element),
                         convert<Element>(results[i]));
    }
  }
};

}  // namespace kukri::detail
