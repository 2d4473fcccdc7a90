/// @file
/// Compiles, verifies and times kernels on one problem.
#pragma once

#include "platform.h"
#include "run/verifier.h"

namespace kukri::profiler {

/// Why a problem is too large to run, if it is.
Status check_size(const Problem& problem, const Method& method, const Machine& machine);

/// Calls `work(index)` for each index below `count`, on all cores.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

/// The rows whose kernels are compiled together.
std::size_t batch_size();

/// Plans a row's request and compiles its kernel, or rejects the row. Thread-safe.
void compile(const library::Operation& operation, const Method& method, const Machine& machine, Row& row);

/// The operands of a problem, and what is known of it. Failures of CUDA are thrown.
class Bench {
 public:
  Bench(const Problem& problem, const Method& method, const Machine& machine);

  /// Runs a compiled row once, and checks its result.
  void verify(Row& row);

  void screen(Row& row);

  /// Times screened rows in turns with the peer. The first call also gives the peer's row, if it can run the problem.
  std::optional<Row> time(std::span<Row> rows);

 private:
  Contender contender(const Row& row);
  void check(const Contender& contender, Row& row) const;
  std::vector<Screened> screen_peers() const;

  const Method& method_;
  int sets_;
  Operands operands_;
  std::optional<Verifier> verifier_;
  util::DeviceBuffer<char> workspace_{0};
  std::optional<std::vector<Screened>> peers_;
  bool has_screened_ = false;
};

}  // namespace kukri::profiler
