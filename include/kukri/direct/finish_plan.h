/// @file
/// Launches the kernel that adds up the slices of a direct kernel.
#pragma once

#include <kukri/device/binding.h>
#include <kukri/direct/rules.h>

namespace kukri::detail {

/// Stands for the job of `direct_finish_kernel`.
struct DirectFinishJob;

template <>
struct PassPlan<DirectFinishJob> {
  static constexpr Phase kPhase = Phase::AfterPiece;

  static Status enqueue(const Binding& binding, const Pass& pass) {
    if (!binding.plan.combines()) return {};
    const Schedule& schedule = binding.plan.schedule;
    const int lanes = floor_power_of_two(smaller(32, schedule.slices / 2));
    const s64 threads = s64{schedule.problem.m} * schedule.problem.n * schedule.problem.batch_count * lanes;
    return binding.launch(*pass.kernel, ceil_div<s64>(threads, DirectRules::kThreads), 1, &lanes, &schedule,
                          &binding.ports[0], binding.call.functor);
  }
};

}  // namespace kukri::detail
