/// @file
/// Launches one call on the kernel chosen for it. Nothing here is a template, so the run-time library shares it.
#pragma once

#include <kukri/device/bind.h>
#include <kukri/device/choose.h>
#include <kukri/schedule/swizzle.h>

namespace kukri::detail {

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
                  planned.a.packed_bytes > 0 ? ", A repacked" : "",
                  planned.packed_bytes() > planned.a.packed_bytes ? ", B repacked" : "", estimate.microseconds,
                  estimate.limit);
    return plan;
  }

  /// The GEMM kernel is ready on the device.
  KUKRI_HIDDEN Status enqueue(const KernelSet& kernels) const {
    LaunchPlan planned = plan();
    const Config config = settle(blueprint.config, choice, call.shape());
    Workspace workspace(options);
    KUKRI_TRY(workspace.reserve(planned.workspace_bytes(), device));
    const RepackParams repack{{place_operand(planned.a, call.a, workspace), place_operand(planned.b, call.b, workspace),
                               place_operand(planned.up, call.up, workspace)}};
    planned.schedule.partials = workspace.take(planned.partial_bytes);

    Slot operands[SlotOrder::kMost]{};
    for (int i = 0; i < call.operand_count(); ++i)
      KUKRI_TRY(bind_operand(operands, static_cast<Operand>(i), planned, blueprint, call, device));
    Slot ports[kMaxPorts]{};
    for (int port = 0; port < call.signature.port_count; ++port)
      KUKRI_TRY(bind_port(ports[port], port, blueprint, call, device, workspace));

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
    KUKRI_TRY(load_reductions(call, kernels, device));

    const Launcher launch{device, options, config.early_start == Toggle::On};
    if (planned.repacks()) KUKRI_TRY(launch(*kernels.repack, repack.tiles(), 1, &repack));
    KUKRI_TRY(launch(*kernels.gemm, s64{planned.clusters} * blueprint.cluster_size, blueprint.cluster_size,
                     &operands[0], iterators, &planned.schedule, swizzle, &ports[0], call.functor));
    if (planned.combines()) {
      const CombineShape shape = plan_combine(blueprint, planned.schedule);
      KUKRI_TRY(launch(*kernels.combine, ceil_div<s64>(shape.patches, shape.per_block), 1, &shape, &planned.schedule,
                       swizzle, &ports[0], call.functor));
    }
    return finish_reductions(call, blueprint, ports, kernels, launch);
  }
};

}  // namespace kukri::detail
