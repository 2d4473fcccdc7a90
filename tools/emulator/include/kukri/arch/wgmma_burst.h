/// @file
/// The emulator's `kukri/arch/wgmma_burst.h`.
#pragma once

#include <kukri/arch/thread.h>
#include <kukri/arch/wgmma.h>

namespace kukri::arch {

template <MmaOperation kOp, int kStep, class First, int kCount>
void wgmma_burst(u32 index, u32* sums, const Array<First, kCount>& a, const Array<u64, kCount>& b, bool accumulate) {
  if (index >= kOp.n / kStep) trap("a burst of wgmma jumps to a width that it does not have");
  MmaOperation operation = kOp;
  operation.n = kStep * (static_cast<int>(index) + 1);
  wgmma_fence();
  for (int i = 0; i < kCount; ++i) {
    if constexpr (sizeof(First) > sizeof(u64)) {
      emulator::wgmma(operation, sums, 0, &a[i][0], b[i], accumulate || i > 0);
    } else {
      emulator::wgmma(operation, sums, a[i], nullptr, b[i], accumulate || i > 0);
    }
  }
  wgmma_commit();
}

}  // namespace kukri::arch
