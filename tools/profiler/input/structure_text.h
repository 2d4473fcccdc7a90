/// @file
/// Sparse, symmetric and triangular products as flags and as the columns of a table.
#pragma once

#include "input/problem_text.h"

namespace kukri::profiler {

/// For an operation that `is_structured()`.
std::span<const ProblemField> structure_fields(OperationKind kind);

/// Messages put `prefix` before a field's name. Throws `UsageError`.
Problem make_structured_problem(OperationKind kind, const Settings& settings, const std::string& prefix);

/// The texts of the fields that `make_structured_problem()` reads back, and of a GEMM's others.
Settings print_structured(const Problem& problem);

}  // namespace kukri::profiler
