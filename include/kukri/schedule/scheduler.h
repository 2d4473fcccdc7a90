/// @file
/// Deals the work of a problem out to the blocks of a grid.
#pragma once

#include <kukri/core/config.h>
#include <kukri/core/slot.h>
#include <kukri/schedule/swizzle.h>

namespace kukri {

/// A problem, cut into work. The launch planner makes it and the scheduler walks it.
struct Schedule {
  ProblemShape problem{};
  TileShape tile{};
  GridShape cluster{};
  GridShape grid{};  ///< Clusters that cover one matrix.
  int k_steps = 0;
  int units = 0;  ///< Cluster-sized pieces of work in all.

  /// `problem` has fewer than 2^31 units.
  static constexpr Schedule make(const ProblemShape& problem, const Config& config) {
    const GridShape grid{detail::ceil_div(problem.m, config.tile.m * config.cluster.m),
                         detail::ceil_div(problem.n, config.tile.n * config.cluster.n)};
    return {.problem = problem,
            .tile = config.tile,
            .cluster = config.cluster,
            .grid = grid,
            .k_steps = detail::larger(1, detail::ceil_div(problem.k, config.tile.k)),
            .units = grid.m * grid.n * problem.batch_count};
  }
};

/// Where a block stands in the launch.
struct BlockPlace {
  int cluster = 0;
  int cluster_count = 1;
  Coord within_cluster{};
};

/// The range of `Work` of one block: `for (const Work& work : scheduler)`. Clusters take units in turn, so a grid of
/// any size covers the problem and persistence is only a matter of launching fewer clusters than units. The blocks of
/// a cluster see equally many items, with equal K ranges.
template <ThreadblockSwizzle SwizzleType>
class Scheduler {
 public:
  using Swizzle = SwizzleType;

  struct End {};

  class Iterator {
   public:
    KUKRI_HOST_DEVICE explicit Iterator(const Scheduler& owner) : owner_(owner), unit_(owner.place_.cluster) {}
    KUKRI_HOST_DEVICE Work operator*() const { return owner_.work(unit_); }
    KUKRI_HOST_DEVICE void operator++() { unit_ += owner_.place_.cluster_count; }
    KUKRI_HOST_DEVICE bool operator!=(End /*end*/) const { return unit_ < static_cast<u32>(owner_.schedule_.units); }

   private:
    const Scheduler& owner_;
    u32 unit_;
  };

  KUKRI_HOST_DEVICE Scheduler(const Schedule& schedule, const Swizzle& swizzle, const BlockPlace& place)
      : schedule_(schedule), swizzle_(swizzle), place_(place) {}

  KUKRI_HOST_DEVICE Iterator begin() const { return Iterator(*this); }
  KUKRI_HOST_DEVICE End end() const { return {}; }

 private:
  KUKRI_HOST_DEVICE Work work(u32 unit) const {
    const Schedule& s = schedule_;
    const u32 per_matrix = s.grid.m * s.grid.n;
    const u32 batch = s.problem.batch_count > 1 ? unit / per_matrix : 0;
    const Coord at = swizzle_(static_cast<int>(unit - batch * per_matrix), s.grid);
    return {.row = (at.m * s.cluster.m + place_.within_cluster.m) * s.tile.m,
            .column = (at.n * s.cluster.n + place_.within_cluster.n) * s.tile.n,
            .batch = static_cast<int>(batch),
            .k_begin = 0,
            .k_end = s.problem.k,
            .k_steps = s.k_steps};
  }

  const Schedule& schedule_;
  const Swizzle& swizzle_;
  BlockPlace place_;
};

}  // namespace kukri
