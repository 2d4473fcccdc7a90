/// @file
/// Runs a job in child processes, so that whatever a kernel does to its process costs only its own row.
#pragma once

#include "run/worker.h"

namespace kukri::profiler {

/// Passes on every message but `Attempt` and `LastWords`, and adds a failed row for each death. The caller has not used
/// CUDA. Returns the signal that interrupted the job, or 0.
int supervise(const Job& job, const Send& receive);

}  // namespace kukri::profiler
