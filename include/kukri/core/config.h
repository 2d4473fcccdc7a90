/// @file
/// The choices that make a kernel, as one value.
#pragma once

#include <kukri/core/shape.h>

namespace kukri {

/// A switch that may be left to the library.
enum class Toggle { Auto, Off, On };

/// The arithmetic that the caller allows. The library never picks anything but `Default`.
enum class Math {
  Default,           ///< Sums in f32 or wider, or in s32 with wrapping.
  Tf32,              ///< f32 operands may be rounded to 10 fraction bits.
  SplitF32,          ///< Each f32 product may be three tf32 products, at about the accuracy of f32.
  F16Accumulation,   ///< Sums of f16 products may be kept in f16.
  FastAccumulation,  ///< Sums of fp8 products may stay in the tensor cores, which keep 14 bits of them.
  Saturating,        ///< Integer sums are clamped to s32 after each 32 bytes of K, in ascending order.
};

/// How the threads of a block divide loading and multiplying.
enum class Loop {
  Auto,
  Multistage,       ///< Every thread does both. For sm_80 and later.
  WarpSpecialized,  ///< One thread loads with TMA and other warps multiply. For sm_90a.
  Direct,           ///< Every thread multiplies what it loads, with no tiles in shared memory. For degenerate shapes.
};

/// What multiplies: fused multiply-adds, or the tensor cores by warp (`mma.sync`) or by warpgroup (`wgmma`).
enum class Instruction { Auto, Fma, MmaSync, Wgmma };

/// How operand tiles reach shared memory.
enum class Copy {
  Auto,
  Tma,        ///< The warp-specialised mainloop's. An unaligned operand is first repacked into the workspace.
  Async,      ///< `cp.async`. An unaligned operand is first repacked into the workspace.
  Registers,  ///< Plain loads and stores, which read any operand in place.
};

/// The operands that are transposed into the workspace before the kernel reads them.
enum class Transpose { Auto, None, A, B, Both };

/// How the sums of a tile are divided among clusters, whose partial sums meet in the workspace.
enum class Partition {
  Auto,
  Whole,    ///< They are not.
  SplitK,   ///< Every tile is cut into `slices` equal parts.
  StreamK,  ///< The tiles that do not fill a wave are dealt out evenly, each to about `slices` clusters at most.
};

/// The order in which output tiles are computed.
enum class Swizzle {
  Auto,
  Linear,  ///< Whole columns or rows of tiles, one after another.
  Banded,  ///< To and fro in bands, so that tiles computed together share their operands in L2.
};

/// The direction in which consecutive tiles lie.
enum class Raster { Auto, AlongM, AlongN };

// Each of these calls `X(type, name, the profiler's flag, meaning)` for some fields of `Config`.
// clang-format off

/// The fields that a kernel is compiled for.
#define KUKRI_KERNEL_FIELDS(X)                                                                                       \
  X(Math, math, "math", "The arithmetic that is allowed")                                                            \
  X(Loop, mainloop, "mainloop", "How the threads of a block divide loading and multiplying")                         \
  X(Instruction, instruction, "instruction", "What multiplies")                                                      \
  X(Copy, copy, "copy", "The way into shared memory")                                                                \
  X(TileShape, tile, "cta", "The output that a team computes at once, and the depth of a pipeline stage")            \
  X(TileShape, cluster, "cluster", "Blocks that share operand tiles along M and N, and split the sums along K")      \
  X(int, stages, "stages", "Operand tiles held in shared memory")                                                    \
  X(GridShape, warps, "warps", "The warps of one team")                                                              \
  X(GridShape, thread_tile, "thread", "The outputs of one thread, for FMA")                                          \
  X(int, unroll, "unroll", "Steps along K in one pass of the inner loop, for FMA")                                   \
  X(int, teams, "teams", "1 is cooperative; with 2 (ping-pong), one multiplies while the other stores")              \
  X(Toggle, swap, "swap", "Gives B to the instruction as its first operand, so that a tile may have few rows")       \
  X(Transpose, transpose, "transpose", "The operands that are transposed into the workspace first")                  \
  X(int, blocks_per_sm, "blocks_per_sm", "Blocks among which an SM's registers and shared memory are divided")       \
  X(Partition, partition, "partition", "How the sums of a tile are divided among clusters")                          \
  X(Swizzle, swizzle, "swizzle", "The order of the tiles")                                                           \
  X(int, width_step, "width_step", "Makes the kernel elastic: its tile narrows at launch, in steps of this")

/// The fields that are arguments of a kernel. Left unset, they are chosen per problem.
#define KUKRI_LAUNCH_FIELDS(X)                                                                                       \
  X(int, slices, "split_k_slices", "The parts of the K partition")                                                   \
  X(Raster, raster, "raster_order", "The direction of the tile order")                                               \
  X(int, band, "swizzle_size", "Tiles across a band of the banded order")                                            \
  X(Toggle, early_start, "early_start", "Lets the kernel set itself up while the one before it finishes")        \
  X(int, width, "width", "What an elastic kernel uses of tile.n, or of tile.m with swap")                            \
  X(TileShape, launch_cluster, "launch_cluster", "What an elastic kernel uses of its cluster")                       \
  X(int, launch_stages, "launch_stages", "The stages of an elastic kernel at that width")                         \
  X(int, spread, "spread", "The number of the way in which the threads of a direct kernel share their work")
// clang-format on

/// Names a kernel. A field left at zero or `Auto` is derived by `complete()`, and `check()` tells whether the result
/// is legal. Set fields by name: later releases add more.
///
/// @code
/// constexpr Config config{.tile = {128, 256, 64}, .cluster = {2, 1}};
/// @endcode
///
/// With a `width_step`, the kernel is *elastic*. Its `tile` and `cluster` are upper bounds, and each launch picks a
/// `width` along the instruction's columns, a `launch_cluster`, and as many `launch_stages` as then fit.
struct Config {
#define KUKRI_X(Type, name, flag, meaning) Type name{};
  KUKRI_KERNEL_FIELDS(KUKRI_X)
  KUKRI_LAUNCH_FIELDS(KUKRI_X)
#undef KUKRI_X

