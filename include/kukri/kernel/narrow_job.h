/// @file
/// The parameters of the kernel that rounds a matrix to 8 bits.
#pragma once

#include <kukri/core/matrix_view.h>

namespace kukri::detail {

/// A *span* is a row, or `kBlock` columns of one. It has one scale, and a team of lanes to itself.
struct NarrowJob {
  static constexpr int kThreads = 256;
  static constexpr int kSharedBytes = 0;
  static constexpr int kBlock = 128;
  static constexpr int kRun = 8;  ///< The elements that a lane takes at once.

  AnyView source;
  AnyView target;
  AnyView scales;

  KUKRI_HOST_DEVICE s64 span() const { return scales.columns > 1 ? kBlock : source.columns; }
  KUKRI_HOST_DEVICE int lanes() const { return span() <= kBlock ? kBlock / kRun : 32; }
  KUKRI_HOST_DEVICE s64 threads() const { return round_up<s64>(scales.rows * scales.columns * lanes(), 32); }
};

}  // namespace kukri::detail
