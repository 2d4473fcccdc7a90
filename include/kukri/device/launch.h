/// @file
/// Launches one call on the kernel chosen for it. Nothing here is a template, so the run-time library shares it.
#pragma once

#include <kukri/core/repack_job.h>
#include <kukri/device/choose.h>
#include <kukri/device/workspace.h>
#include <kukri/schedule/swizzle.h>
#include <kukri/threadblock/operands.h>

namespace kukri::detail {

/// Stands in for an operand that is not read, since a tensor map needs an address even for boxes that lie outside it.
inline AnyView placeholder(const AnyView& operand, const Call& call) {
  const char* const d = static_cast<const char*>(call.d().data);
  return {.type = operand.type, .data = d - reinterpret_cast<u64>(d) % 16, .rows = 1, .columns = 1};
}

KUKRI_HIDDEN inline Status bind_operand(Slot& slot, Operand operand, const LaunchPlan& plan, const Blueprint& blueprint,
                                        const Call& call, const DeviceInfo& device) {
  const bool is_a = operand == Operand::A;
  const AnyView& planned = is_a ? plan.a.view : plan.b.view;
  const AnyView view = call.shape().k > 0 ? planned : placeholder(planned, call);
  const OperandTile& tile = blueprint.tile(operand);
  slot = make_slot(view);
  // A smaller operand may well be in L2 for the caller's next use.
  const bool own_matrices = slot.batch_stride != 0 || call.batch_count() == 1;
  // A box must not evict a cache line that another box has yet to read its part of.
  const bool own_bytes =
      tile.layout.length >= view.line_length() || (slot.line_stride % 128 == 0 && tile.layout.panel_bytes == 128);
  slot.streams = (is_a ? plan.schedule.grid.n : plan.schedule.grid.m) == 1 && own_matrices && own_bytes &&
                 span(view) * size_of(view.type.element) > device.l2_bytes / 4;
  if (blueprint.config.copy != Copy::Tma) return {};
  if (!tma_can_reach(view))
    return {StatusCode::NotSupported, "a line of %lld elements is too long for TMA", view.line_length()};
  const bool reads_ahead = slot.streams && tile.k_major && slot.line_stride % 256 == 0;
  const Box box{tile.layout, tile.lines_per_sharer(), reads_ahead, blueprint.arithmetic.rounds_to_tf32};
  return call.signature.grouping == Grouping::AlongK ? add_sliding_map(slot, view, box)
                                                     : add_tensor_map(slot, view, box);
}

KUKRI_HIDDEN inline Status bind_port(Slot& slot, int port, const Blueprint& blueprint, const Call& call,
                                     const DeviceInfo& device) {
  if (is_unread(call, port)) return {};
  const AnyView view = port_view(call, port);
  const TileLayout& layout = blueprint.epilogue.buffers[port].layout;
  slot = make_slot(view);
  // An output this large is gone from L2 before it is read, so it need not push the operands out.
  slot.streams = span(view) * size_of(view.type.element) > device.l2_bytes;
  const bool by_tma = blueprint.specialized() && call.signature.ports[port].kind == PortKind::Store &&
                      layout.panel_bytes >= 16 && view.lines() >= layout.lines && view.line_length() >= layout.length &&
                      tma_can_reach(view);
  return by_tma ? add_tensor_map(slot, view, {layout, layout.lines}) : Status{};
}

/// Gives a packed operand its place in the workspace, and returns the job that fills it.
inline RepackJob place_operand(OperandPlan& operand, const AnyView& source, Workspace& workspace) {
  if (operand.packed_bytes == 0) return {};
  char* const target = workspace.take(operand.packed_bytes);
  operand.view.data = target;
  const s64 bytes = size_of(source.type.element);
  const RepackShape shape(static_cast<int>(bytes));
  // A tile is a multiple of 8 elements each way, so it also covers the padding of split lines.
  const s64 along = ceil_div<s64>(source.line_length(), RepackShape::kSide * shape.piece_length);
  const s64 across = ceil_div<s64>(source.lines(), RepackShape::kSide * shape.cell_lines);
  return {.source = make_slot(source),
          .target = target,
          .target_line_stride = operand.view.ld * bytes,
          .target_batch_stride = operand.view.batch_stride * bytes,
          .lines = static_cast<int>(source.lines()),
          .length = static_cast<int>(source.line_length()),
          .transposes = operand.view.type.layout != source.type.layout,
          .tiles_along = static_cast<u32>(along),
          .tiles_across = static_cast<u32>(across),
          .tiles = along * across * operand.view.batch_count};
}

/// Settles the choices that a Config leaves to the problem.
inline Config settle(Config config, const Choice& choice, const ProblemShape& problem) {
  config.slices = choice.slices;
  // A band runs the way its clusters lie. Without clusters it cuts the shorter side, so that there are few bands, each
  // of which reads the other operand once.
  const bool along_m =
      config.cluster.m != config.cluster.n ? config.cluster.m < config.cluster.n : problem.m <= problem.n;
  if (config.raster == Raster::Auto) config.raster = along_m ? Raster::AlongM : Raster::AlongN;
  // One wave of large tiles covers about 2048 x 2048 elements, so this makes it square.
  constexpr int kBandElements = 2048;
  if (config.band == 0) config.band = kBandElements / (config.raster == Raster::AlongM ? config.tile.m : config.tile.n);
  if (config.early_start == Toggle::Auto) config.early_start = choice.starts_early ? Toggle::On : Toggle::Off;
  return config;
}

/// A call and the kernel that was chosen for it.
struct Launch {
  const Call& call;
  const Options& options;
  const DeviceInfo& device;
  const Blueprint& blueprint;
  Choice choice;

