/// @file
/// The rules that every Config must keep.
#pragma once

#include <kukri/core/macros.h>

/// Calls `X(name, message)` for every rule. One list serves `static_assert`, which takes only literals, and Status.
#define KUKRI_CONFIG_RULES(X)                                                                                          \
  X(OperandTypes, "A and B must have the same type, other than s32, or both be fp8, or both be 8-bit integers")        \
  X(MathTypes, "this Math does not apply to the type of A and B")                                                      \
  X(InstructionTypes, "the instruction cannot multiply these types with this Math; leave it unset")                    \
  X(MainloopParts,                                                                                                     \
    "wgmma, TMA, teams and multicast belong to the warp-specialised mainloop, which copies in no other way")           \
  X(TileRange, "tile.m, tile.n and tile.k must each be from 1 to 512")                                                 \
  X(ClusterSize, "cluster.m, cluster.n and cluster.k must be positive, with a product of at most 8")                   \
  X(Teams, "teams must be 1 (cooperative) or 2 (ping-pong)")                                                           \
  X(BlocksPerSm, "blocks_per_sm must be from 1 to 8")                                                                  \
  X(Band, "band must not be negative; 0 lets the library choose")                                                      \
  X(Slices, "slices must be from 0 to 4096, and above 1 only with a partition")                                        \
  X(Warps,                                                                                                             \
    "a block has 1 to 32 warps; in the warp-specialised mainloop, teams have whole warpgroups, 4 at most in all")      \
  X(WgmmaWarps, "for wgmma, warps.m (warps.n with swap) must be a multiple of 4")                                      \
  X(TileRows,                                                                                                          \
    "tile.m (tile.n with swap) must give each warp along it a multiple of 16, or of 8 for FMA; for wgmma try 64, 128 " \
    "or 256")                                                                                                          \
  X(TileColumns,                                                                                                       \
    "tile.n (tile.m with swap) must give each warp along it a multiple of 8, up to 256; or of 16 for mma.sync, for "   \
    "f16 sums and for integers above 24")                                                                              \
  X(ThreadTile,                                                                                                        \
    "thread_tile is for FMA alone; the tile must be it times the warps times 8 x 4 lanes (4 x 8 with swap), with one " \
    "column or an even number")                                                                                        \
  X(Interleaving,                                                                                                      \
    "each warp needs equally many of the instruction's tiles from each matrix of B; widen tile.n or use "              \
    "fewer warps along it")                                                                                            \
  X(RowBlock,                                                                                                          \
    "an epilogue that sees blocks of a row needs whole ones in each warp's columns and in width_step, swap off, and "  \
    "no partition if they span over 16 columns")                                                                       \
  X(OwnIterator,                                                                                                       \
    "only a plain matrix can be multicast; an operand with its own iterator or functor cannot be transposed or split " \
    "into tf32 parts either, and needs the warp-specialised mainloop if it uses TMA")                                  \
  X(TileDepth,                                                                                                         \
    "tile.k must be a multiple of 8 that spans a multiple of 32 bytes, or of 64 for split f32; try 128 bytes")         \
  X(Unroll, "unroll is for FMA alone, and must be tile.k or a power of two that divides it")                           \
  X(Orientation,                                                                                                       \
    "wgmma reads its second operand, unless that is 16-bit, and both operands of split f32, only along K; leave "      \
    "transpose unset")                                                                                                 \
  X(DividedLines,                                                                                                      \
    "problems or picks must not start in the middle of the lines that TMA or cp.async reads; leave transpose and "     \
    "copy unset")                                                                                                      \
  X(TileLines, "an operand tile must have a multiple of 8 lines, each a multiple of 16 bytes long")                    \
  X(Multicast,                                                                                                         \
    "each block of a cluster must fetch a multiple of 8 lines of an operand tile, and TMA at most 256 x 256; change "  \
    "the tile or the cluster")                                                                                         \
  X(Elastic,                                                                                                           \
    "width_step is a multiple of 8 (16 for integers) that divides the tile's width; it needs wgmma with plain 32-bit " \
    "sums, tile.k in 128 bytes, one warp and one matrix along the width, no own iterator, and a cluster within 2 x 2") \
  X(Fit,                                                                                                               \
    "width, launch_cluster and launch_stages are for an elastic kernel, within its tile, cluster and shared memory; "  \
    "the width is a multiple of width_step, of 16 if it is multicast, and of 64 along an operand's lines")             \
  X(Direct,                                                                                                            \
    "Loop::Direct takes plain matrices, no Seed, Reduction, row block or port of your own, no saturating sums, and "   \
    "no other kernel field; spread is for it alone, and at most 144")                                                  \
  X(Registers, "the accumulators do not fit in a thread's registers; use a smaller tile or more warps")                \
  X(Stages, "stages must be from 1 to 32, and at least 2 in the warp-specialised mainloop")                            \
  X(SharedMemory, "the stages do not fit in shared memory; use fewer stages or a smaller tile")

namespace kukri {

/// The rules of `KUKRI_CONFIG_RULES`.
enum class Rule {
  None,
#define KUKRI_X(name, message) name,
  KUKRI_CONFIG_RULES(KUKRI_X)
#undef KUKRI_X
      OfAnOperand,  ///< One that an operand brings with it.
};

/// The first rule that a Config breaks, if any, and the value that breaks it.
struct Verdict {
  Rule broken = Rule::None;
  int value = 0;
  const char* operand_rule = "";  ///< The text of a `Rule::OfAnOperand`.

  /// Whether no rule is broken.
  constexpr bool legal() const { return broken == Rule::None; }

  /// The rule in words, with a remedy.
  constexpr const char* message() const {
#define KUKRI_X(name, message) message,
    constexpr const char* kMessages[] = {"legal", KUKRI_CONFIG_RULES(KUKRI_X)};
#undef KUKRI_X
    return broken == Rule::OfAnOperand ? operand_rule : kMessages[static_cast<int>(broken)];
  }
};

namespace detail {

/// Instantiating this fails with the message of `kBroken`; the compiler's next lines show the offending value.
template <Rule kBroken, int kOffendingValue>
struct Require {
#define KUKRI_X(name, message) static_assert(kBroken != Rule::name, "kukri: illegal Config: " message);
  KUKRI_CONFIG_RULES(KUKRI_X)
#undef KUKRI_X
  static constexpr bool kLegal = kBroken == Rule::None;
};

}  // namespace detail
}  // namespace kukri
