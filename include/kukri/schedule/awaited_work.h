/// @file
/// How a block's work overlaps the kernels before and after it in the stream.
#pragma once

#include <kukri/arch/thread.h>
#include <kukri/core/slot.h>

namespace kukri::detail {

/// A scheduler's work, from when the kernels before this one have finished. Where it can, a thread finds its first item
/// before it waits for them. A thread with no work touches no memory, and need not wait.
///
/// With `kAdmits` it then lets the next kernel start. Otherwise the mainloop does, or else the block's exit.
template <class Scheduler, bool kAdmits>
struct AwaitedWork {
  const Scheduler& scheduler;

  struct Iterator : Scheduler::Iterator {
    bool first = true;

    KUKRI_DEVICE Work operator*() {
      const Work work = Scheduler::Iterator::operator*();
      if (first) {
        arch::wait_for_earlier_kernels();
        if constexpr (kAdmits) arch::admit_next_kernel();
      }
      first = false;
      return work;
    }
  };

  KUKRI_DEVICE Iterator begin() const {
    if constexpr (Scheduler::kMayReadMemory) arch::wait_for_earlier_kernels();
    return {scheduler.begin()};
  }
  KUKRI_DEVICE auto end() const { return scheduler.end(); }

  /// Calls `visit(work)` with the first item, if that can be found without waiting.
  template <class Visit>
  KUKRI_DEVICE void peek([[maybe_unused]] Visit visit) const {
    if constexpr (!Scheduler::kMayReadMemory) {
      if (const auto at = scheduler.begin(); at != scheduler.end()) visit(*at);
    }
  }
};

}  // namespace kukri::detail
