/// @file
/// Fits one kernel to one call: what is repacked, how the work is cut, and what that takes of the workspace.
#pragma once

#include <kukri/device/call.h>
#include <kukri/device/check_view.h>
#include <kukri/device/device_info.h>
#include <kukri/device/make_slot.h>
#include <kukri/device/options.h>

namespace kukri::detail {

inline constexpr s64 kWorkspaceAlignment = 256;

/// An operand as the kernel reads it.
struct OperandPlan {
  AnyView view{};
  s64 packed_bytes = 0;  ///< 0 if it is read in place. Otherwise `view.data` is unset.
  bool spreads = false;  ///< See `RepackJob`.
};

/// The workspace holds what the ports ask for, the repacked operands and the partial sums, in this order.
struct LaunchPlan {
  OperandPlan matrices[kMaxMatrices]{};
  Schedule schedule{};
  ExpectedWork expected{};
  int resident = 0;  ///< The clusters that run at once.
  s64 partial_bytes = 0;
  s64 port_bytes = 0;

  const OperandPlan& of(Operand operand) const { return matrices[static_cast<int>(operand)]; }
  s64 packed_bytes() const { return matrices[0].packed_bytes + matrices[1].packed_bytes + matrices[2].packed_bytes; }
  bool repacks() const { return packed_bytes() > 0; }
  bool combines() const { return partial_bytes > 0; }

  /// With room to align its start.
  size_t workspace_bytes() const {
    const s64 bytes = packed_bytes() + partial_bytes + port_bytes;
    return bytes > 0 ? kWorkspaceAlignment + bytes : 0;
  }
};

inline OperandPlan plan_operand(int matrix, const Blueprint& blueprint, const Call& call) {
  const Operand operand = matrix == 0 ? Operand::A : Operand::B;
  const Config& config = blueprint.config;
  AnyView view = call.stored(matrix);
  const Tensor& tensor = call.tensors[matrix];
  const auto may_repack = config.copy == Copy::Tma ? tensor.planner->may_repack : nullptr;
  if (!(may_repack != nullptr ? may_repack(call, matrix) : blueprint.signature.needs(operand).repackable()))
    return {view};
  // Every piece does as the whole, so that the first takes the most memory.
  const AnyView whole = call.whole != nullptr ? call.whole->stored(matrix) : view;
  const bool by_tma = config.copy == Copy::Tma && !blueprint.signature.needs(operand).by_threads();
  const bool in_reach = !tensor.planner->packs_itself && (by_tma ? tma_can_reach(whole) : async_can_reach(whole));
  const bool readable = !tensor.overwritten && (config.copy == Copy::Registers || in_reach);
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

/// Whether an operand that is read once should leave L2 first. A smaller one may well stay for the caller's next use.
inline bool is_worth_streaming(double bytes, const DeviceInfo& device) { return bytes > device.l2_bytes / 4.0; }

/// What a port asks of the workspace.
inline s64 port_bytes(const Call& call, int port, const Blueprint& blueprint) {
  const auto bytes = call.port(port).planner->workspace_bytes;
  return bytes != nullptr ? round_up(bytes(call, Call::kFirstPort + port, blueprint), kWorkspaceAlignment) : 0;
}

inline size_t allowed_workspace(const Options& options) {
  return options.workspace != nullptr ? smaller(options.workspace_bytes, options.max_workspace_bytes)
                                      : options.max_workspace_bytes;
}

/// A block of a direct kernel may take several matrices at once.
inline double count_units(Schedule schedule, const Blueprint& blueprint, const Call& call) {
  schedule.problem.batch_count = (schedule.problem.batch_count - 1) / blueprint.spread.batch.count + 1;
  return larger(1.0, call.problems->count_units(schedule));
}

/// Whether a plan may have its blueprint's stages. A part of the user's might give a block more work than is planned,
/// or use the epilogue's buffers early.
inline Status check_stages(const Blueprint& blueprint, const LaunchPlan& plan, const Call& call) {
  if (!blueprint.borrows() || (plan.schedule.items() <= plan.schedule.clusters && call.has_known_parts)) return {};
  return {StatusCode::InvalidArgument, "%d launch_stages fit only if the work is one wave and no part is your own",
          blueprint.config.stages};
}

/// Plans a call that has passed `check_call()` and is not empty.
inline Status make_plan(const Blueprint& blueprint, int slices, const Call& call, const Options& options, int resident,
                        LaunchPlan& plan) {
  const Config config = blueprint.output_config();
  const auto too_large = [&] {
    return Status{StatusCode::NotSupported, "in tiles of %d x %d, the problem has more than %lld pieces of work",
                  blueprint.config.tile.m, blueprint.config.tile.n, kMaxExtent};
  };
  plan = LaunchPlan();
  plan.resident = resident;
  for (int i = 0; i < call.matrix_count(); ++i) plan.matrices[i] = plan_operand(i, blueprint, call);
  ProblemShape problem = call.shape();
  if (plan.of(Operand::A).view.columns > kMaxExtent) return too_large();
  if (problem.k > 0 && blueprint.arithmetic.split) problem.k = static_cast<int>(plan.of(Operand::A).view.columns);
  ProblemParams params = call.problem_params;
  if (call.problems->fit != nullptr) KUKRI_TRY(call.problems->fit(call, blueprint, plan.matrices, problem, params));

  Schedule& schedule = plan.schedule = Schedule::in_tiles(problem, params, config);
  const double units = count_units(schedule, blueprint, call);
  if (units * slices * blueprint.cluster_size > kMaxExtent) return too_large();
  schedule.units = static_cast<int>(units);
  schedule.share(config.partition, slices, resident);
  plan.expected =
      call.problems->expect != nullptr ? call.problems->expect(schedule) : ExpectedWork{units, 1.0 * schedule.k_steps};
  if (blueprint.direct() && schedule.shares > 0 && 1.0 * problem.m * problem.n * problem.batch_count > kMaxExtent)
    return too_large();
  const s64 unit_warps = config.cluster.m * config.cluster.n * blueprint.team_warps;
  const bool streams = config.partition == Partition::StreamK && schedule.shares > 0;
  plan.partial_bytes =
      (s64{schedule.shares} + (streams ? schedule.shared_units : 0)) * unit_warps * blueprint.warp_partial_bytes;
  for (int port = 0; port < call.signature->port_count; ++port) plan.port_bytes += port_bytes(call, port, blueprint);

  // The multistage mainloop gains nothing by staying, so the hardware deals its blocks out.
  const bool persists = config.mainloop != Loop::Multistage || options.max_sms > 0;
  // Where blocks share SMs, fewer of them would load the SMs unevenly.
  if (blueprint.signature.a_needs.unknown_extents) {
    schedule.clusters = resident;
  } else if (streams || blueprint.signature.divided() == Axis::M || (persists && config.blocks_per_sm > 1)) {
    schedule.clusters = smaller(schedule.items(), resident);
  } else {
    schedule.clusters = persists ? balanced_clusters(schedule.items(), resident) : schedule.items();
  }
  return {};
}

}  // namespace kukri::detail
