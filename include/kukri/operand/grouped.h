/// @file
/// Groups: problems that divide M or K among them, as the experts of a mixture do their tokens.
#pragma once

#include <kukri/operand/operand.h>
#include <kukri/schedule/problem_set.h>

#ifdef KUKRI_HOST_SIDE
#include <kukri/device/binding.h>
#endif

namespace kukri {

/// Where the groups of a grouped GEMM end. The kernel reads the values, so the host never waits for them. An end that
/// lies before the previous one, or past the matrix, is clamped.
struct Groups {
  const int* values = nullptr;  ///< In device memory.
  int count = 0;
  bool are_sizes = false;
  bool zeroes_rest = false;  ///< Whether each `Store` gets zeros in the rows after the last group along M.

  /// The end of a group that starts at `begin`, in a dimension of `extent`.
  KUKRI_HOST_DEVICE int end_of(int group, int begin, int extent) const {
    const int origin = are_sizes ? begin : 0;
    return origin + detail::smaller(detail::larger(values[group], begin - origin), extent - origin);
  }

  /// The end of the last group.
  KUKRI_HOST_DEVICE int last_end(int extent) const {
    if (count > 0 && values[count - 1] >= extent) return extent;
    int end = 0;
    for (int group = 0; group < count; ++group) end = end_of(group, end, extent);
    return end;
  }
};

/// Group g ends before row or column `ends[g]`, and the first starts at 0.
constexpr Groups group_ends(const int* ends, int count) { return {ends, count, false}; }

/// Group g has `sizes[g]` rows or columns.
constexpr Groups group_sizes(const int* sizes, int count) { return {sizes, count, true}; }

namespace detail {

struct ClearKernel;

/// The problem set of groups. Each thread reads through their ends once, as its units advance. With `kWholeSteps`, a
/// group along K starts with the step that its first term lies in.
template <Axis kAxis, bool kWholeSteps = false>
class GroupSet {
  static constexpr bool kAlongM = kAxis == Axis::M;

 public:
  using Params = Groups;
  using InWholeSteps = GroupSet<kAxis, true>;
  using Pass = Select<kAlongM, ClearKernel, void>;
  KUKRI_RULE("only A can be grouped, and along one dimension");

  static constexpr bool allows(const Aspect& /*self*/, const Config& /*config*/, const Signature& signature,
                               Operand operand) {
    return operand == Operand::A && signature.divided() == kAxis;
  }

  static constexpr OperandNeeds around(const OperandNeeds& inner) {
    OperandNeeds needs = inner.with<GroupSet>();
    needs.divided = kAxis;
    return needs;
  }

  /// Each group along M may end in a row of units of its own.
  static constexpr double count_units(const Schedule& schedule) {
    if (!kAlongM) return BatchSet::count_units(schedule);
    return schedule.grid.n * (1.0 * schedule.grid.m + schedule.problem.batch_count - 1);
  }

  /// Of the units that ragged groups might add, about half appear.
  static constexpr ExpectedWork expect(const Schedule& s) {
    const int count = s.problem.batch_count;
    if (!kAlongM) return {1.0 * s.units, 1.0 * s.k_steps / count + 0.5};
    return {s.grid.n * larger(1.0 * s.units / s.grid.n - 0.5 * (count - 1), 1.0 * smaller(count, s.problem.m)),
            1.0 * s.k_steps};
  }

  KUKRI_HOST_DEVICE bool locate(const Schedule& schedule, u32 unit, Region& region) {
    while (unit >= units_end_) {
      if (group_ + 1 >= schedule.params<Groups>().count) return false;
      enter_next(schedule);
    }
    const GridShape grid = grid_of(schedule);
    const int first = kWholeSteps && end_ > begin_ ? begin_ & -schedule.tile.k : begin_;
    region = {.index = static_cast<int>(unit - (units_end_ - grid.m * grid.n)),
              .grid = grid,
              .batch = group_,
              .row_begin = kAlongM ? begin_ : 0,
              .row_end = kAlongM ? end_ : schedule.problem.m,
              .k_begin = kAlongM ? 0 : first,
              .k_end = kAlongM ? schedule.problem.k : end_,
              .k_steps = kAlongM ? schedule.k_steps : ceil_div(end_ - first, schedule.tile.k),
              .k_first = kWholeSteps ? begin_ : 0};
    return true;
  }

 private:
  KUKRI_HOST_DEVICE GridShape grid_of(const Schedule& schedule) const {
    if (!kAlongM) return schedule.grid;
    return {static_cast<int>(ceil_div<u32>(end_ - begin_, schedule.tile.m * schedule.cluster.m)), schedule.grid.n};
  }

