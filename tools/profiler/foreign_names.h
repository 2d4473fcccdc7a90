/// @file
/// The kernels that CUTLASS's names stand for.
#pragma once

#include "input/problem_text.h"
#include "job.h"

namespace kukri::profiler {

struct NamedKernel {
  Request request;
  Settings types;  ///< A, B, C, perhaps D, and math.
};

/// The 2.x kernels that a filter admits, and the 3.x kernels that its patterns describe. A tile, an alignment or an
/// instruction that a pattern spells out joins the listed ones of docs/profiler.md.
std::vector<NamedKernel> select_foreign_kernels(const NameFilter& filter);

/// The Config of a named kernel, or else a legal one that is little deeper, and as little smaller as can be.
Config nearest_legal(const Config& named, const Problem& problem);

/// What to add to the message that a filter matches nothing.
std::string hint_for(const NameFilter& filter);

}  // namespace kukri::profiler
