/// @file
/// Results as a person reads them.
#pragma once

#include <string>
#include <vector>

#include "profile.h"

namespace kukri::profiler {

class Console {
 public:
  void print(const Problem& problem, const std::vector<Result>& results);

  /// For each suite, the geometric mean over its rows of the best ratio, and the lowest.
  void print_summary() const;

 private:
  struct Suite {
    std::string name;
    int rows = 0;
    std::vector<double> ratios;
  };

  std::vector<Suite> suites_;
};

}  // namespace kukri::profiler
