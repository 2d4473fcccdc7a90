/// @file
/// Asynchronous warpgroup matrix multiplication. All 128 threads of a warpgroup call each function. Needs sm_90a.
#pragma once

#include <kukri/arch/text.h>
#include <kukri/arch/wgmma_operands.h>
#include <kukri/core/mma_operation.h>

namespace kukri::arch {
namespace detail {

constexpr Text wgmma_name(const MmaOperation& operation, int width) {
  return Text{} + "wgmma.mma_async" + (operation.sparse ? ".sp" : "") + ".sync.aligned.m64n" + width + "k" +
         operation.k() + type_suffixes(operation);
}

template <MmaOperation kOp>
struct WgmmaName {
  static constexpr Text kText = wgmma_name(kOp, kOp.n);
};

/// Floating types take the signs of A and B, and 16-bit types then whether each shared operand is transposed.
constexpr Text wgmma_immediates(const MmaOperation& operation, bool a_in_registers) {
  Text text = Text{} + (is_integer(operation.a) ? "" : ", 1, 1");
  if (size_of(operation.a) != 2) return text;
  if (!a_in_registers) text = text + ", " + int{!operation.a_k_major};
  return text + ", " + int{!operation.b_k_major};
}

/// What follows B in a single instruction.
template <MmaOperation kOp, bool kInRegisters>
struct WgmmaTail {
  static constexpr Text kText =
      Text{} + (kOp.sparse ? ", places, 0, keep" : ", keep") + wgmma_immediates(kOp, kInRegisters);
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
KUKRI_DEVICE void pin_registers(Array<u32, kCount>& registers) {
  KUKRI_UNROLL
  for (int i = 0; i < kCount; ++i) asm volatile("" : "+r"(registers[i])::"memory");
}

/// Gives registers any values, at no cost. Unlike variables that were never set, they may then be read.
template <int kCount>
KUKRI_DEVICE void forget_registers(Array<u32, kCount>& registers) {
  KUKRI_UNROLL
  for (int i = 0; i < kCount; ++i) asm volatile("" : "=r"(registers[i]));
}

// The registers that are only read are declared as written too. That puts them before the accumulators, where their
// operand numbers are the same for every width.
// clang-format off
#define KUKRI_WGMMA(count, name, tail, opening, a_operand)                                              \
  if constexpr (kOp.n * size_of(kOp.accumulator) == 8 * count) {                                        \
    asm volatile("{ .reg .pred keep; setp.ne.u32 keep, %2, 0; " opening "%" #name                       \
                 KUKRI_ACCUMULATOR_NAMES(count) a_operand ", %1%" #tail "; }"                           \
                 : "+l"(a), "+l"(b), "+r"(keep), "+r"(r[0]), "+r"(r[1]), "+r"(r[2]), "+r"(r[3])         \
                   KUKRI_WGMMA_##count(KUKRI_ACCUMULATORS, KUKRI_ACCUMULATORS)                          \
                 : "C"(Name::kValue), "C"(Tail::kValue));                                               \
  }
// clang-format on

/// Starts D = A B, or D += A B if `accumulate`. `a` and `b` are descriptors, and `d` points to `kOp.n / 2`
/// accumulators, of which f16 ones pair up. Until the group is waited for, the accumulators and the shared operands
/// must be left alone.
template <MmaOperation kOp>
KUKRI_DEVICE void wgmma(u32* d, u64 a, u64 b, bool accumulate) {
#ifdef __CUDA_ARCH__  // The host's pass is spared the longest text of the library.
  using Name = detail::Literal<detail::WgmmaName<kOp>>;
  using Tail = detail::Literal<detail::WgmmaTail<kOp, false>>;
  u32 keep = accumulate;
  Array<u32, 4> r{};
  KUKRI_WGMMA_COUNTS(KUKRI_WGMMA, "", "%0")
#endif
}

/// The same with each warp's 16 rows of A in registers, laid out as for `mma()`.
template <MmaOperation kOp>
KUKRI_DEVICE void wgmma(u32* d, Array<u32, kOp.sparse ? 5 : 4> r, u64 b, bool accumulate) {
#ifdef __CUDA_ARCH__
  using Name = detail::Literal<detail::WgmmaName<kOp>>;
  using Tail = detail::Literal<detail::WgmmaTail<kOp, true>>;
  u32 keep = accumulate;
  u64 a = 0;
  if constexpr (kOp.sparse) a = r[4];
  KUKRI_WGMMA_COUNTS(KUKRI_WGMMA, ".reg .b32 places; cvt.u32.u64 places, %0; ", "{%3, %4, %5, %6}")
#endif
}

#undef KUKRI_WGMMA

}  // namespace kukri::arch
