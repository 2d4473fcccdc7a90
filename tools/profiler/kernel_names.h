/// @file
/// The names of Kukri's kernels.
#pragma once

#include "job.h"

namespace kukri::profiler {

/// Kukri's name for a complete Config. It tells apart all that the library lists for a problem.
std::string kernel_name(const Problem& problem, const Config& config);

/// The extents of a complete Config's instruction.
TileShape instruction_shape(const Problem& problem, const Config& config);

}  // namespace kukri::profiler
