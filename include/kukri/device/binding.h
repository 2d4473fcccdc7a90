/// @file
/// A planned launch as its tensors and its passes see it.
#pragma once

#include <kukri/device/kernel_handle.h>
#include <kukri/device/launch_plan.h>
#include <kukri/threadblock/operands.h>

namespace kukri::detail {

/// The parameters of the kernels for one piece of a call.
struct Binding {
  const Call& call;
  const Blueprint& blueprint;
  const Launcher& launch;
  Array<char*, kMaxPorts> scratch{};  ///< What each port has asked of the workspace. Null if the product is empty.
  LaunchPlan plan{};
  const void* swizzle = nullptr;
  struct {
    Fit fit;
    Slot slots[SlotOrder::kMost];
  } operands{};  ///< Starts as any kernel's `Operands` does.
  Slot ports[kMaxPorts]{};
};

/// When a pass runs. Only the last run if the product has no elements.
enum class Phase { BeforePiece, AfterPiece, Last };

/// A small kernel that a part asks for beside the GEMM's. `enqueue` launches it if the call needs it.
struct Pass {
  KernelHandle* kernel = nullptr;
  Phase phase = Phase::Last;
  Status (*enqueue)(const Binding& binding, const Pass& pass) = nullptr;
  int port = 0;  ///< That asked for it, or the `Operand` that did.
};

/// The bodies of job kernels, in the order in which they run.
template <class... Bodies>
struct PassList {};

/// Has the `kPhase` and the `enqueue()` of the kernels whose parameter is `Job`.
template <class Job>
struct PassPlan;

template <class Job>
Pass make_pass(KernelHandle* kernel, int port) {
  return {kernel, PassPlan<Job>::kPhase, PassPlan<Job>::enqueue, port};
}

/// The kernels of one Config. They live as long as the program.
struct CompiledKernel {
  Blueprint blueprint;
  KernelHandle* gemm = nullptr;
  int pass_count = 0;
  Pass passes[2 * kMaxPorts + 5]{};  ///< Repacking comes first.

  template <class Job>
  void add(KernelHandle& kernel, int port = 0) {
    passes[pass_count++] = make_pass<Job>(&kernel, port);
  }

  Status load_passes(const DeviceInfo& device) const {
    for (int i = 0; i < pass_count; ++i) KUKRI_TRY(load_portable(*passes[i].kernel, device));
    return {};
  }

  Status run_passes(Phase phase, const Binding& binding) const {
    for (int i = 0; i < pass_count; ++i) {
      if (passes[i].phase == phase) KUKRI_TRY(passes[i].enqueue(binding, passes[i]));
    }
    return {};
  }
};

}  // namespace kukri::detail
