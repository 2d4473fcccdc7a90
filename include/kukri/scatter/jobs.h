/// @file
/// The parameters of the two kernels that end a scatter. The first chains the rows that meet, and the second adds them.
#pragma once

#include <kukri/core/index_list.h>
#include <kukri/schedule/problem_set.h>

namespace kukri::detail {

template <class ProblemSet>
struct LinkKernel;
template <class Term, class T>
struct ScatterKernel;

/// For each row of the target, the rows of the product that go there, in ascending order. -1 ends a chain.
struct Chains {
  int* first;  ///< By row of the target.
  int* next;   ///< By row of the product.
};

/// A block takes a range of the target's rows, and each of its warps a segment of the indices.
struct LinkJob {
  static constexpr int kThreads = 1024;
  static constexpr int kPlaces = 6144;  ///< For a row and a segment each.
  static constexpr int kSharedBytes = 2 * sizeof(int) * kPlaces;

  IndexList indices;
  ProblemParams problems;
  Chains chains;
  int targets;
  int targets_per_block;
  int segments;
};

/// A warp takes a run of one of the target's rows.
struct ScatterJob {
  static constexpr int kThreads = 256;
  static constexpr int kSharedBytes = 0;
  static constexpr int kLaneBytes = 32;

  Slot target;
  const char* terms;
  s64 term_line_bytes;
  s64 term_matrix_bytes;
  Chains chains;  ///< Null if the product is empty.
  int rows;
  int columns;
  int runs;  ///< Of a row.
  s64 all_runs;
  bool row_major;
};

}  // namespace kukri::detail
