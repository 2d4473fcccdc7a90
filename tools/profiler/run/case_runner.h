/// @file
/// Runs the kernels of one case.
#pragma once

#include "run/bench.h"
#include "run/explorer.h"
#include "run/worker.h"

namespace kukri::profiler {

class CaseRunner {
 public:
  /// The `earlier` rows, of a process that has died, are not run again.
  CaseRunner(const Job& job, const Method& method, const Machine& machine, int index, std::span<const Row> earlier,
             const Send& send);

  /// Compiles the kernel that the case is likely to start with. Thread-safe.
  void warm_up() const;

  void run();

 private:
  Row make_row(const Guess& guess, Role role) const;
  std::vector<Guess> list_guesses(bool all_candidates) const;
  void run_batch(const std::vector<Guess>& guesses, Role role, const std::function<void(Row&)>& measure);
  void time(std::span<Row> rows);
  void search(const Search& search);
  void hold_final(const Search& search, std::vector<Row> rows);
  Bench& bench();

  const Case& case_;
  const Method& method_;
  const Machine& machine_;
  int index_;
  std::vector<Row> rows_;  ///< That have been sent.
  const Send& send_;
  library::Operation operation_;  ///< For planning.
  std::optional<Bench> bench_;
};

}  // namespace kukri::profiler