  KUKRI_HOST_DEVICE void enter_next(const Schedule& schedule) {
    begin_ = end_;
    end_ = schedule.params<Groups>().end_of(++group_, begin_, kAlongM ? schedule.problem.m : schedule.problem.k);
    const GridShape grid = grid_of(schedule);
    units_end_ += grid.m * grid.n;
  }

  int group_ = -1;
  int begin_ = 0;
  int end_ = 0;
  u32 units_end_ = 0;
};

}  // namespace detail

/// An A whose rows fall into groups, as the tokens of a mixture of experts do. Group g is multiplied by matrix g of B
/// into the same rows of D. Rows after the last group are not written, unless `Groups::zeroes_rest` is set.
template <class View>
struct GroupedAlongM {
  /// @cond
  using Inner = View;
  using Rules = detail::GroupSet<detail::Axis::M>;
  using Problems = Rules;
  using Kind = GroupedAlongM<detail::KindOf<View>>;
  static constexpr MatrixType kType = View::kType;
  static constexpr OperandNeeds kNeeds = Rules::around(detail::needs_of<View>());
  /// @endcond
  View view;
  Groups groups;
};
template <class View>
GroupedAlongM(View, Groups) -> GroupedAlongM<View>;

/// An A whose columns fall into groups, as in the weight gradient of a mixture of experts. Group g is multiplied by
/// the same rows of B into matrix g of D.
template <class View>
struct GroupedAlongK {
  /// @cond
  using Inner = View;
  using Rules = detail::GroupSet<detail::Axis::K>;
  using Problems = Rules;
  using Kind = GroupedAlongK<detail::KindOf<View>>;
  static constexpr MatrixType kType = View::kType;
  static constexpr OperandNeeds kNeeds = Rules::around(detail::needs_of<View>());
  /// @endcond
  View view;
  Groups groups;
};
template <class View>
GroupedAlongK(View, Groups) -> GroupedAlongK<View>;

namespace detail {

/// For the kernel that serves `Groups::zeroes_rest`.
struct ClearJob {
  static constexpr int kThreads = 256;
  static constexpr int kSharedBytes = 0;

  Slot target;
  Groups groups;
  int rows;
  int columns;
  int element_bytes;
  bool row_major;
};

#ifdef KUKRI_HOST_SIDE
template <>
struct PassPlan<ClearJob> {
  static constexpr Phase kPhase = Phase::Last;

  static Status enqueue(const Binding& binding, const Pass& pass) {
    const Call& call = binding.call;
    for (int port = 0; call.problem_params.as<Groups>().zeroes_rest && port < call.signature->port_count; ++port) {
      const AnyView& view = call.port(port).view;
      if (!call.signature->ports[port].is_output() || call.port(port).down != Axis::M || view.empty()) continue;
      const ClearJob job{make_slot(view),
                         call.problem_params.as<Groups>(),
                         static_cast<int>(view.rows),
                         static_cast<int>(view.columns),
                         size_of(view.type.element),
                         view.type.layout == RowMajor};
      KUKRI_TRY(binding.launch(*pass.kernel, binding.launch.device.sm_count, 1, &job));
    }
    return {};
  }
};

inline Status check_groups(const Call& call) {
  const Groups& groups = call.problem_params.as<Groups>();
  if (groups.count < 0)
    return {StatusCode::InvalidArgument, "A has %d groups; the count must not be negative", groups.count};
  if (groups.count > 0 && groups.values == nullptr)
    return {StatusCode::InvalidArgument, "A has %d groups, but their array is null", groups.count};
  return {};
}

template <Axis kAxis>
KUKRI_HIDDEN void describe_groups(const Groups& groups, Call& call) {
  static constexpr ProblemPlanner kPlanner{GroupSet<kAxis>::count_units, GroupSet<kAxis>::expect, check_groups, "A",
                                           "groups"};
  call.set_problems(kPlanner, groups);
  call.batch_count = groups.count;
  call.fills_outputs |= groups.zeroes_rest && kAxis == Axis::M;
}

template <class View>
void describe(const GroupedAlongM<View>& operand, Place place, Call& call) {
  describe(operand.view, place, call);
  describe_groups<Axis::M>(operand.groups, call);
}

template <class View>
void describe(const GroupedAlongK<View>& operand, Place place, Call& call) {
  describe(operand.view, place, call);
  describe_groups<Axis::K>(operand.groups, call);
}
#endif

}  // namespace detail
}  // namespace kukri
