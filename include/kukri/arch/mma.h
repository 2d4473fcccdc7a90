/// @file
/// Warp-level matrix multiplication from registers (`mma.sync`): 16 rows by 8 columns. All lanes of a warp call it.
///
/// With g = lane / 4, t = lane % 4 and p elements to a register, register j of A holds row g + 8 (j % 2) from
/// k = p t + 4 p (j / 2) on, and register j of B holds column g from k = p t + 4 p j on. Accumulator i is at row
/// g + 8 (i / 2) and column 2 t + i % 2.
#pragma once

#include <kukri/arch/text.h>
#include <kukri/core/mma_operation.h>

namespace kukri::arch {
namespace detail {

template <MmaOperation kOp>
struct MmaName {
  static constexpr Text kText = Text{} + "m16n8k" + kOp.k() + ".row.col" + type_suffixes(kOp) + kOp.accumulator;
};

}  // namespace detail

/// D += A B for operands of up to 32 bits. `d` points to four accumulators, or to two pairs of f16. fp8 needs sm_89.
/// A sparse A has five registers, and its B four.
template <MmaOperation kOp>
KUKRI_DEVICE void mma(u32* d, const u32* a, const u32* b) {
  using Name = detail::Literal<detail::MmaName<kOp>>;
  if constexpr (kOp.sparse && kOp.accumulator == DataType::F16) {
    asm("mma.sp::ordered_metadata.sync.aligned.%11 {%0, %1}, {%2, %3, %4, %5}, {%6, %7, %8, %9}, {%0, %1}, %10, 0;"
        : "+r"(d[0]), "+r"(d[1])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]), "r"(a[4]),
          "C"(Name::kValue));
  } else if constexpr (kOp.sparse) {
    asm("mma.sp::ordered_metadata.sync.aligned.%13 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9, %10, %11}, "
        "{%0, %1, %2, %3}, %12, 0;"
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]), "r"(a[4]),
          "C"(Name::kValue));
  } else if constexpr (kOp.accumulator == DataType::F16) {
    asm("mma.sync.aligned.%8 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%0, %1};"
        : "+r"(d[0]), "+r"(d[1])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "C"(Name::kValue));
  } else {
    asm("mma.sync.aligned.%10 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "C"(Name::kValue));
  }
}

/// D += A B for f64, eight deep, rounded as a chain of fused multiply-adds.
template <MmaOperation kOp>
KUKRI_DEVICE void mma(f64* d, const f64* a, const f64* b) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
  KUKRI_UNROLL
  for (int j = 0; j < 4; ++j) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(d[j % 2 * 2]), "+d"(d[j % 2 * 2 + 1])
        : "d"(a[j]), "d"(b[j / 2]));
  }
#endif
}

/// The sum, clamped to s32. A wider sum cannot stand in for it: CUDA 13.0 turns 64-bit sums of byte products into
/// `dp4a` instructions, which wrap.
KUKRI_DEVICE s32 add_saturating(s32 a, s32 b) {
  asm("add.sat.s32 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}

/// The value or its negative, in a register of its own. An operand of `mma()` takes consecutive registers, and if one
/// of them has a place in another operand too, the assembler copies them all for every instruction. It cannot merge
/// copy 0 and copy 1.
template <int kCopy>
KUKRI_DEVICE f64 fresh_copy(f64 value, bool negate) {
  // A zero that the assembler cannot see. Integer instructions leave the f64 pipe to the tensor cores.
  u32 zero;
  asm("{ mov.u32 %0, %%dynamic_smem_size; shr.u32 %0, %0, %1; }" : "=r"(zero) : "n"(30 + kCopy));
  return __hiloint2double(__double2hiint(value) ^ zero ^ (negate ? 1U << 31 : 0), __double2loint(value) ^ zero);
}

}  // namespace kukri::arch
