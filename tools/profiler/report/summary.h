/// @file
/// What a run comes to as a whole.
#pragma once

#include <map>

#include "job.h"
#include "row.h"

namespace kukri::profiler {

class Summary {
 public:
  explicit Summary(const Job& job) : job_(job) {}

  void add(const Row& row);

  /// For each suite, the geometric mean over its problems of the best ratio, and the lowest. A search counts with the
  /// library's own choice, and also tells how far that is from the best.
  void print() const;

  /// Why the run counts as a failure, or nothing.
  std::string failure() const;

 private:
  struct Outcome {
    double ratio = 0;
    double chosen_microseconds = 0;
    double least_microseconds = 0;
  };

  void print_suites() const;

  const Job& job_;
  std::map<int, Outcome> outcomes_;  ///< By case.
  int sound_ = 0;
  int wrong_ = 0;
  Status last_reason_;
};

}  // namespace kukri::profiler
