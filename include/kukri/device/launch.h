/// @file
/// Launches one call on the kernel chosen for it. The run-time library shares it.
#pragma once

#include <kukri/choice/choose.h>
#include <kukri/device/binding.h>
#include <kukri/device/check_call.h>
#include <kukri/device/workspace.h>
#include <kukri/schedule/swizzle.h>

namespace kukri::detail {

/// Settles the choices that a Config leaves to the problem.
inline Config settle(Config config, const Choice& choice, const ProblemShape& problem) {
  config.slices = choice.slices;
  config.spread = choice.spread;
  TileShape tile = config.tile;
  TileShape cluster = config.cluster;
  if (choice.width > 0) {
    config.width = (config.swap == Toggle::On ? tile.m : tile.n) = choice.width;
    config.launch_cluster = cluster = choice.cluster;
    config.launch_stages = choice.stages;
  }
  // A band runs the way its clusters lie. Without clusters it cuts the shorter side, so that there are few bands, each
  // of which reads the other operand once.
  const bool along_m = cluster.m != cluster.n ? cluster.m < cluster.n : problem.m <= problem.n;
  if (config.raster == Raster::Auto) config.raster = along_m ? Raster::AlongM : Raster::AlongN;
  // One wave of large tiles covers about 2048 x 2048 elements, so this makes it square.
  constexpr int kBandElements = 2048;
  if (config.band == 0) config.band = kBandElements / (config.raster == Raster::AlongM ? tile.m : tile.n);
  if (config.early_start == Toggle::Auto) config.early_start = choice.starts_early ? Toggle::On : Toggle::Off;
  return config;
}

/// A call and the kernel that was chosen for it.
struct Launch {
  const Call& call;
  const Options& options;
  const DeviceInfo& device;
  const Blueprint& compiled;
  Choice choice;
  Blueprint blueprint = as_chosen(compiled, choice, call.shape());

  /// `list` stands for the kernels that were chosen among.
  Plan describe(const void* list) const {
    const Pinned pinned{list,
                        nullptr,
                        choice,
                        call.shape(),
                        static_cast<int>(call.extent(Axis::K)),
                        call.idle() ? 0 : device.context->id,
                        options.max_sms,
                        options.batch_invariant};
    if (call.empty())
      return {.config = compiled.config, .explanation = "there is nothing to compute", .pinned = pinned};
    const Pieces pieces(call, blueprint);
    const Call first = pieces.piece(0);
    LaunchPlan planned;
    static_cast<void>(plan(first, choice.slices, planned));  // The choice has passed it.
    const Schedule& schedule = planned.schedule;
    const Estimate estimate = Estimator(figures_of(device.gpu), blueprint, planned, first, device).estimate();
    Plan plan{settle(compiled.config, choice, call.shape()), planned.workspace_bytes(), choice.resident};
    const auto [m, n, k] = blueprint.config.tile;
    const auto count = static_cast<double>(pieces.count());
    const double parts =
        (schedule.shares > 0 ? 1.0 * schedule.shares / schedule.shared_units : 1) * blueprint.config.cluster.k;
    char cut[32] = "";
    if (count > 1) std::snprintf(cut, sizeof cut, " in %lld pieces", pieces.count());
    std::snprintf(plan.explanation, sizeof plan.explanation,
                  "%dx%dx%d tiles in %.2f waves, K in %.3g part%s%s%s%s: about %.1f us, limited by %s", m, n, k,
                  count * schedule.items() / choice.resident, parts, parts == 1 ? "" : "s",
                  planned.of(Operand::A).packed_bytes > 0 ? ", A repacked" : "",
                  planned.packed_bytes() > planned.of(Operand::A).packed_bytes ? ", B repacked" : "", cut,
                  count * estimate.microseconds, estimate.limit);
    plan.pinned = pinned;
    return plan;
  }

  /// The GEMM kernel is ready on the device.
  KUKRI_HIDDEN Status enqueue(const CompiledKernel& kernel, Workspace& workspace) const {
    KUKRI_TRY(kernel.load_passes(device));
    const Config config = settle(compiled.config, choice, call.shape());
    const Launcher launch{device, options, !call.empty() && config.early_start == Toggle::On};
    Binding whole{call, blueprint, launch};
    if (!call.empty()) KUKRI_TRY(enqueue_product(whole, config, kernel, workspace));
    return kernel.run_passes(Phase::Last, whole);
  }

 private:
  Status plan(const Call& piece, int slices, LaunchPlan& planned) const {
    return make_plan(blueprint, slices, piece, options, choice.resident, planned);
  }

