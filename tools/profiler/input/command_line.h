/// @file
/// What the profiler's flags mean.
#pragma once

#include "input/flags.h"
#include "job.h"

namespace kukri::profiler {

/// Throws `UsageError`.
Job make_job(const Flags& flags);

}  // namespace kukri::profiler
