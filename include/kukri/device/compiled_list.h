/// @file
/// Serves a call with one of the kernels that were compiled into the program for it.
#pragma once

#include <kukri/device/choice_memo.h>
#include <kukri/device/launch.h>
#include <kukri/device/short_list.h>

namespace kukri::detail {

struct CompiledKernel {
  Blueprint blueprint;
  KernelSet set;
};

/// It lives as long as the program.
struct CompiledList {
  const CompiledKernel* const* kernels;
  int count;
  Timer* timer;

  /// Checks a call and launches it on the fastest kernel.
  KUKRI_HIDDEN Status run(const Call& call, const Options& options) const {
    KUKRI_TRY(check_call(call, options));
    if (call.empty() && !call.writes_if_empty()) return {};
    DeviceInfo device;
    KUKRI_TRY(current_device(device, options.stream));
    return with_workspace(call, options, [&](const Options& limited, Workspace& workspace) {
      if (call.empty()) return finish_empty(call, limited, device, kernels[0]->blueprint, kernels[0]->set);
      Choice choice;
      KUKRI_TRY(pick(call, limited, device, choice));
      const CompiledKernel& kernel = *kernels[choice.index];
      return Launch{call, limited, device, kernel.blueprint, choice}.enqueue(kernel.set, workspace);
    });
  }

  /// Tells what `run()` would do.
  KUKRI_HIDDEN Status describe(const Call& call, const Options& options, Plan& plan) const {
    KUKRI_TRY(check_call(call, options));
    plan = {.config = kernels[0]->blueprint.config, .explanation = "there is nothing to compute"};
    if (call.empty()) return {};
    DeviceInfo device;
    KUKRI_TRY(current_device(device, options.stream));
    const RelaxedCapture relaxed;
    Choice choice;
    KUKRI_TRY(pick(call, options, device, choice));
    plan = Launch{call, options, device, kernels[choice.index]->blueprint, choice}.describe();
    return {};
  }

 private:
  KUKRI_HIDDEN Status pick(const Call& call, const Options& options, const DeviceInfo& device, Choice& choice) const {
    const ChoiceMemo memo(this, call, options, device);
    return memo.recall(choice, [&] { return choose_runnable(call, options, device, choice); });
  }

  /// Chooses among those of the kernels that the program has for the device.
  KUKRI_HIDDEN Status choose_runnable(const Call& call, const Options& options, const DeviceInfo& device,
                                      Choice& choice) const {
    const Blueprint* blueprints[ShortList::kCapacity]{};
    Status refusal;
    bool any = false;
    for (int i = 0; i < count; ++i) {
      refusal = prepare_kernel(*kernels[i]->set.gemm, kernels[i]->blueprint, device);
      if (refusal.code() == StatusCode::CudaError) return refusal;
      if (refusal.ok()) blueprints[i] = &kernels[i]->blueprint;
      any = any || refusal.ok();
    }
    // The last kernel asks the least of a GPU, so its reason is the telling one.
    return any ? choose({blueprints, count, *kernels[0]->set.repack, timer}, call, options, device, choice) : refusal;
  }
};

}  // namespace kukri::detail