  /// Whatever can fail does so before anything is written.
  KUKRI_HIDDEN Status enqueue_product(Binding& whole, const Config& config, const CompiledKernel& kernel,
                                      Workspace& workspace) const {
    const Pieces pieces(call, blueprint);
    const bool is_cut = pieces.count() > 1;
    KUKRI_TRY(is_cut ? plan(pieces.piece(0), choice.slices, whole.plan) : plan(call, choice.slices, whole.plan));
    KUKRI_TRY(check_stages(blueprint, whole.plan, call));
    const size_t bytes = whole.plan.workspace_bytes();
    if (bytes > allowed_workspace(options)) {
      return {StatusCode::InvalidArgument,
              "the workspace has room for %zu bytes, but with operands of this alignment the planned kernel needs %zu",
              allowed_workspace(options), bytes};
    }
    Scratch scratch;
    KUKRI_TRY(workspace.reserve(bytes, device, scratch));
    for (int port = 0; port < call.signature->port_count; ++port)
      whole.scratch[port] = scratch.take(port_bytes(call, port, blueprint));
    if (!is_cut) return enqueue_piece(whole, config, scratch, kernel);
    for (s64 number = 0; number < pieces.count(); ++number) {
      const Call piece = pieces.piece(number);
      Binding binding{piece, blueprint, whole.launch, whole.scratch};
      KUKRI_TRY(plan(piece, choice.slices, binding.plan));
      // Stream-K may share more tiles of a smaller piece.
      if (binding.plan.workspace_bytes() > bytes) KUKRI_TRY(plan(piece, 1, binding.plan));
      KUKRI_TRY(enqueue_piece(binding, config, scratch, kernel));
    }
    return {};
  }

  KUKRI_HIDDEN static Status bind_tensors(Binding& binding) {
    const Call& piece = binding.call;
    for (int index = 0; index < piece.tensor_count(); ++index) {
      const Tensor& tensor = piece.tensors[index];
      if (tensor.planner == nullptr || tensor.planner->only_checked) continue;
      Slot& slot = index >= Call::kFirstPort
                       ? binding.ports[index - Call::kFirstPort]
                       : binding.operands.slots[index / kMaxMatrices * piece.matrix_count() + index % kMaxMatrices];
      if (tensor.touched && !tensor.view.empty()) slot = make_slot(tensor.view);
      slot.value = tensor.value;
      if (tensor.planner->bind != nullptr) KUKRI_TRY(tensor.planner->bind(binding, index, slot));
    }
    return {};
  }

  KUKRI_HIDDEN Status enqueue_piece(Binding& binding, const Config& config, Scratch scratch,
                                    const CompiledKernel& kernel) const {
    LaunchPlan& planned = binding.plan;
    for (OperandPlan& matrix : planned.matrices) {
      if (matrix.packed_bytes > 0) matrix.view.data = scratch.take(matrix.packed_bytes);
    }
    planned.schedule.partials = scratch.take(planned.partial_bytes);
    binding.operands.fit = blueprint.fit();
    KUKRI_TRY(bind_tensors(binding));

    const bool along_m = config.raster == Raster::AlongM;
    const GridShape cluster = planned.schedule.cluster;
    const BandedSwizzle banded{along_m, larger(1, config.band / (along_m ? cluster.m : cluster.n))};
    const LinearSwizzle linear{along_m};
    binding.swizzle = config.swizzle == Swizzle::Linear ? static_cast<const void*>(&linear) : &banded;
    if (call.swizzle != nullptr) binding.swizzle = call.swizzle;
    const MainloopParams<NoParams, NoParams> no_params;

    KUKRI_TRY(kernel.run_passes(Phase::BeforePiece, binding));
    KUKRI_TRY(binding.launch(*kernel.gemm, s64{planned.schedule.clusters} * blueprint.cluster_size,
                             blueprint.cluster_size, &binding.operands,
                             call.mainloop != nullptr ? call.mainloop : &no_params, &planned.schedule, binding.swizzle,
                             &binding.ports[0], call.functor));
    return kernel.run_passes(Phase::AfterPiece, binding);
  }
};

/// Checks a call of the plan's types, and launches it on the kernel that `find(device, kernel)` gives.
template <class Find>
KUKRI_HIDDEN Status launch_pinned(const Pinned& pinned, const Call& call, Options options, Find find) {
  KUKRI_TRY(check_call(call, options));
  if (call.idle()) return {};
  const ProblemShape& old = pinned.shape;
  const auto [m, n, k, batch_count] = call.shape();
  if (old.m != m || old.n != n || pinned.depth != call.extent(Axis::K) || old.batch_count != batch_count) {
    return {StatusCode::InvalidArgument,
            "the plan is for M, N, K = %d, %d, %d in a batch of %d, but the call has %d, %d, %lld and %d",
            old.m,
            old.n,
            pinned.depth,
            old.batch_count,
            m,
            n,
            call.extent(Axis::K),
            batch_count};
  }
  if ((options.max_sms != 0 && options.max_sms != pinned.max_sms) ||
      (options.batch_invariant && !pinned.batch_invariant))
    return {StatusCode::InvalidArgument, "the plan was made with another max_sms, or without batch_invariant"};
  DeviceInfo device;
  KUKRI_TRY(current_device(device, options.stream));
  if (device.context->id != pinned.context)
    return {StatusCode::InvalidArgument, "the plan was made for another GPU or context than the stream's"};
  options.max_sms = pinned.max_sms;
  Workspace workspace(options);
  const CompiledKernel* kernel = nullptr;
  KUKRI_TRY(find(device, kernel));
  return Launch{call, options, device, kernel->blueprint, pinned.choice}.enqueue(*kernel, workspace);
}

}  // namespace kukri::detail
