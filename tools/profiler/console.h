/// @file
/// Results as a person reads them.
#pragma once

#include <string>
#include <vector>

#include "profile.h"

namespace kukri::profiler {

class Console {
 public:
  /// In a search, the first result of a problem is the library's choice, and only the finalists are shown.
  explicit Console(bool searching) : searching_(searching) {}

  void print(const Problem& problem, const std::vector<Result>& results);

  /// For each suite, the geometric mean over its rows of the best ratio, and the lowest.
  void print_summary() const;

 private:
  struct Suite {
    std::string name;
    int rows = 0;
    std::vector<double> ratios;
  };

  bool searching_;
  std::vector<Suite> suites_;
  std::vector<double> excesses_;  ///< The time of each choice over that of the best found.
};

}  // namespace kukri::profiler
