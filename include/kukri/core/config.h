/// @file
/// The tuning choices of a kernel, as one value.
#pragma once

#include <kukri/core/shape.h>

namespace kukri {

enum class Toggle { Auto, Off, On };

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
  TileShape tile{};            ///< The output that a team computes at once, and the depth of a pipeline stage.
  GridShape cluster{};         ///< Blocks that run together and share operand tiles by multicast.
  int stages = 0;              ///< Operand tiles held in shared memory.
  GridShape warps{};           ///< The warps of one team.
  int teams = 0;               ///< 1 is cooperative; with 2 (ping-pong), one multiplies while the other stores.
  Toggle swap = Toggle::Auto;  ///< Gives B to the instruction as its first operand, so that tile.m may be small.
  int blocks_per_sm = 0;       ///< Blocks among which an SM's registers and shared memory are divided.
  Swizzle swizzle = Swizzle::Auto;
  Raster raster = Raster::Auto;  ///< Chosen per problem if `Auto`.
  int band = 0;                  ///< Tiles across a band of `Swizzle::Banded`. Chosen per problem if 0.

  bool operator==(const Config&) const = default;
};

}  // namespace kukri
