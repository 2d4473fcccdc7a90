/// @file
/// TMA's im2col mode: one thread copies some channels of a run of pixels, from channels-last images. Needs sm_90.
#pragma once

#include <kukri/core/slot.h>
#include <kukri/core/tile_layout.h>

#define KUKRI_IM2COL(rank) "cp.async.bulk.tensor." #rank "d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"

namespace kukri::arch {

/// Starts loading a line for each of the map's number of *places*, with zeros for elements outside the tensor. All
/// their bytes are counted on `barrier`.
///
/// `first` is the first channel, the first place from its fastest coordinate on, and its image. Places go on by the
/// map's strides within its window, from row to row and from image to image. Each pixel lies `offsets` from its place.
template <int kDimensions>
KUKRI_DEVICE void tma_load_pixels(SharedAddress destination, const TensorMap& map,
                                  const Array<int, kDimensions + 2>& first, const Array<u16, kDimensions>& offsets,
                                  SharedAddress barrier) {
  if constexpr (kDimensions == 1) {
    asm volatile(KUKRI_IM2COL(3) " [%0], [%1, {%3, %4, %5}], [%2], {%6};" ::"r"(destination), "l"(&map), "r"(barrier),
                 "r"(first[0]), "r"(first[1]), "r"(first[2]), "h"(offsets[0])
                 : "memory");
  } else if constexpr (kDimensions == 2) {
    asm volatile(KUKRI_IM2COL(4) " [%0], [%1, {%3, %4, %5, %6}], [%2], {%7, %8};" ::"r"(destination), "l"(&map),
                 "r"(barrier), "r"(first[0]), "r"(first[1]), "r"(first[2]), "r"(first[3]), "h"(offsets[0]),
                 "h"(offsets[1])
                 : "memory");
  } else {
    asm volatile(KUKRI_IM2COL(5) " [%0], [%1, {%3, %4, %5, %6, %7}], [%2], {%8, %9, %10};" ::"r"(destination),
                 "l"(&map), "r"(barrier), "r"(first[0]), "r"(first[1]), "r"(first[2]), "r"(first[3]), "r"(first[4]),
                 "h"(offsets[0]), "h"(offsets[1]), "h"(offsets[2])
                 : "memory");
  }
}

/// As `tma_load_pixels`, into every block of the cluster whose rank's bit is set in `ranks`.
template <int kDimensions>
KUKRI_DEVICE void tma_multicast_pixels(SharedAddress destination, const TensorMap& map,
                                       const Array<int, kDimensions + 2>& first, const Array<u16, kDimensions>& offsets,
                                       SharedAddress barrier, u16 ranks) {
  if constexpr (kDimensions == 1) {
    asm volatile(KUKRI_IM2COL(3) ".multicast::cluster [%0], [%1, {%4, %5, %6}], [%2], {%7}, %3;" ::"r"(destination),
                 "l"(&map), "r"(barrier), "h"(ranks), "r"(first[0]), "r"(first[1]), "r"(first[2]), "h"(offsets[0])
                 : "memory");
  } else if constexpr (kDimensions == 2) {
    asm volatile(
        KUKRI_IM2COL(4) ".multicast::cluster [%0], [%1, {%4, %5, %6, %7}], [%2], {%8, %9}, %3;" ::"r"(destination),
        "l"(&map), "r"(barrier), "h"(ranks), "r"(first[0]), "r"(first[1]), "r"(first[2]), "r"(first[3]),
        "h"(offsets[0]), "h"(offsets[1])
        : "memory");
  } else {
    asm volatile(
        KUKRI_IM2COL(5) ".multicast::cluster [%0], [%1, {%4, %5, %6, %7, %8}], [%2], {%9, %10, %11}, %3;" ::"r"(
            destination),
        "l"(&map), "r"(barrier), "h"(ranks), "r"(first[0]), "r"(first[1]), "r"(first[2]), "r"(first[3]), "r"(first[4]),
        "h"(offsets[0]), "h"(offsets[1]), "h"(offsets[2])
        : "memory");
  }
}

}  // namespace kukri::arch

#undef KUKRI_IM2COL
