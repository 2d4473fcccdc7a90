/// @file
/// Convolutions as flags and as the columns of a table.
#pragma once

#include "input/problem_text.h"

namespace kukri::profiler {

/// Those of conv2d and conv3d.
std::span<const ProblemField> conv_fields();

/// Other names of those fields, as flags.
const std::map<std::string, std::string>& conv_aliases();

/// The key of a `plain_heading()`, or nothing.
std::string conv_column(const std::string& heading);

/// A conv2d with a depth above 1 is a conv3d. Messages put `prefix` before a field's name. Throws `UsageError`.
Problem make_conv_problem(OperationKind kind, const Settings& settings, const std::string& prefix);

/// The texts of the fields that `make_conv_problem()` reads back.
Settings print_conv(const Problem& problem);

/// Such as "fprop 128x56x56x64 -> 128 by 3x3".
std::string conv_title(const Problem& problem);

}  // namespace kukri::profiler
