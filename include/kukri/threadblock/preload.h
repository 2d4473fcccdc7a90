/// @file
/// Reads kernel parameters ahead of their use.
#pragma once

#include <kukri/arch/thread.h>
#include <kukri/core/slot.h>

namespace kukri::detail {

/// Brings the slots' fields into the constant cache. Every launch finds them missing from it, and a brief kernel would
/// wait for one after another.
template <int kCount>
KUKRI_DEVICE void preload(const Slot (&slots)[kCount]) {
  KUKRI_UNROLL
  for (const Slot& slot : slots) arch::demand(slot.indirect);
}

}  // namespace kukri::detail
