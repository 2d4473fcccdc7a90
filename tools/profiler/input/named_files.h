/// @file
/// The files that a command line names, taken together.
#pragma once

#include "input/flags.h"
#include "job.h"

namespace kukri::profiler {

/// Whether an input is a pipe or the like, which can be read only once.
bool reads_a_pipe(const Flags& flags);

/// Throws `UsageError` if an output cannot be written, or is the same file as an input or another output.
void check_outputs(const Flags& flags, const Job& job);

/// The path of a file that this process and its children can read any number of times: `path`, or a copy if it is a
/// pipe.
std::string rereadable(const std::string& path);

}  // namespace kukri::profiler
