/// @file
/// Asynchronous warpgroup matrix multiplication. All 128 threads of a warpgroup call each function. Needs sm_90a.
#pragma once

#include <kukri/arch/text.h>
#include <kukri/arch/wgmma_operands.h>
#include <kukri/core/mma_operation.h>

namespace kukri::arch {
namespace detail {

template <WgmmaOperation kOp>
struct WgmmaName {
  static constexpr Text kText = Text{} + "m64n" + kOp.n + "k" + 32 / size_of(kOp.a) + kOp.accumulator + kOp.a + kOp.b;
};

/// The immediate operands: the signs of A and B, then whether each is transposed.
template <WgmmaOperation kOp>
struct WgmmaImmediates {
  static constexpr Text kText = Text{} + ", 1, 1, " + int{!kOp.a_k_major} + ", " + int{!kOp.b_k_major};
};

}  // namespace detail

/// Precedes the first `wgmma`, and any that follows another access to its registers.
KUKRI_DEVICE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

/// Closes a group of `wgmma` calls, even an empty one.
KUKRI_DEVICE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits until at most the newest `kPending` groups are unfinished.
template <int kPending>
KUKRI_DEVICE void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

/// Keeps the compiler from moving uses of these registers across a neighbouring fence or wait.
template <int kCount>
KUKRI_DEVICE void pin_registers(Array<f32, kCount>& registers) {
  KUKRI_UNROLL
  for (int i = 0; i < kCount; ++i) asm volatile("" : "+f"(registers[i])::"memory");
}

// The registers that are only read are declared as written too. That puts them before the accumulators, where their
// operand numbers are the same for every width.
#define KUKRI_FIRST_NAMES(w, x, y, z) "%" #w ", %" #x ", %" #y ", %" #z
#define KUKRI_NEXT_NAMES(w, x, y, z) ", " KUKRI_FIRST_NAMES(w, x, y, z)
#define KUKRI_FLOATS(w, x, y, z) , "+f"(d[w - 7]), "+f"(d[x - 7]), "+f"(d[y - 7]), "+f"(d[z - 7])
#define KUKRI_WGMMA(count, name, immediates, a_operand, ACCUMULATORS)                                          \
  if constexpr (kRegisters == count) {                                                                         \
    asm volatile("{ .reg .pred keep; setp.ne.u32 keep, %2, 0; wgmma.mma_async.sync.aligned.%" #name            \
                 " {" KUKRI_WGMMA_##count(KUKRI_FIRST_NAMES, KUKRI_NEXT_NAMES) "}, " a_operand                 \
                                                                               ", %1, keep%" #immediates "; }" \
                 : "+l"(a), "+l"(b), "+r"(keep), "+r"(r[0]), "+r"(r[1]), "+r"(r[2]),                           \
                   "+r"(r[3])KUKRI_WGMMA_##count(ACCUMULATORS, ACCUMULATORS)                                   \
                 : "C"(Name::kValue), "C"(Immediates::kValue));                                                \
  }

/// Starts D = A B, or D += A B if `accumulate`. `a` and `b` are descriptors, and `d` points to `kOp.n / 2`
/// accumulators. Until the group is waited for, the accumulators and the shared operands must be left alone.
template <WgmmaOperation kOp>
KUKRI_DEVICE void wgmma(f32* d, u64 a, u64 b, bool accumulate) {
  using Name = detail::Literal<detail::WgmmaName<kOp>>;
  using Immediates = detail::Literal<detail::WgmmaImmediates<kOp>>;
  constexpr int kRegisters = kOp.n / 2;
  u32 keep = accumulate;
  Array<u32, 4> r{};
  KUKRI_WGMMA_COUNTS(KUKRI_WGMMA, "%0", KUKRI_FLOATS)
}

#undef KUKRI_WGMMA
#undef KUKRI_FLOATS
#undef KUKRI_NEXT_NAMES
#undef KUKRI_FIRST_NAMES

}  // namespace kukri::arch
