/// @file
/// A problem, cut into work. The launch planner makes it and the scheduler walks it.
#pragma once

#include <kukri/core/config.h>
#include <kukri/core/math.h>
#include <kukri/core/slot.h>

namespace kukri {
namespace detail {

/// The `Params` of a problem set, whose type the planner does not know.
struct alignas(8) ProblemParams {
  unsigned char bytes[48]{};

  template <class Params>
  KUKRI_HOST_DEVICE const Params& as() const {
    return *reinterpret_cast<const Params*>(bytes);
  }

  template <class Params>
  static ProblemParams of(const Params& params) {
    static_assert(sizeof params <= sizeof bytes && alignof(Params) <= 8,
                  "kukri: a problem set's Params have at most 48 bytes");
    ProblemParams erased;
    memcpy(erased.bytes, &params, sizeof params);
    return erased;
  }
};

}  // namespace detail

/// A *unit* is the output that one cluster computes at once.
struct Schedule {
  ProblemShape problem{};
  detail::ProblemParams problem_params{};  ///< See `params()`.
  TileShape tile{};
  GridShape cluster{};
  GridShape grid{};  ///< Units that cover one matrix.
  int k_steps = 0;   ///< Pipeline stages that cover K.
  int units = 0;     ///< In all. A problem set may turn out to have fewer.
  int clusters = 1;  ///< That are launched.

  int shared_units = 0;  ///< This many units, the first ones, are cut along K...
  int shares = 0;        ///< ...into this many equal shares of work in all.
  int slices = 1;        ///< The shares for each shared unit, rounded up.
  char* partials = nullptr;

  /// What one cluster takes at a time, in all.
  KUKRI_HOST_DEVICE constexpr int items() const { return units - shared_units + shares; }

  /// The problem set's own parameters.
  template <class Params>
  KUKRI_HOST_DEVICE const Params& params() const {
    return problem_params.as<Params>();
  }

  /// All but the units, which the problem set counts from this.
  static constexpr Schedule in_tiles(const ProblemShape& problem, const detail::ProblemParams& params,
                                     const Config& config) {
    using detail::ceil_div;
    return {.problem = problem,
            .problem_params = params,
            .tile = config.tile,
            .cluster = {config.cluster.m, config.cluster.n},
            .grid = {ceil_div(problem.m, config.tile.m * config.cluster.m),
                     ceil_div(problem.n, config.tile.n * config.cluster.n)},
            .k_steps = detail::larger(1, ceil_div(problem.k, config.tile.k))};
  }

  /// Cuts units along K. The units times the `most_slices` are fewer than 2^31, and a wave is `resident` clusters.
  constexpr void share(Partition partition, int most_slices, int resident) {
    using namespace detail;
    const int each = smaller(most_slices, k_steps);
    if (each > 1 && partition == Partition::SplitK) {
      shared_units = units;
      shares = units * each;
    }
    const int leftover = units % resident;
    if (each > 1 && partition == Partition::StreamK && s64{leftover} * k_steps < s64{1} << 31) {
      shared_units = leftover;
      shares = smaller(resident, leftover * each);
    }
    if (shares > 0) slices = ceil_div(shares, shared_units);
  }
};

/// Where a block stands in the launch.
struct BlockPlace {
  int cluster = 0;
  int cluster_count = 1;
  Coord within_cluster{};
  int layer = 0;  ///< Its place in the cluster along K.
  int layer_count = 1;
};

}  // namespace kukri
