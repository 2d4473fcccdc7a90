/// @file
/// What the profiler's flags mean.
#pragma once

#include "input/flags.h"
#include "job.h"

namespace kukri::profiler {

/// Adds to `warnings` what it passes over in the files that it reads. Throws `UsageError`.
Job make_job(const Flags& flags, std::vector<std::string>& warnings);

}  // namespace kukri::profiler
