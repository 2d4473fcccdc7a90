/// @file
/// Problem sets: which matrix, or which group, a unit belongs to.
///
/// `locate(schedule, unit, region)` fills in `region`, or returns false if there is no such unit. The units that an
/// object is asked for never decrease.
#pragma once

#include <kukri/schedule/schedule.h>

namespace kukri {

/// One GEMM of a set, and a unit's place in it.
struct Region {
  int index = 0;  ///< Of the unit in `grid`.
  GridShape grid{};
  int batch = 0;
  int row_begin = 0;
  int row_end = 0;
  int k_begin = 0;
  int k_end = 0;
  int k_steps = 0;
};

/// One matrix, or a batch of equal ones.
struct BatchSet {
  KUKRI_HOST_DEVICE static bool locate(const Schedule& schedule, u32 unit, Region& region) {
    const u32 per_matrix = schedule.grid.m * schedule.grid.n;
    const u32 batch = schedule.problem.batch_count > 1 ? unit / per_matrix : 0;
    region = {.index = static_cast<int>(unit - batch * per_matrix),
              .grid = schedule.grid,
              .batch = static_cast<int>(batch),
              .row_end = schedule.problem.m,
              .k_end = schedule.problem.k,
              .k_steps = schedule.k_steps};
    return unit < static_cast<u32>(schedule.units);
  }
};

/// Groups whose ends are in device memory. Each thread reads through them once, as its units advance.
template <Grouping kGrouping>
class GroupSet {
 public:
  KUKRI_HOST_DEVICE bool locate(const Schedule& schedule, u32 unit, Region& region) {
    while (unit >= units_end_) {
      if (group_ + 1 >= schedule.groups.count) return false;
      enter_next(schedule);
    }
    const GridShape grid = grid_of(schedule);
    region = {.index = static_cast<int>(unit - (units_end_ - grid.m * grid.n)),
              .grid = grid,
              .batch = group_,
              .row_begin = kAlongM ? begin_ : 0,
              .row_end = kAlongM ? end_ : schedule.problem.m,
              .k_begin = kAlongM ? 0 : begin_,
              .k_end = kAlongM ? schedule.problem.k : end_,
              .k_steps = kAlongM ? schedule.k_steps : detail::ceil_div(end_ - begin_, schedule.tile.k)};
    return true;
  }

 private:
  static constexpr bool kAlongM = kGrouping == Grouping::AlongM;

  KUKRI_HOST_DEVICE GridShape grid_of(const Schedule& schedule) const {
    if (!kAlongM) return schedule.grid;
    return {static_cast<int>(detail::ceil_div<u32>(end_ - begin_, schedule.tile.m * schedule.cluster.m)),
            schedule.grid.n};
  }

  KUKRI_HOST_DEVICE void enter_next(const Schedule& schedule) {
    begin_ = end_;
    end_ = schedule.groups.end_of(++group_, begin_, kAlongM ? schedule.problem.m : schedule.problem.k);
    const GridShape grid = grid_of(schedule);
    units_end_ += grid.m * grid.n;
  }

  int group_ = -1;
  int begin_ = 0;
  int end_ = 0;
  u32 units_end_ = 0;
};

}  // namespace kukri
