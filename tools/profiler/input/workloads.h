/// @file
/// What the rows and columns of a workload table mean.
#pragma once

#include <functional>

#include "input/problem_text.h"

namespace kukri::profiler {

/// Calls `visit(cells)` for each problem of a table, with the cells that are not empty. If `wanted` has any names, only
/// the rows and suites that have them count. `warnings` gets the columns and rows that are passed over.
///
/// Throws `UsageError`, and adds the file and the line to those that `visit` throws.
void read_workloads(const std::string& path, OperationKind kind, const std::vector<std::string>& wanted,
                    std::vector<std::string>& warnings, const std::function<void(const Settings&)>& visit);

}  // namespace kukri::profiler
