/// @file
/// The parameters of the repack kernel.
#pragma once

#include <kukri/core/signature.h>
#include <kukri/core/slot.h>

namespace kukri::detail {

/// Copies an operand at any alignment into lines that start on multiples of 16 bytes.
struct RepackJob {
  Slot source;
  char* target;
  s64 target_line_stride;  ///< In bytes.
  s64 target_batch_stride;
  int lines;  ///< Of the source.
  int length;
  bool transposes;
  bool spreads;  ///< Whether a tile is one piece for each thread, in the order of memory, and not cells.
  u32 along;     ///< The tiles of a line, or its pieces if the job spreads.
  u32 per_matrix;
  s64 tiles;  ///< Of the whole batch. 0 if there is nothing to do.
};

struct RepackParams {
  static constexpr int kThreads = 256;
  static constexpr int kSharedBytes = 0;

  RepackJob jobs[kMaxMatrices];

  KUKRI_HOST_DEVICE s64 tiles() const { return jobs[0].tiles + jobs[1].tiles + jobs[2].tiles; }
};

/// A block takes a tile of 16 x 16 cells, and a thread one cell: a piece from each of a few lines. A cell is at least
/// as high as it is wide, so it is transposed in registers and leaves as whole pieces too.
struct RepackShape {
  static constexpr int kSide = 16;
  static constexpr int kThreads = RepackParams::kThreads;
  int piece_length;
  int cell_lines;

  KUKRI_HOST_DEVICE constexpr explicit RepackShape(int element_bytes)
      : piece_length(16 / element_bytes), cell_lines(larger(4, piece_length)) {}
};

}  // namespace kukri::detail
