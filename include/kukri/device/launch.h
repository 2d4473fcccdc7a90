/// @file
/// Launches one call on the kernel chosen for it. Nothing here is a template, so the run-time library shares it.
#pragma once

#include <kukri/device/bind.h>
#include <kukri/device/choose.h>
#include <kukri/device/clear_rest.h>
#include <kukri/device/weight_check.h>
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

/// Readies the kernels that follow the product.
inline Status load_finishers(const Call& call, const KernelSet& kernels, const DeviceInfo& device) {
  if (call.zeroes_rest()) KUKRI_TRY(load_portable(*kernels.clear, device));
  return load_reductions(call, kernels, device);
}

/// All there is to do for an empty product.
inline Status finish_empty(const Call& call, const Options& options, const DeviceInfo& device,
                           const Blueprint& blueprint, const KernelSet& kernels) {
  KUKRI_TRY(load_finishers(call, kernels, device));
  KUKRI_TRY(finish_reductions(call, blueprint, {}, kernels, {device, options}));
  return clear_rest(call, kernels, {device, options});
}

/// A call and the kernel that was chosen for it.
struct Launch {
  const Call& call;
  const Options& options;
  const DeviceInfo& device;
  const Blueprint& blueprint;
  Choice choice;
  Pieces pieces{call, blueprint};

  Plan describe() const {
    const Call first = pieces.piece(0);
    const LaunchPlan planned = plan(first, choice.slices);
    const Schedule& schedule = planned.schedule;
    const Estimate estimate = Estimator({}, blueprint, planned, first, device).estimate();
    Plan plan{settle(blueprint.config, choice, call.shape()), planned.workspace_bytes(), choice.resident};
    const auto [m, n, k] = plan.config.tile;
    const auto count = static_cast<double>(pieces.count());
    const double parts =
        (schedule.shares > 0 ? 1.0 * schedule.shares / schedule.shared_units : 1) * plan.config.cluster.k;
    char cut[32] = "";
    if (count > 1) std::snprintf(cut, sizeof cut, " in %lld pieces", pieces.count());
    std::snprintf(plan.explanation, sizeof plan.explanation,
                  "%dx%dx%d tiles in %.2f waves, K in %.3g part%s%s%s%s: about %.1f us, limited by %s", m, n, k,
                  count * schedule.items() / choice.resident, parts, parts == 1 ? "" : "s",
                  planned.a.packed_bytes > 0 ? ", A repacked" : "",
                  planned.packed_bytes() > planned.a.packed_bytes ? ", B repacked" : "", cut,
                  count * estimate.microseconds, estimate.limit);
    return plan;
  }

  /// The GEMM kernel is ready on the device.
  KUKRI_HIDDEN Status enqueue(const KernelSet& kernels, Workspace& workspace) const {
    const bool is_cut = pieces.count() > 1;
    const LaunchPlan largest = is_cut ? plan(pieces.piece(0), choice.slices) : plan(call, choice.slices);
    const Config config = settle(blueprint.config, choice, call.shape());

    // Whatever can fail does so before anything is written.
    KUKRI_TRY(check_weight_headers(call, options.stream));
    if (largest.repacks()) KUKRI_TRY(load_portable(*kernels.repack, device));
    if (choice.slices > 1) KUKRI_TRY(load_portable(*kernels.combine, device));
    KUKRI_TRY(load_finishers(call, kernels, device));
    Scratch scratch;
    KUKRI_TRY(workspace.reserve(largest.workspace_bytes(), device, scratch));
    char* reductions[kMaxPorts]{};
    for (int port = 0; port < call.signature.port_count; ++port) {
      if (call.signature.ports[port].reduces())
        reductions[port] =
            scratch.take(round_up(ReductionPlan(call, port, blueprint.epilogue).bytes(), kWorkspaceAlignment));
    }

    const Launcher launch{device, options, config.early_start == Toggle::On};
    if (!is_cut) KUKRI_TRY(enqueue_piece(call, largest, config, scratch, reductions, kernels, launch));
    for (s64 number = 0; is_cut && number < pieces.count(); ++number) {
      const Call piece = pieces.piece(number);
      LaunchPlan planned = plan(piece, choice.slices);
      // Stream-K may share more tiles of a smaller piece.
      if (planned.workspace_bytes() > largest.workspace_bytes()) planned = plan(piece, 1);
      KUKRI_TRY(enqueue_piece(piece, planned, config, scratch, reductions, kernels, launch));
    }
    KUKRI_TRY(finish_reductions(call, blueprint, reductions, kernels, launch));
    return clear_rest(call, kernels, launch);
  }

 private:
  LaunchPlan plan(const Call& piece, int slices) const {
    LaunchPlan plan;
    make_plan(blueprint, slices, piece, options, choice.resident, plan);
    return plan;
  }

  KUKRI_HIDDEN Status enqueue_piece(const Call& piece, LaunchPlan planned, const Config& config, Scratch scratch,
                                    char* const* reductions, const KernelSet& kernels, const Launcher& launch) const {
    const RepackParams repack{{place_operand(planned.a, piece.a, scratch), place_operand(planned.b, piece.b, scratch),
                               place_operand(planned.up, piece.up, scratch)}};
    planned.schedule.partials = scratch.take(planned.partial_bytes);

    Slot operands[SlotOrder::kMost]{};
    for (int i = 0; i < piece.operand_count(); ++i)
      KUKRI_TRY(bind_operand(operands, static_cast<Operand>(i), planned, blueprint, piece, device));
    Slot ports[kMaxPorts]{};
    for (int port = 0; port < piece.signature.port_count; ++port)
      KUKRI_TRY(bind_port(ports[port], port, blueprint, piece, device, reductions[port]));

    const bool along_m = config.raster == Raster::AlongM;
    const BandedSwizzle banded{along_m, larger(1, config.band / (along_m ? config.cluster.m : config.cluster.n))};
    const LinearSwizzle linear{along_m};
    const void* swizzle = config.swizzle == Swizzle::Linear ? static_cast<const void*>(&linear) : &banded;
    if (call.swizzle != nullptr) swizzle = call.swizzle;
    const Array<NoParams, 2> no_params{};
    const void* const iterators = call.iterators != nullptr ? call.iterators : &no_params;

    if (planned.repacks()) KUKRI_TRY(launch(*kernels.repack, repack.tiles(), 1, &repack));
    KUKRI_TRY(launch(*kernels.gemm, s64{planned.clusters} * blueprint.cluster_size, blueprint.cluster_size,
                     &operands[0], iterators, &planned.schedule, swizzle, &ports[0], call.functor));
    if (!planned.combines()) return {};
    const CombineShape shape = plan_combine(blueprint, planned.schedule, kernels.combines_tiles);
    return launch(*kernels.combine, ceil_div<s64>(shape.patches, shape.per_block), 1, &shape, &planned.schedule,
                  swizzle, &ports[0], call.functor);
  }
};

}  // namespace kukri::detail
