/// @file
/// The steps of a prologue and of an epilogue, as words joined by +. Bad ones are thrown as `UsageError`.
#pragma once

#include "problem.h"

namespace kukri::profiler {

/// `what` names the flag or the cell.
std::array<OperandSteps, 2> parse_prologue(const std::string& what, const std::string& text);
Steps parse_steps(const std::string& what, const std::string& text);

/// With no steps, the first gives nothing and the second "none".
std::string print_prologue(const std::array<OperandSteps, 2>& both);
std::string print_steps(const Steps& steps);

}  // namespace kukri::profiler
