/// @file
/// Reads kernel parameters ahead of their use.
#pragma once

#include <kukri/arch/thread.h>
#include <kukri/core/slot.h>

namespace kukri::detail {

/// Brings the first slots' fields into the constant cache. Every launch finds them missing from it, and a brief kernel
/// would wait for one after another.
template <int kCount>
KUKRI_DEVICE void preload(const Slot (&slots)[kCount], int count = kCount) {
  KUKRI_UNROLL
  for (int i = 0; i < count; ++i) arch::demand(slots[i].indirect);
}

}  // namespace kukri::detail
