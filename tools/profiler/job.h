/// @file
/// All that one run of the profiler is asked to do.
#pragma once

#include <kukri/device/options.h>

#include <chrono>
#include <limits>

#include "problem.h"

namespace kukri::profiler {

/// A Config, whose unset fields the library chooses, and the name in CUTLASS that it stands for, if any.
struct Request {
  Config config;
  std::string name;
  TileShape instruction{};  ///< That the name has, if any. Kukri may use another.
};

/// Patterns of kernel names. Each is parts between `*`, which a name must hold in order.
struct NameFilter {
  std::vector<std::string> wanted;
  std::vector<std::string> ignored;

  /// With no wanted pattern, every name is wanted.
  bool admits(std::string_view name) const;
};

/// One problem and the kernels to run on it.
struct Case {
  int number = 0;  ///< Of its point in the sweep, from 1.
  Problem problem;
  std::vector<Request> requests;
  bool lists_candidates = false;  ///< Whether a request stands for all of the library's kernels that agree with it.
  NameFilter names;
  std::string split_k_mode;  ///< If it was asked for.
};

enum class Mode {
  Profile,
  DryRun,     ///< Compiles, and runs nothing.
  Enumerate,  ///< The same for all of the library's candidates.
  Trace,      ///< Runs each kernel once, unchecked.
};

/// The values of the operands.
struct Distribution {
  enum class Kind { Natural, Gaussian, Uniform, Sequential, Identity };

  Kind kind = Kind::Natural;  ///< Gaussian, with a deviation that suits the type.
  double start = 0;           ///< The mean, the least value or the first.
  double spread = 1;          ///< The deviation, the width or the step.
  int fraction_bits = -1;     ///< That are kept. All, if it is negative.
  u64 seed = 2019;

  static constexpr Distribution uniform(double least, double most) { return {Kind::Uniform, least, most - least}; }

  /// For an integer type, which rounds.
  static constexpr Distribution indices_below(s64 limit) { return uniform(-0.49, static_cast<double>(limit) - 0.51); }
};

/// How a contender is timed. Zero stands for the method of docs/performance.md.
struct Pace {
  int warmups = 0;
  int calls = 0;
  double milliseconds = 0;
  std::chrono::milliseconds rest{8};
  int operand_sets = 0;
};

struct Search {
  bool explores = false;  ///< Whether it goes beyond the library's candidates.
  int most_kernels = std::numeric_limits<int>::max();
  double seconds = std::numeric_limits<double>::infinity();
  int finalists = 0;  ///< With the library's choice.
};

struct Method {
  Mode mode = Mode::Profile;
  int device = 0;
  Options options;
  bool uses_short_list = false;
  std::optional<Search> search;
  std::string tuning_file;  ///< An exploring search writes it, and any other run reads it.
  bool runs_kukri = true;
  bool runs_peer = true;
  bool verifies = true;
  bool times = true;
  double epsilon = 0;  ///< A relative error that is always allowed, of a magnitude of at least `floor`.
  double floor = 1.0 / 256;
  Distribution distribution;
  Pace pace;

  bool stores_tuning() const { return search && search->explores; }
};

enum class Verbosity { Silent, Brief, Full };

/// Where results go. An empty path means no file.
struct Outputs {
  OperationKind operation = OperationKind::Gemm;  ///< Of every case. It sets the columns.
  bool lists_peer = false;  ///< Whether the CSV and the full report have the peer's rows. Scripts take them for ours.
  bool lists_screened = true;  ///< Whether the CSV has the rows of a search that were not timed in full.
  Verbosity verbosity = Verbosity::Full;
  std::string csv;
  bool appends = false;
  bool sorts = false;
  std::string json;
  std::string html;
  std::string junit;
  std::vector<std::pair<std::string, std::string>> tags;
};

struct Job {
  std::vector<Case> cases;
  Method method;
  Outputs outputs;
  std::string command;
  std::string selection;          ///< The flags that select kernels, for the message if there are none.
  bool describes_device = false;  ///< And does nothing else.
};

}  // namespace kukri::profiler
