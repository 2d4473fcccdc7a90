/// @file
/// The parameters of the kernel that writes a symmetric matrix out in full.
#pragma once

#include <kukri/core/slot.h>
#include <kukri/structured/triangle.h>

namespace kukri::detail {

/// Lines stand for rows here. A block takes a square tile of the stored half, and writes it to both halves.
struct CompleteJob {
  static constexpr int kThreads = 256;
  static constexpr int kSharedBytes = 32 * 33 * 16;

  KUKRI_HOST_DEVICE static constexpr int side(int element_bytes) { return element_bytes <= 4 ? 64 : 32; }

  Slot source;
  Slot target;  ///< Its lines are padded with zeros to a multiple of 16 bytes.
  int extent;
  int tiles_per_line;
  s64 tiles;  ///< Of both halves, in the whole batch.
  Uplo uplo;
  bool hermitian;
  bool transposes;
};

}  // namespace kukri::detail
