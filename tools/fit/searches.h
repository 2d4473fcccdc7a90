/// @file
/// The results of searches, as the cost model sees them.
#pragma once

#include <kukri/choice/cost_model.h>

#include <string>
#include <vector>

namespace kukri::fit {

/// One kernel on one problem.
struct Measurement {
  Blueprint blueprint;
  detail::LaunchPlan plan;
  double microseconds;
};

struct Search {
  detail::Call call;
  std::vector<Measurement> measurements;
};

/// Appends the searches in one of the profiler's result files.
void read_searches(const std::string& path, std::vector<Search>& searches);

}  // namespace kukri::fit
