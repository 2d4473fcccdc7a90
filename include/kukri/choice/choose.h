/// @file
/// Picks the fastest of some kernels for a call.
#pragma once

#include <kukri/choice/cost_model.h>
#include <kukri/choice/known_gpus.h>
#include <kukri/choice/ways_to_fit.h>
#include <kukri/device/kernel_handle.h>
#include <kukri/device/pieces.h>

namespace kukri::detail {

/// Kernels to choose among. The first that can run keeps K whole, unless it is the only one.
struct Candidates {
  const Blueprint* const* blueprints;  ///< Null for one that cannot run on the device.
  int count;
  KernelHandle& repack;  ///< Also stands in for kernels that are not compiled yet, when occupancy is asked for.
};

/// How many of a blueprint's clusters run at once. Clusters do not span the GPU's groups of SMs, so only the device
/// can tell.
KUKRI_HIDDEN inline Status count_resident(const Blueprint& blueprint, const KernelHandle& probe,
                                          const DeviceInfo& device, int& count) {
  constexpr int kMostProbed = 2;
  const int size = blueprint.cluster_size;
  const int blocks =
      smaller(blueprint.config.blocks_per_sm, (device.shared_bytes + 1024) / (blueprint.shared_bytes + 1024));
  count = device.sm_count * blocks;
  if (size == 1) return {};
  const int probed = smaller(blocks, kMostProbed);
  int* const known = &device.context->resident_clusters[size][probed];
  count = __atomic_load_n(known, __ATOMIC_RELAXED);
  if (count == 0) {
    KUKRI_TRY(probe.count_clusters(device, size, (device.shared_bytes + 1024) / probed / 128 * 128 - 1024, count));
    __atomic_store_n(known, count, __ATOMIC_RELAXED);
  }
  count = count * blocks / probed;
  return {};
}

/// The blueprint that a kernel is launched with.
inline Blueprint as_chosen(const Blueprint& kernel, const Choice& choice, const ProblemShape& problem) {
  if (choice.spread > 0)
    return DirectRules::fitted(kernel, DirectRules::spread(choice.spread, kernel.config.thread_tile.m, problem));
  return choice.width > 0 ? fitted(kernel, choice.width, choice.cluster, choice.stages) : kernel;
}

/// Starting early saves half a microsecond, but a long single wave that is bound by arithmetic measures a few percent
/// slower with it. Where an SM holds several blocks, those that start early crowd on the few that are idle.
inline bool gains_by_early_start(const Blueprint& blueprint, const LaunchPlan& plan, const DeviceInfo& device) {
  constexpr double kLongCycles = 1e5;  // At the peak rate. Such a wave takes about 70 microseconds.
  constexpr double kCrowdedCycles = 3e3;
  if (plan.schedule.items() > plan.resident || plan.repacks() || plan.combines() || blueprint.cluster_size > 1)
    return true;
  const auto [m, n, k] = blueprint.config.tile;
  const bool crowds = blueprint.specialized() && blueprint.config.instruction != Instruction::Wgmma &&
                      blueprint.config.blocks_per_sm > 1 && plan.schedule.items() <= device.sm_count;
  const double cycles = LaunchLoad(blueprint, plan, device).steps * m * n * k / peak_rate(blueprint);
  return cycles < (crowds ? kCrowdedCycles : kLongCycles);
}

/// Weighs plans one by one, and remembers the best, or else why none would do. It calls `observe(choice, microseconds)`
/// for each that is feasible. Without `kWeighs` there is only one way to run the call, and nothing is estimated.
template <bool kWeighs, class Observe>
class Contest {
 public:
  Contest(const Call& call, const Options& options, const DeviceInfo& device, const KernelHandle& probe,
          Observe observe)
      : call_(call), options_(options), device_(device), probe_(probe), observe_(observe) {
    if constexpr (kWeighs) gpu_ = figures_of(device.gpu);
  }

  /// Weighs the ways to run a kernel.
  KUKRI_HIDDEN Status enter(int index, const Blueprint& kernel) {
    if constexpr (kWeighs) {
      if (kernel.direct()) {
        return for_each_spread(
            kernel.config, call_.shape(), options_.batch_invariant, [&](int number, const Spread& spread) {
              return enter_as({.index = index, .spread = number}, DirectRules::fitted(kernel, spread));
            });
      }
      if (kernel.elastic()) {
        return for_each_fit(kernel, call_.shape(), options_, device_.sm_count, [&](const Blueprint& launched) {
          const Fit fit = launched.fit();
          return enter_as({.index = index, .width = fit.width, .cluster = fit.cluster, .stages = fit.stages}, launched);
        });
      }
    }
    return enter_as({.index = index}, kernel);
  }

  Status result(Choice& choice) const {
    choice = best_;
    return best_.index >= 0 ? Status{} : refusal_;
  }

 private:
  KUKRI_HIDDEN Status enter_as(Choice choice, const Blueprint& blueprint) {
    KUKRI_TRY(count_resident(blueprint, probe_, device_, choice.resident));
    if (options_.max_sms > 0) choice.resident = smaller(choice.resident, options_.max_sms / blueprint.cluster_size);
    if (choice.resident == 0) {
      refusal_ = {StatusCode::InvalidArgument,
                  "one cluster of this Config takes %d SMs, but max_sms is %d and the GPU has %d",
                  blueprint.cluster_size, options_.max_sms, device_.sm_count};
      return {};
    }
    const Pieces pieces(call_, blueprint);
    pieces.count() > 1 ? try_slices(choice, blueprint, pieces, pieces.piece(0))
                       : try_slices(choice, blueprint, pieces, call_);
    return {};
  }

