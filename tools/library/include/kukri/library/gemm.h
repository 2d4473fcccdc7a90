/// @file
/// The run-time library: it compiles the kernel that a call needs, and keeps it in memory and on disk.
/// Every function is thread-safe.
///
/// Each takes a `request`. If that names a tile, it is completed as for `Gemm`. Otherwise the library picks among the
/// kernels that agree with its set fields.
#pragma once

#include <kukri/library/config_text.h>
#include <kukri/library/conversions.h>
#include <kukri/library/recipe.h>
#include <kukri/library/tuning.h>

#include <vector>

namespace kukri::library {

/// Enqueues an operation on `options.stream` of the current device.
Status gemm(const Operation& operation, const Options& options = {}, const Config& request = {});

/// Tells what `gemm()` would do. Launches nothing.
Status plan_gemm(const Operation& operation, const Options& options, const Config& request, Plan& plan);

/// The same, and compiles the kernels.
Status prepare(const Operation& operation, const Options& options, const Config& request, Plan& plan);

/// Compiles every kernel that `gemm()` may choose for operations with these types and this functor, on all cores, and
/// loads them on the current device. No later call then waits, whatever its extents. Only the types matter.
///
/// Given a compute capability such as 90, it needs no GPU and only fills the cache on disk.
Status prepare_all(const Operation& operation, const Config& request = {}, int arch = 0);

/// Enqueues what `prepare()` or `plan_gemm()` has planned, for an operation with the same types, functor and extents.
Status launch_gemm(const Plan& plan, const Operation& operation, const Options& options = {});

/// Which kernels are weighed.
enum class Breadth {
  ShortList,  ///< The few that `gemm()` chooses among.
  All,        ///< Hundreds more, for searches.
};

/// Lists complete Configs for an operation. The first is the one that `gemm()` runs, unless a tuning file has another.
/// The others follow from the most promising down.
Status rank(const Operation& operation, const Options& options, const Config& request, std::vector<Config>& configs,
            Breadth breadth = Breadth::All);

/// The Config that the header-only `kukri::gemm()` would run.
Status choose_from_short_list(const Operation& operation, const Options& options, const Config& request,
                              Config& config);

/// What a kernel takes of an SM.
struct Resources {
  int registers = 0;      ///< Per thread, at launch.
  int spilled_bytes = 0;  ///< Per thread: spills, and arrays that could not be kept in registers.
  int shared_bytes = 0;
  bool serialized = false;  ///< Whether the assembler made each `wgmma` wait for the one before.
};

/// Compiles the kernel of a Config for a compute capability, and reports on it. Needs no GPU.
Status inspect(const Operation& operation, const Config& config, Resources& resources, int arch = 90);

}  // namespace kukri::library
