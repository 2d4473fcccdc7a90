/// @file
/// Serves a call with one of the kernels that were compiled into the program for it.
#pragma once

#include <kukri/choice/choice_memo.h>
#include <kukri/choice/short_list.h>
#include <kukri/device/launch.h>

namespace kukri::detail {

/// It lives as long as the program.
struct CompiledList {
  const CompiledKernel* const* kernels;
  int count;
  Status (*chooser)(const Candidates&, const Call&, const Options&, const DeviceInfo&, Choice&, Unobserved);

  /// Checks a call and launches it on the fastest kernel.
  KUKRI_HIDDEN Status run(const Call& call, const Options& options) const {
    KUKRI_TRY(check_call(call, options));
    if (call.idle()) return {};
    DeviceInfo device;
    KUKRI_TRY(current_device(device, options.stream));
    return with_workspace(call, options, [&](const Options& limited, Workspace& workspace) {
      Choice choice;
      KUKRI_TRY(pick(call, limited, device, choice));
      const CompiledKernel& kernel = *kernels[choice.index];
      return Launch{call, limited, device, kernel.blueprint, choice}.enqueue(kernel, workspace);
    });
  }

  /// Tells what `run()` would do.
  KUKRI_HIDDEN Status describe(const Call& call, const Options& options, Plan& plan) const {
    KUKRI_TRY(check_call(call, options));
    DeviceInfo device;
    if (!call.idle()) KUKRI_TRY(current_device(device, options.stream));
    const RelaxedCapture relaxed;
    Choice choice;
    KUKRI_TRY(pick(call, options, device, choice));
    plan = Launch{call, options, device, kernels[choice.index]->blueprint, choice}.describe(this);
    return {};
  }

  /// Does what `describe()` told.
  KUKRI_HIDDEN Status run(const Plan& plan, const Call& call, const Options& options) const {
    if (plan.pinned.list != this)
      return {StatusCode::InvalidArgument, "the plan was not made for these types and this Config"};
    return launch_pinned(plan.pinned, call, options, [&](const DeviceInfo& /*device*/, const CompiledKernel*& kernel) {
      kernel = kernels[plan.pinned.choice.index];
      return Status{};
    });
  }

 private:
  KUKRI_HIDDEN Status pick(const Call& call, const Options& options, const DeviceInfo& device, Choice& choice) const {
    if (call.empty()) return {};
    const ChoiceMemo memo(this, call, options, device);
    return memo.recall(choice, [&] { return choose_runnable(call, options, device, choice); });
  }

  /// Chooses among those of the kernels that the program has for the device.
  KUKRI_HIDDEN Status choose_runnable(const Call& call, const Options& options, const DeviceInfo& device,
                                      Choice& choice) const {
    const Blueprint* blueprints[ShortList::kCapacity]{};
    Status refusal;
    bool any = false;
    bool specialized = false;
    for (int i = 0; i < count; ++i) {
      if (specialized && is_for_older_gpus(kernels[i]->blueprint.config)) continue;
      refusal = prepare_kernel(*kernels[i]->gemm, kernels[i]->blueprint, device);
      if (refusal.code() == StatusCode::CudaError) return refusal;
      if (refusal.ok()) blueprints[i] = &kernels[i]->blueprint;
      any = any || refusal.ok();
      specialized = specialized || (refusal.ok() && kernels[i]->blueprint.specialized());
    }
    // The last kernel asks the least of a GPU, so its reason is the telling one.
    return any ? chooser({blueprints, count, *kernels[0]->passes[0].kernel}, call, options, device, choice, {})
               : refusal;
  }
};

}  // namespace kukri::detail
