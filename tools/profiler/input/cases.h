/// @file
/// Turns sweeps, tables and kernel names into a list of cases.
#pragma once

#include <algorithm>

#include "input/problem_text.h"
#include "job.h"

namespace kukri::profiler {

/// The values of list flags, by their names. The first varies fastest.
using Axes = std::vector<std::pair<std::string, std::vector<std::string>>>;

/// Fields of a Config whose values make different problems, as they do for CUTLASS's scripts.
inline constexpr std::array kNumberedFlags{"split_k_slices", "raster_order", "swizzle_size"};

inline bool numbers_problems(const std::string& flag) { return std::ranges::count(kNumberedFlags, flag) > 0; }

struct Selection {
  Axes problem;  ///< With the `kNumberedFlags` and `split_k_mode`.
  Axes kernel;   ///< Other fields of a Config, `op_class`, `inst_m`, `inst_n` and `inst_k`.
  NameFilter names;
  std::string table;              ///< Its columns take precedence over `problem`.
  std::vector<std::string> rows;  ///< Names and suites of the table's rows.
  std::shared_ptr<const UserFunctor> functor;
  OperationKind operation = OperationKind::Gemm;
};

/// Adds to `warnings` what it passes over in a table. Throws `UsageError`.
std::vector<Case> list_cases(const Selection& selection, std::vector<std::string>& warnings);

/// Sets the fields of `config` that only `other` sets. Returns false if they disagree about one.
bool merge(Config& config, const Config& other);

}  // namespace kukri::profiler