  LaunchPlan plan() const {
    LaunchPlan plan;
    make_plan(blueprint, choice.slices, call, options, choice.resident, plan);
    return plan;
  }

  Plan describe() const {
    const LaunchPlan planned = plan();
    const Schedule& schedule = planned.schedule;
    const Estimate estimate = Estimator({}, blueprint, planned, call, device).estimate();
    Plan plan{settle(blueprint.config, choice, call.shape()), planned.workspace_bytes(), choice.resident};
    const auto [m, n, k] = plan.config.tile;
    const double pieces =
        (schedule.shares > 0 ? 1.0 * schedule.shares / schedule.shared_units : 1) * plan.config.cluster.k;
    std::snprintf(plan.explanation, sizeof plan.explanation,
                  "%dx%dx%d tiles in %.2f waves, K in %.3g part%s%s%s: about %.1f us, limited by %s", m, n, k,
                  1.0 * schedule.items() / choice.resident, pieces, pieces == 1 ? "" : "s",
                  planned.a.packed_bytes > 0 ? ", A repacked" : "", planned.b.packed_bytes > 0 ? ", B repacked" : "",
                  estimate.microseconds, estimate.limit);
    return plan;
  }

  /// The GEMM kernel is ready on the device.
  KUKRI_HIDDEN Status enqueue(const KernelSet& kernels) const {
    LaunchPlan planned = plan();
    const Config config = settle(blueprint.config, choice, call.shape());
    Workspace workspace(options);
    KUKRI_TRY(workspace.reserve(planned.workspace_bytes(), device));
    const RepackParams repack{
        {place_operand(planned.a, call.a, workspace), place_operand(planned.b, call.b, workspace)}};
    planned.schedule.partials = workspace.take(planned.partial_bytes);

    Operands operands{};
    KUKRI_TRY(bind_operand(operands.a, Operand::A, planned, blueprint, call, device));
    KUKRI_TRY(bind_operand(operands.b, Operand::B, planned, blueprint, call, device));
    Slot ports[kMaxPorts]{};
    for (int port = 0; port < call.signature.port_count; ++port)
      KUKRI_TRY(bind_port(ports[port], port, blueprint, call, device));

    const bool along_m = config.raster == Raster::AlongM;
    const BandedSwizzle banded{along_m, larger(1, config.band / (along_m ? config.cluster.m : config.cluster.n))};
    const LinearSwizzle linear{along_m};
    const void* swizzle = config.swizzle == Swizzle::Linear ? static_cast<const void*>(&linear) : &banded;
    if (call.swizzle != nullptr) swizzle = call.swizzle;
    const Array<NoParams, 2> no_params{};
    const void* const iterators = call.iterators != nullptr ? call.iterators : &no_params;

    // Whatever can fail does so before anything is written.
    bool runnable = false;
    if (planned.repacks()) KUKRI_TRY(kernels.repack->load(device, runnable));
    if (planned.combines()) KUKRI_TRY(kernels.combine->load(device, runnable));
    const auto launch = [&](const KernelHandle& kernel, s64 blocks, int cluster_size, auto... arguments) {
      const void* const list[] = {arguments...};
      const auto limited = static_cast<int>(smaller(blocks, options.max_sms > 0 ? s64{options.max_sms} : kMaxExtent));
      return kernel.launch(device, {limited, cluster_size, options.stream, config.early_start == Toggle::On}, list);
    };
    if (planned.repacks()) KUKRI_TRY(launch(*kernels.repack, repack.jobs[0].tiles + repack.jobs[1].tiles, 1, &repack));
    KUKRI_TRY(launch(*kernels.gemm, s64{planned.clusters} * blueprint.cluster_size, blueprint.cluster_size, &operands,
                     iterators, &planned.schedule, swizzle, &ports[0], call.functor));
    if (!planned.combines()) return {};
    const CombineShape shape = plan_combine(blueprint, planned.schedule);
    return launch(*kernels.combine, ceil_div<s64>(shape.patches, shape.per_block), 1, &shape, &planned.schedule,
                  swizzle, &ports[0], call.functor);
  }
};

}  // namespace kukri::detail
