/// @file
/// The emulator's `kukri/arch/tma_pixels.h`.
#pragma once

#include <kukri/core/slot.h>
#include <kukri/core/tile_layout.h>

namespace kukri::emulator {

/// With `ranks` of 0, into the thread's own block.
void tma_load_pixels(SharedAddress destination, const TensorMap& map, int dimensions, const int* first,
                     const u16* offsets, SharedAddress barrier, u16 ranks);

}  // namespace kukri::emulator

namespace kukri::arch {

template <int kDimensions>
void tma_load_pixels(SharedAddress destination, const TensorMap& map, const Array<int, kDimensions + 2>& first,
                     const Array<u16, kDimensions>& offsets, SharedAddress barrier) {
  emulator::tma_load_pixels(destination, map, kDimensions, first.values, offsets.values, barrier, 0);
}

template <int kDimensions>
void tma_multicast_pixels(SharedAddress destination, const TensorMap& map, const Array<int, kDimensions + 2>& first,
                          const Array<u16, kDimensions>& offsets, SharedAddress barrier, u16 ranks) {
  if (ranks != 0)
    emulator::tma_load_pixels(destination, map, kDimensions, first.values, offsets.values, barrier, ranks);
}

}  // namespace kukri::arch