  bool operator==(const Config&) const = default;
};

namespace detail {

template <class T>
constexpr void set_default(T& field, T value) {
  if (field == T{}) field = value;
}

constexpr void set_default(TileShape& field, TileShape value) {
  set_default(field.m, value.m);
  set_default(field.n, value.n);
  set_default(field.k, value.k);
}

/// Gives the unset fields of `config` those of `preset`.
constexpr Config laid_over(Config config, const Config& preset) {
#define KUKRI_X(Type, name, flag, meaning) set_default(config.name, preset.name);
  KUKRI_KERNEL_FIELDS(KUKRI_X)
  KUKRI_LAUNCH_FIELDS(KUKRI_X)
#undef KUKRI_X
  return config;
}

/// The cluster of a launch. An elastic Config that leaves it open gives the largest.
constexpr TileShape launched_cluster(const Config& config) {
  return config.launch_cluster.k > 0 ? config.launch_cluster : config.cluster;
}

/// In the instruction's orientation, or back.
template <class Shape>
constexpr GridShape oriented(const Shape& shape, Toggle swap) {
  return swap == Toggle::On ? GridShape{shape.n, shape.m} : GridShape{shape.m, shape.n};
}

/// The operand that supplies the instruction's rows, and the one that supplies its columns.
constexpr Operand first_operand(Toggle swap) { return swap == Toggle::On ? Operand::B : Operand::A; }
constexpr Operand second_operand(Toggle swap) { return swap == Toggle::On ? Operand::A : Operand::B; }

constexpr bool includes(Transpose transpose, Operand operand) {
  return transpose == Transpose::Both || transpose == (operand == Operand::A ? Transpose::A : Transpose::B);
}

constexpr Transpose transposing(bool a, bool b) {
  if (a) return b ? Transpose::Both : Transpose::A;
  return b ? Transpose::B : Transpose::None;
}

}  // namespace detail
}  // namespace kukri
