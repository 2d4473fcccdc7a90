/// @file
/// Compiles, verifies and times kernels on one problem.
#pragma once

#include <kukri/library/gemm.h>

#include <string>
#include <vector>

#include "problem.h"

namespace kukri::profiler {

enum class Disposition {
  Passed,
  Incorrect,    ///< It ran and gave a wrong result.
  Failed,       ///< It did not compile, or did not run to its end.
  NotSupported  ///< The library or the platform refused it.
};

struct Result {
  Config config;  ///< The complete one that ran, or the request if none did.
  Disposition disposition = Disposition::NotSupported;
  std::string reason;  ///< Why it did not pass.
  library::Resources resources;
  double microseconds = 0;  ///< 0 if it was not timed.
  double peer_microseconds = 0;

  /// Above 1, we are faster. 0 if there is no peer.
  double ratio() const { return microseconds > 0 ? peer_microseconds / microseconds : 0; }
};

/// Gives a result for each different kernel that the Configs come to, and for each Config that is refused.
std::vector<Result> profile(const Problem& problem, const std::vector<Config>& configs);

}  // namespace kukri::profiler
