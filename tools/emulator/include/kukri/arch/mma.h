/// @file
/// The emulator's `kukri/arch/mma.h`.
#pragma once

#include <kukri/core/math.h>
#include <kukri/core/mma_operation.h>

namespace kukri::emulator {

void mma(const MmaOperation& operation, void* d, const void* a, const void* b);

}  // namespace kukri::emulator

namespace kukri::arch {

template <MmaOperation kOp, class Register>
void mma(Register* d, const Register* a, const Register* b) {
  emulator::mma(kOp, d, a, b);
}

inline s32 add_saturating(s32 a, s32 b) { return kukri::detail::clamp_to_s32(s64{a} + b); }

template <int kCopy>
f64 fresh_copy(f64 value, bool negate) {
  return negate ? -value : value;
}

}  // namespace kukri::arch