  void try_slices(Choice choice, const Blueprint& blueprint, const Pieces& pieces, const Call& first) {
    const Config& config = blueprint.config;
    const auto consider = [&](int slices) {
      choice.slices = slices;
      if (const double time = weigh(blueprint, pieces, first, choice); time > 0) observe_(choice, time);
    };
    const bool streams = config.partition == Partition::StreamK;
    const bool keeps_whole =
        config.partition == Partition::Whole || (options_.batch_invariant && (config.slices == 0 || streams));
    if (!kWeighs || keeps_whole || config.slices > 0) return consider(keeps_whole ? 1 : config.slices);
    consider(1);
    // Slices that just fill one or two waves, and fractions of those.
    const double units = count_units(Schedule::in_tiles(first.shape(), call_.problem_params, blueprint.output_config()),
                                     blueprint, call_);
    const int resident = choice.resident;
    const double filling = streams ? ceil(resident / larger(1.0, fmod(units, resident))) : 2 * resident / units;
    const int most = ceil_div(call_.shape().k, config.tile.k * config.cluster.k);
    // Equal slices keep the clusters at the same K, where they share operands in L2.
    if (streams && filling > 2 && filling <= most) consider(static_cast<int>(filling) - 1);
    if (blueprint.direct() && most > 1 && most < filling) consider(most);
    bool tried_three = false;
    for (auto slices = static_cast<int>(filling); slices > 1; slices /= 2) {
      if (slices <= most) consider(slices);
      tried_three = tried_three || slices == 3;
    }
    if (!streams && !tried_three && filling < 8 && filling >= 3 && most >= 3) consider(3);
  }

  /// Returns the estimated time, or 0 if the choice is not feasible.
  double weigh(const Blueprint& blueprint, const Pieces& pieces, const Call& first, Choice& choice) {
    LaunchPlan plan;
    if (const Status status = make_plan(blueprint, choice.slices, first, options_, choice.resident, plan);
        !status.ok()) {
      refusal_ = status;
      return 0;
    }
    if (const Status status = check_stages(blueprint, plan, first); !status.ok()) {
      if (blueprint.config.launch_stages != 0) refusal_ = status;
      return 0;
    }
    const size_t allowed = allowed_workspace(options_);
    if (plan.workspace_bytes() > allowed) {
      if (plan.workspace_bytes() >= least_needed_) return 0;
      least_needed_ = plan.workspace_bytes();
      refusal_ = {StatusCode::InvalidArgument, "the workspace has room for %zu bytes, but this kernel needs %zu to %s",
                  allowed, least_needed_,
                  plan.of(Operand::A).packed_bytes > 0 ? "repack A"
                  : plan.repacks()                     ? "repack B"
                  : plan.combines()                    ? "hold partial sums"
                                                       : "finish its outputs"};
      return 0;
    }
    // Any kernel whose workspace is bounded comes before every one whose is not.
    constexpr double kUnbounded = 1e6;
    double each = 1;
    if constexpr (kWeighs) each = Estimator(gpu_, blueprint, plan, first, device_).estimate().microseconds;
    const double time = each * static_cast<double>(pieces.count()) * (pieces.bounded() ? 1 : kUnbounded);
    choice.starts_early = gains_by_early_start(blueprint, plan, device_);
    if (best_.index < 0 || time < least_time_) {
      best_ = choice;
      least_time_ = time;
    }
    return time;
  }

  const Call& call_;
  const Options& options_;
  const DeviceInfo& device_;
  const KernelHandle& probe_;
  Observe observe_;
  GpuFigures gpu_;
  Choice best_{.index = -1};
  double least_time_ = 0;
  size_t least_needed_ = ~size_t{0};
  Status refusal_{StatusCode::NotSupported, "no kernel can run on this GPU"};
};

/// Whether a kernel adds each sum's terms just as `model` does when K is whole. Short sums that are promoted round
/// differently with each instruction.
inline bool adds_alike(const Blueprint& blueprint, const Blueprint& model) {
  const bool same_instruction = blueprint.config.instruction == model.config.instruction;
  return (blueprint.config.cluster.k == 1 || blueprint.elastic()) && !blueprint.direct() &&
         (same_instruction || !(is_fp8(model.signature.a.element) || model.arithmetic.split));
}

struct Unobserved {
  void operator()(const Choice& /*choice*/, double /*microseconds*/) const {}
};

template <bool kWeighs = true, class Observe = Unobserved>
KUKRI_HIDDEN Status choose(const Candidates& candidates, const Call& call, const Options& options,
                           const DeviceInfo& device, Choice& choice, Observe observe = {}) {
  Contest<kWeighs, Observe> contest(call, options, device, candidates.repack, observe);
  const Blueprint* first = nullptr;
  for (int i = 0; i < candidates.count; ++i) {
    const Blueprint* const blueprint = candidates.blueprints[i];
    if (blueprint == nullptr) continue;
    if (first == nullptr) first = blueprint;
    if (options.batch_invariant && blueprint != first && !adds_alike(*blueprint, *first)) continue;
    KUKRI_TRY(contest.enter(i, *blueprint));
  }
  return contest.result(choice);
}

}  // namespace kukri::detail
