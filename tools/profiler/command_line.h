/// @file
/// The profiler's flags.
#pragma once

#include <kukri/core/config.h>

#include <optional>
#include <string>
#include <vector>

#include "profile.h"

namespace kukri::profiler {

/// Every Config is run on every problem.
struct Job {
  std::vector<Problem> problems;
  std::vector<Config> configs;
  Method method;
  std::string output;
};

/// Returns nothing if it has printed the help. Throws `UsageError`.
std::optional<Job> parse_command_line(int count, const char* const* arguments);

}  // namespace kukri::profiler
