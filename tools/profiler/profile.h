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
  Plan plan;  ///< Its Config is the complete one that ran, or the request if none did.
  Disposition disposition = Disposition::NotSupported;
  std::string reason;  ///< Why it did not pass.
  library::Resources resources;
  double screened_microseconds = 0;  ///< From one short run.
  double microseconds = 0;           ///< 0 if it was not timed in full.
  double peer_microseconds = 0;

  /// Above 1, we are faster. 0 if there is no peer or no full timing.
  double ratio() const { return microseconds > 0 ? peer_microseconds / microseconds : 0; }
};

/// Who picks the fields that a Config leaves unset.
enum class Chooser {
  Library,
  ShortList,  ///< As the header-only `gemm()` does.
  Search,     ///< The library's most promising Configs are screened, and its own choice and the best are timed in full.
};

struct Method {
  Chooser chooser = Chooser::Library;
  int searched = 64;
  std::size_t finalists = 4;  ///< Of a search, with the library's choice.
  Options options;
};

/// Gives a result for each different kernel that the Configs come to, and for each Config that is refused.
std::vector<Result> profile(const Problem& problem, const std::vector<Config>& configs, const Method& method);

}  // namespace kukri::profiler
