/// @file
/// Up to four `wgmma` instructions whose width is chosen at run time. Needs sm_90a.
#pragma once

#include <kukri/arch/wgmma.h>

namespace kukri::arch {
namespace detail {

/// Starts a line of assembly. A line that does not apply becomes a comment.
template <bool kApplies>
struct Line {
  static constexpr Text kText = Text{} + (kApplies ? " " : "//");
};

template <MmaOperation kOp, int kStep, int kWidth>
struct BurstName {
  static constexpr Text kText = kWidth <= kOp.n && kWidth % kStep == 0 ? wgmma_name(kOp, kWidth) : Line<false>::kText;
};

template <MmaOperation kOp, bool kInRegisters>
struct BurstImmediates {
  static constexpr Text kText = wgmma_immediates(kOp, kInRegisters);
};

/// What a sparse instruction has after B.
template <bool kSparse, int kLine>
struct BurstPlaces {
  static constexpr Text kText = kSparse ? Text{} + " places" + kLine + ", 0," : Text{} + " ";
};

template <int kMost, int kStep>
struct BurstLabels {
  static constexpr Text kText = [] {
    Text text;
    for (int width = kStep; width <= kMost; width += kStep) text = text + (width > kStep ? ",w" : "w") + width / 2;
    return text;
  }();
};

}  // namespace detail

// The jump and all its targets are one statement. As a `switch` in C++ they take ten times as long to compile.
// clang-format off
#define KUKRI_LINE(count, name, line, a, b, places, keep) \
  "%" #line "%" #name KUKRI_ACCUMULATOR_NAMES(count) a ", %" #b ",%" #places " " #keep "%160;\n"
#define KUKRI_CASE(count, name, a0, a1, a2, a3)                                              \
  "w" #count ": wgmma.fence.sync.aligned;\n"                                                 \
  KUKRI_LINE(count, name, 155, a0, 0, 193, keep) KUKRI_LINE(count, name, 156, a1, 1, 194, 1) \
  KUKRI_LINE(count, name, 157, a2, 2, 195, 1) KUKRI_LINE(count, name, 158, a3, 3, 196, 1)    \
  "wgmma.commit_group.sync.aligned; bra.uni done;\n"
#define KUKRI_NAME(count, name, ...) , KUKRI_LITERAL(BurstName<kOp, kStep, 2 * count>)
#define KUKRI_LITERAL(...) "C"(detail::Literal<detail::__VA_ARGS__>::kValue)
#define KUKRI_FOUR(kind, values) kind(values[0]), kind(values[1]), kind(values[2]), kind(values[3])
#define KUKRI_BURST(...)                                                                                     \
  asm volatile("{ .reg .pred keep; setp.ge.s32 keep, %5, %4; widths: .branchtargets %159;\n"                  \
               "%197.reg .b32 places<4>; cvt.u32.u64 places0, %135; cvt.u32.u64 places1, %136; "              \
               "cvt.u32.u64 places2, %137; cvt.u32.u64 places3, %138;\n"                                      \
               "brx.idx.uni %5, widths;\n" KUKRI_WGMMA_CASES(KUKRI_CASE, __VA_ARGS__) "done: }"              \
               : KUKRI_FOUR("+l", second), "+r"(kept_from), "+r"(index), "+r"(unused)                             \
                 KUKRI_WGMMA_128(KUKRI_ACCUMULATORS, KUKRI_ACCUMULATORS)                                     \
               : KUKRI_FOUR("l", first), KUKRI_FOUR("r", r[0]), KUKRI_FOUR("r", r[1]), KUKRI_FOUR("r", r[2]), \
                 KUKRI_FOUR("r", r[3]), KUKRI_LITERAL(Line<true>), KUKRI_LITERAL(Line<(kCount > 1)>),        \
                 KUKRI_LITERAL(Line<(kCount > 2)>), KUKRI_LITERAL(Line<(kCount > 3)>),                       \
                 KUKRI_LITERAL(BurstLabels<kOp.n, kStep>), KUKRI_LITERAL(BurstImmediates<kOp, kInRegisters>) \
                 KUKRI_WGMMA_CASES(KUKRI_NAME), KUKRI_LITERAL(BurstPlaces<kOp.sparse, 0>),                   \
                 KUKRI_LITERAL(BurstPlaces<kOp.sparse, 1>), KUKRI_LITERAL(BurstPlaces<kOp.sparse, 2>),       \
                 KUKRI_LITERAL(BurstPlaces<kOp.sparse, 3>), KUKRI_LITERAL(Line<kOp.sparse>)                  \
               : "memory")
// clang-format on

/// A fence, a `wgmma()` for each `a` and `b`, and a commit. The first adds to the `sums` only if `accumulate`. Their
/// width is `kStep` times one more than `index`, up to `kOp.n`, and the same in the whole warpgroup. Sums have 32 bits.
template <MmaOperation kOp, int kStep, class First, int kCount>
KUKRI_DEVICE void wgmma_burst(u32 index, u32* sums, const Array<First, kCount>& a, const Array<u64, kCount>& b,
                              bool accumulate) {
#ifdef __CUDA_ARCH__
  constexpr bool kInRegisters = sizeof(First) > sizeof(u64);
  u32 d[128]{};
  u64 first[4]{};
  Array<u32, 4> r[4]{};
  u64 second[4]{};
  // If ptxas could see that each width overwrites its sums, it would give each other registers, and serialise them.
  int kept_from = accumulate ? -0x7FFFFFFF - 1 : 32;
  u32 unused = 0;
  KUKRI_UNROLL
  for (int i = 0; i < kOp.n / 2; ++i) d[i] = sums[i];
  KUKRI_UNROLL
  for (int i = 0; i < kCount; ++i) {
    if constexpr (kInRegisters) r[i] = {{a[i][0], a[i][1], a[i][2], a[i][3]}};
    if constexpr (kOp.sparse) first[i] = a[i][4];
    if constexpr (!kInRegisters) first[i] = a[i];
    second[i] = b[i];
  }
  if constexpr (kInRegisters) {
    KUKRI_BURST("{%139, %140, %141, %142}", "{%143, %144, %145, %146}", "{%147, %148, %149, %150}",
                "{%151, %152, %153, %154}");
  } else {
    KUKRI_BURST("%135", "%136", "%137", "%138");
  }
  KUKRI_UNROLL
  for (int i = 0; i < kOp.n / 2; ++i) sums[i] = d[i];
#endif
}

#undef KUKRI_BURST
#undef KUKRI_FOUR
#undef KUKRI_LITERAL
#undef KUKRI_NAME
#undef KUKRI_CASE
#undef KUKRI_LINE

}  // namespace kukri::arch
