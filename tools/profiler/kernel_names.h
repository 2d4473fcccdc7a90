/// @file
/// The names of kernels: those of CUTLASS 2.x, and Kukri's own.
#pragma once

#include "input/problem_text.h"
#include "job.h"

namespace kukri::profiler {

/// A kernel that a 2.x name stands for.
struct NamedKernel {
  Request request;
  Settings types;  ///< A, B, C, accum and math.
};

/// The 2.x kernels that a filter admits. A tile, an alignment or an older instruction that a pattern spells out joins
/// the listed ones of docs/profiler.md.
std::vector<NamedKernel> select_2x_kernels(const NameFilter& filter);

/// Kukri's name for a complete Config. It tells apart all that the library lists for a problem.
std::string kernel_name(const Problem& problem, const Config& config);

/// The extents of a complete Config's instruction.
TileShape instruction_shape(const Problem& problem, const Config& config);

}  // namespace kukri::profiler
