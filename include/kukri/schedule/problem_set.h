/// @file
/// Problem sets: which problem a unit belongs to.
#pragma once

#include <kukri/core/part.h>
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
  int column_begin = 0;
  int k_first = 0;      ///< @private
  int column_end = -1;  ///< Unless it is N. @private
};

namespace detail {

/// What the cost model takes a problem set for.
struct ExpectedWork {
  double units;
  double steps;  ///< Of each.
};

template <class T, bool kLoud>
constexpr bool is_problem_set() {
  KUKRI_NEEDS("a problem set", "a default constructor", T{})
  KUKRI_NEEDS("a problem set", "a static count_units(schedule)", 1.0 * T::count_units(Schedule{}))
  KUKRI_NEEDS("a problem set", "locate(schedule, unit, region)", part.locate(Schedule{}, 0U, variable<Region>()))
  return true;
}

}  // namespace detail

/// Numbers the units that a kernel computes. Each thread makes one, and the units that it asks for never decrease.
///
/// |Member|Does|
/// |-|-|
/// |Optionally `Params`|Is up to 48 bytes of its own, which come from `Gemm::problems`. `schedule.params<Params>()` gives them.|
/// |`static count_units(schedule)`|Gives the most units that there can be, at least 1, on the host|
/// |`locate(schedule, unit, region)`|Fills in the unit's `Region`, or returns false if there is no such unit|
///
/// @code
/// struct Diagonal {   // only the tiles on the diagonal, which are square
///   static int count_units(const Schedule& s) { return s.grid.m; }
///   __host__ __device__ bool locate(const Schedule& s, unsigned unit, Region& region) const {
///     const int corner = unit * s.tile.m;
///     region = {.grid = {1, 1}, .row_begin = corner, .row_end = s.problem.m, .k_end = s.problem.k,
///               .k_steps = s.k_steps, .column_begin = corner};
///     return unit < s.units;
///   }
/// };
/// @endcode
template <class T>
concept ProblemSetPolicy = detail::is_problem_set<T, false>();

/// The `ProblemSetPolicy` of one matrix, or a batch of equal ones.
struct BatchSet {
  static constexpr double count_units(const Schedule& schedule) {
    return 1.0 * schedule.grid.m * schedule.grid.n * schedule.problem.batch_count;
  }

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

namespace detail {

/// The problem set that an operand, or a wrapper inside it, brings. Otherwise B's counts, and then a batch.
template <class Kind, class... Later>
constexpr auto problem_set_of() {
  if constexpr (requires { typename Kind::Problems; }) {
    return typename Kind::Problems{};
  } else if constexpr (requires { typename Kind::Inner; }) {
    return problem_set_of<typename Kind::Inner, Later...>();
  } else if constexpr (sizeof...(Later) > 0) {
    return problem_set_of<Later...>();
  } else {
    return BatchSet{};
  }
}

template <class Problems, bool kOverlap>
struct InSteps {
  using Type = Problems;
};
template <class Problems>
struct InSteps<Problems, true> {
  using Type = typename Problems::InWholeSteps;
};

template <class Traits>
using ProblemSetFor = typename InSteps<decltype(problem_set_of<typename Traits::KindA, typename Traits::KindB>()),
                                       Traits::kBlueprint.signature.steps_overlap()>::Type;

/// The same, or void unless its problems divide M.
template <class Traits>
using RowProblemsOf = Select<Traits::kBlueprint.signature.divided() == Axis::M, ProblemSetFor<Traits>, void>;

}  // namespace detail
}  // namespace kukri
