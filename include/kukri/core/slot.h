/// @file
/// Kernel parameters. Their types do not depend on the kernel's, so one planner fills them for every kernel.
#pragma once

#include <kukri/core/utility.h>

namespace kukri {

/// The driver's opaque `CUtensorMap`.
struct alignas(64) TensorMap {
  u64 words[16];
};

/// Where a kernel finds one tensor.
struct Slot {
  TensorMap map;     ///< Dimensions: position in the line, line, batch.
  char* data;        ///< Null for an input that must not be read.
  s64 line_stride;   ///< In bytes.
  s64 batch_stride;  ///< In bytes. 0 if one matrix serves the whole batch.
  bool aligned;      ///< Whether every line starts on a multiple of 16 bytes.
  bool mapped;       ///< Whether `map` is valid.

  KUKRI_HOST_DEVICE char* line(int batch, int index) const { return data + batch * batch_stride + index * line_stride; }

  /// The last coordinate of `map` for a matrix of the batch.
  KUKRI_HOST_DEVICE int map_batch(int batch) const { return batch_stride != 0 ? batch : 0; }
};

/// The extents of a problem.
struct ProblemShape {
  int m = 0;
  int n = 0;
  int k = 0;
  int batch_count = 1;
};

/// One threadblock tile and the range of K to multiply for it.
struct Work {
  int row = 0;  ///< The first element of the tile. A tile that only completes its cluster lies outside the matrix.
  int column = 0;
  int batch = 0;
  int k_begin = 0;  ///< In elements.
  int k_end = 0;
  /// In pipeline stages. An empty range takes one step, of zeros: a second way to define the accumulators would make
  /// the assembler serialise wgmma.
  int k_steps = 1;
};

}  // namespace kukri
