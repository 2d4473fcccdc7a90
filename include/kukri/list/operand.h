/// @file
/// Products that each have their own extents, addresses and leading dimensions, all in device memory.
#pragma once

#include <kukri/arch/math.h>
#include <kukri/operand/operand.h>
#include <kukri/schedule/problem_set.h>

namespace kukri {

/// Arrays in device memory, with an entry for each matrix of the batch. The host never reads them, so it cannot check
/// them. A product with no rows or no columns, or a negative extent, is skipped.
struct ProblemList {
  const int* sizes = nullptr;  ///< M, N and K of each.
  const s64* lda = nullptr;
  const s64* ldb = nullptr;
  const s64* ldc = nullptr;  ///< Of every input of the epilogue that is a matrix, if there is any.
  const s64* ldd = nullptr;  ///< Of every output.
};

namespace detail {

/// Each thread reads through the sizes once, as its units advance.
class ListSet {
 public:
  using Params = ProblemList;
  KUKRI_RULE(
      "Listed wraps both A and B, each a view or its Conjugate, for Copy::Registers with no transposing and no K "
      "partition; it takes no Seed, no port of your own and no output but a plain Store");

  static constexpr bool allows(const Aspect& /*self*/, const Config& config, const Signature& signature,
                               Operand operand) {
    bool plain = !signature.defers() && signature.find(PortKind::Seed) < 0;
    for (const PortType& port : signature.ports) plain = plain && !port.own && (!port.is_output() || port.is_staged());
    return plain && signature.a_needs == signature.b_needs && signature.needs(operand).aspect_count == 1 &&
           signature.needs(operand).filler == Filler::Library && config.copy == Copy::Registers &&
           !includes(config.transpose, operand) && config.partition == Partition::Whole;
  }

  static constexpr OperandNeeds around(const OperandNeeds& inner) {
    OperandNeeds needs = inner.with<ListSet>();
    needs.unknown_extents = true;
    return needs;
  }

  /// For typical extents. Since K is whole, more units than that come to no harm.
  static constexpr double count_units(const Schedule& schedule) { return BatchSet::count_units(schedule); }

  KUKRI_HOST_DEVICE bool locate(const Schedule& schedule, u32 unit, Region& region) {
    while (unit >= units_end_) {
      if (++problem_ >= schedule.problem.batch_count) return false;
      const GridShape grid = grid_of(schedule);
      units_end_ += grid.m * grid.n;
    }
    const int* const size = size_in(schedule);
    const GridShape grid = grid_of(schedule);
    const int k = schedule.problem.k > 0 ? size[2] : 0;
    region = {.index = static_cast<int>(unit - (units_end_ - grid.m * grid.n)),
              .grid = grid,
              .batch = problem_,
              .row_end = size[0],
              .k_end = k,
              .k_steps = static_cast<int>(arch::quotient(k + schedule.tile.k - 1U, schedule.tile.k)),
              .column_end = size[1]};
    return true;
  }

 private:
  KUKRI_HOST_DEVICE const int* size_in(const Schedule& schedule) const {
    return schedule.params<ProblemList>().sizes + s64{3} * problem_;
  }

  KUKRI_HOST_DEVICE GridShape grid_of(const Schedule& schedule) const {
    const int* const size = size_in(schedule);
    if ((size[0] | size[1] | size[2]) < 0) return {};
    return {static_cast<int>(arch::quotient(size[0] + schedule.tile.m - 1U, schedule.tile.m)),
            static_cast<int>(arch::quotient(size[1] + schedule.tile.n - 1U, schedule.tile.n))};
  }

  int problem_ = -1;
  u32 units_end_ = 0;
};

}  // namespace detail

/// Around both A and B, it gives each product of the batch the extents and the leading dimensions of a list. Those of
/// the views only say what is typical, for the choice of kernel. `gemm_each()` is shorter.
template <class View>
struct Listed {
  /// @cond
  using Inner = View;
  using Rules = detail::ListSet;
  using Problems = Rules;
  using Kind = Listed<detail::KindOf<View>>;
  static constexpr MatrixType kType = View::kType;
  static constexpr OperandNeeds kNeeds = Rules::around(detail::needs_of<View>());
  /// @endcond
  View view;
  ProblemList list;
};
template <class View>
Listed(View, ProblemList) -> Listed<View>;

}  // namespace kukri
