/// @file
/// The emulator's `kukri/arch/wgmma.h`.
#pragma once

#include <kukri/core/mma_operation.h>

namespace kukri::emulator {

/// A is in `registers` unless that is null.
void wgmma(const MmaOperation& operation, u32* d, u64 a, const u32* registers, u64 b, bool accumulate);
void wgmma_wait(int pending);

}  // namespace kukri::emulator

namespace kukri::arch {

void wgmma_fence();
void wgmma_commit();

template <int kPending>
void wgmma_wait() {
  emulator::wgmma_wait(kPending);
}

template <int kCount>
void pin_registers(Array<u32, kCount>& /*registers*/) {}

/// They become NaN.
template <int kCount>
void forget_registers(Array<u32, kCount>& registers) {
  for (u32& each : registers.values) each = 0x7FFF7FFF;
}

template <MmaOperation kOp>
void wgmma(u32* d, u64 a, u64 b, bool accumulate) {
  emulator::wgmma(kOp, d, a, nullptr, b, accumulate);
}

template <MmaOperation kOp>
void wgmma(u32* d, Array<u32, kOp.sparse ? 5 : 4> a, u64 b, bool accumulate) {
  emulator::wgmma(kOp, d, 0, &a[0], b, accumulate);
}

}  // namespace kukri::arch
