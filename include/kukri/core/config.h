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

/// Names a kernel. A field left at zero or `Auto` is derived by `complete()`, and `check()` tells whether the result
/// is legal. Set fields by name: later releases add more.
///
/// @code
/// constexpr Config config{.tile = {128, 256, 64}, .cluster = {2, 1}};
/// @endcode
struct Config {
  Math math = Math::Default;
  Loop mainloop = Loop::Auto;
  Instruction instruction = Instruction::Auto;
  Copy copy = Copy::Auto;
  TileShape tile{};  ///< The output that a team computes at once, and the depth of a pipeline stage.
  /// Blocks that run together. Along M and N they share operand tiles by multicast; along K they split the sums, and
  /// add them up through shared memory.
  TileShape cluster{};
  int stages = 0;              ///< Operand tiles held in shared memory.
  GridShape warps{};           ///< The warps of one team.
  GridShape thread_tile{};     ///< The outputs of one thread, for `Instruction::Fma`.
  int unroll = 0;              ///< Steps along K in one pass of the inner loop, for `Instruction::Fma`.
  int teams = 0;               ///< 1 is cooperative; with 2 (ping-pong), one multiplies while the other stores.
  Toggle swap = Toggle::Auto;  ///< Gives B to the instruction as its first operand, so that tile.m may be small.
  Transpose transpose = Transpose::Auto;
  int blocks_per_sm = 0;  ///< Blocks among which an SM's registers and shared memory are divided.
  Partition partition = Partition::Auto;
  Swizzle swizzle = Swizzle::Auto;

  // The rest are arguments of the kernel. Left unset, they are chosen per problem.
  int slices = 0;  ///< See `Partition`.
  Raster raster = Raster::Auto;
  int band = 0;                       ///< Tiles across a band of `Swizzle::Banded`.
  Toggle early_start = Toggle::Auto;  ///< Lets the kernel set itself up while the one before it finishes.

  bool operator==(const Config&) const = default;
};

}  // namespace kukri
