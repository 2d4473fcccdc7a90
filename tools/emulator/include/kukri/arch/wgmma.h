/// @file
/// The emulator's `kukri/arch/wgmma.h`.
#pragma once

#include <kukri/core/mma_operation.h>

namespace kukri::emulator {

void wgmma(const WgmmaOperation& operation, void* d, u64 a, u64 b, bool accumulate);
void wgmma_wait(int pending);

}  // namespace kukri::emulator

namespace kukri::arch {

void wgmma_fence();
void wgmma_commit();

template <int kPending>
void wgmma_wait() {
  emulator::wgmma_wait(kPending);
}

template <class T, int kCount>
void pin_registers(Array<T, kCount>& /*registers*/) {}

template <WgmmaOperation kOp>
void wgmma(f32* d, u64 a, u64 b, bool accumulate) {
  emulator::wgmma(kOp, d, a, b, accumulate);
}

}  // namespace kukri::arch
