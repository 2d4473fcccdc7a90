/// @file
/// A problem, cut into work. The launch planner makes it and the scheduler walks it.
#pragma once

#include <kukri/core/config.h>
#include <kukri/core/operand.h>
#include <kukri/core/slot.h>

namespace kukri {

/// A *unit* is the output that one cluster computes at once.
struct Schedule {
  ProblemShape problem{};
  Groups groups{};
  TileShape tile{};
  GridShape cluster{};
  GridShape grid{};  ///< Units that cover one matrix.
  int k_steps = 0;   ///< Pipeline stages that cover K.
  int units = 0;     ///< In all. Groups along M may turn out to have fewer.

  int shared_units = 0;  ///< This many units, the first ones, are cut along K...
  int shares = 0;        ///< ...into this many equal shares of work in all.
  int slices = 1;        ///< The shares for each shared unit, rounded up.
  char* partials = nullptr;

  /// What one cluster takes at a time, in all.
  KUKRI_HOST_DEVICE constexpr int items() const { return units - shared_units + shares; }

  /// The units of a problem, which may be more than a Schedule can hold.
  static constexpr double count_units(const ProblemShape& problem, const Config& config, Grouping grouping) {
    const double down = detail::ceil_div(problem.m, config.tile.m * config.cluster.m);
    const double across = detail::ceil_div(problem.n, config.tile.n * config.cluster.n);
    return across * (grouping == Grouping::AlongM ? down + problem.batch_count - 1 : down * problem.batch_count);
  }

  /// `config.slices` is set, and the units times the slices are fewer than 2^31. A wave is `clusters` clusters.
  static constexpr Schedule make(const ProblemShape& problem, const Config& config, Grouping grouping, int clusters) {
    using namespace detail;
    Schedule schedule{.problem = problem,
                      .tile = config.tile,
                      .cluster = {config.cluster.m, config.cluster.n},
                      .grid = {ceil_div(problem.m, config.tile.m * config.cluster.m),
                               ceil_div(problem.n, config.tile.n * config.cluster.n)},
                      .k_steps = larger(1, ceil_div(problem.k, config.tile.k)),
                      .units = static_cast<int>(count_units(problem, config, grouping))};
    const int slices = smaller(config.slices, schedule.k_steps);
    if (slices > 1 && config.partition == Partition::SplitK) {
      schedule.shared_units = schedule.units;
      schedule.shares = schedule.units * slices;
    }
    const int leftover = schedule.units % clusters;
    if (slices > 1 && config.partition == Partition::StreamK && s64{leftover} * schedule.k_steps < s64{1} << 31) {
      schedule.shared_units = leftover;
      schedule.shares = smaller(clusters, leftover * slices);
    }
    if (schedule.shares > 0) schedule.slices = ceil_div(schedule.shares, schedule.shared_units);
    return schedule;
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
