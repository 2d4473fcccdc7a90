/// @file
/// Tables of named problems.
#pragma once

#include <string>
#include <vector>

#include "problem.h"

namespace kukri::profiler {

/// Reads a CSV file with the columns of `workloads.csv`. Throws `UsageError` with the line and the cause.
std::vector<Problem> read_workloads(const std::string& path);

}  // namespace kukri::profiler
