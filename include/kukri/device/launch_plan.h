/// @file
/// Fits one kernel to one call: what is repacked, how the work is cut, and what that takes of the workspace.
#pragma once

#include <kukri/core/combine_shape.h>
#include <kukri/device/make_slot.h>
#include <kukri/device/reduction_plan.h>
#include <kukri/schedule/schedule.h>

namespace kukri::detail {

inline constexpr s64 kWorkspaceAlignment = 256;

/// An operand as the kernel reads it.
struct OperandPlan {
  AnyView view{};
  s64 packed_bytes = 0;  ///< 0 if it is read in place. Otherwise `view.data` is unset.
  bool spreads = false;  ///< See `RepackJob`.
};

/// The workspace holds the partial results of reductions, the repacked operands and the partial sums, in this order.
struct LaunchPlan {
  OperandPlan a{};
  OperandPlan b{};
  OperandPlan up{};
  Schedule schedule{};
  int resident = 0;  ///< The clusters that run at once.
  int clusters = 0;  ///< That are launched.
  s64 partial_bytes = 0;
  s64 reduction_bytes = 0;

  const OperandPlan& of(Operand operand) const { return operand == Operand::A ? a : operand == Operand::B ? b : up; }
  s64 packed_bytes() const { return a.packed_bytes + b.packed_bytes + up.packed_bytes; }
  bool repacks() const { return packed_bytes() > 0; }
  bool combines() const { return partial_bytes > 0; }

  /// With room to align its start.
  size_t workspace_bytes() const {
    const s64 bytes = packed_bytes() + partial_bytes + reduction_bytes;
    return bytes > 0 ? kWorkspaceAlignment + bytes : 0;
  }
};

inline OperandPlan plan_operand(Operand operand, const Blueprint& blueprint, const Call& call) {
  const Config& config = blueprint.config;
  AnyView view = call.stored(operand);
  // Every piece does as the whole, so that the first takes the most memory.
  const AnyView whole = call.whole != nullptr ? call.whole->stored(operand) : view;
  const bool readable =
      config.copy == Copy::Registers || (config.copy == Copy::Async ? async_can_reach(whole) : tma_can_reach(whole));
  const bool transposes = includes(config.transpose, operand);
  if (call.shape().k == 0 || (readable && !transposes && !blueprint.arithmetic.split)) return {view};

  if (transposes) view.type.layout = view.type.layout == RowMajor ? ColumnMajor : RowMajor;
  s64& depth = operand == Operand::A ? view.columns : view.rows;
  if (blueprint.arithmetic.split) depth = 2 * round_up<s64>(depth, 8);
  if (view.batch_stride == 0 && !view.indirect) view.batch_count = 1;
  // Long lines start on cache lines.
  const s64 bytes = size_of(view.type.element);
  view.ld = round_up<s64>(view.line_length() * bytes, view.line_length() * bytes > 256 ? 128 : 16) / bytes;
  view.batch_stride = view.ld * view.lines();
  view.data = nullptr;
  view.indirect = false;
  // A view with a stride of 0 can stand for more than any memory holds.
  const auto size =
      smaller<__int128>(static_cast<__int128>(view.batch_stride) * view.batch_count * bytes, kMaxSpanBytes);
  // Cells keep more bytes on their way, but take longer to start and are mostly empty if lines are short or few.
  const bool suits_cells = size > 2 << 20 && view.ld * bytes >= 128 && view.lines() >= 64;
  const bool spreads = !transposes && !blueprint.arithmetic.split && !suits_cells && size < s64{1} << 34;
  return {view, round_up(static_cast<s64>(size), kWorkspaceAlignment), spreads};
}

/// The fewest clusters that need no more waves than all would. SMs that are left idle leave their power to the rest.
inline int balanced_clusters(int items, int resident) { return ceil_div<s64>(items, ceil_div<s64>(items, resident)); }

/// Plans a call that has passed `check_call()` and is not empty. Returns false if 32-bit numbers cannot count its work.
inline bool make_plan(const Blueprint& blueprint, int slices, const Call& call, const Options& options, int resident,
                      LaunchPlan& plan) {
  Config config = blueprint.output_config();
  config.slices = slices;
  plan = {.a = plan_operand(Operand::A, blueprint, call),
          .b = plan_operand(Operand::B, blueprint, call),
          .up = call.signature.gated() ? plan_operand(Operand::Up, blueprint, call) : OperandPlan{},
          .resident = resident};
  ProblemShape problem = call.shape();
  const double blocks =
      Schedule::count_units(problem, config, call.signature.grouping()) * slices * blueprint.cluster_size;
  if (blocks > kMaxExtent || plan.a.view.columns > kMaxExtent) return false;
  if (problem.k > 0) problem.k = static_cast<int>(plan.a.view.columns);

  const Schedule& schedule = plan.schedule = Schedule::make(problem, config, call.signature.grouping(), resident);
  plan.schedule.groups = call.groups;
  const s64 unit_warps = config.cluster.m * config.cluster.n * blueprint.team_warps;
  const bool streams = config.partition == Partition::StreamK && schedule.shares > 0;
  plan.partial_bytes =
      (s64{schedule.shares} + (streams ? schedule.shared_units : 0)) * unit_warps * blueprint.warp_partial_bytes;
  for (int port = 0; port < call.signature.port_count; ++port) {
    if (call.signature.ports[port].reduces())
      plan.reduction_bytes +=
          round_up(ReductionPlan(call.whole != nullptr ? *call.whole : call, port, blueprint.epilogue).bytes(),
                   kWorkspaceAlignment);
  }

  // The multistage mainloop gains nothing by staying, so the hardware deals its blocks out.
  const bool persists = blueprint.specialized() || options.max_sms > 0;
  // Where blocks share SMs, fewer of them would load the SMs unevenly.
  if (streams || call.signature.grouping() == Grouping::AlongM || (persists && config.blocks_per_sm > 1)) {
    plan.clusters = smaller(schedule.items(), resident);
  } else {
    plan.clusters = persists ? balanced_clusters(schedule.items(), resident) : schedule.items();
  }
  return true;
}

inline CombineShape plan_combine(const Blueprint& blueprint, const Schedule& schedule, bool whole_tiles) {
  if (whole_tiles)
    return {.patches = static_cast<u32>(schedule.shared_units) * schedule.cluster.m * schedule.cluster.n};
  const Blueprint patch = patch_blueprint(blueprint);
  const int per_unit = schedule.cluster.m * schedule.cluster.n * blueprint.team_warps * blueprint.accumulators.size() /
                       patch.accumulators.size();
  CombineShape shape{.patches = static_cast<u32>(schedule.shared_units) * per_unit, .per_block = patch.config.teams};
  for (; shape.per_block > 1 && shape.helpers * CombineShape::kSlicesPerPass < schedule.slices; shape.per_block /= 2)
    shape.helpers *= 2;
  return shape;
}

}  // namespace kukri::detail
