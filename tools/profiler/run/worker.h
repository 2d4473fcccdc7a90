/// @file
/// Works through the cases of a job.
#pragma once

#include <functional>

#include "job.h"
#include "run/messages.h"

namespace kukri::profiler {

/// How far a job has come.
struct Progress {
  std::size_t case_index = 0;
  std::vector<Row> rows;  ///< Of that case.
};

using Send = std::function<void(const Message&)>;

/// Goes on from `progress`. A kernel that fails leaves CUDA unusable, so it ends the work with an exception.
void work(const Job& job, const Progress& progress, const Send& send);

}  // namespace kukri::profiler
