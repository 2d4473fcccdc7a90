/// @file
/// Which Configs are legal, and why the others are not.
#pragma once

#include <kukri/core/blueprint.h>

/// Calls `X(name, message)` for every rule. One list serves `static_assert`, which takes only literals, and Status.
#define KUKRI_CONFIG_RULES(X)                                                                                       \
  X(OperandTypes, "A and B must both be f16 or both be bf16")                                                       \
  X(TileRange, "tile.m, tile.n and tile.k must each be from 1 to 512")                                              \
  X(ClusterSize, "cluster.m and cluster.n must be positive, with a product of at most 8")                           \
  X(Teams, "teams must be 1 (cooperative) or 2 (ping-pong)")                                                        \
  X(BlocksPerSm, "blocks_per_sm must be from 1 to 4")                                                               \
  X(Band, "band must not be negative; 0 lets the library choose")                                                   \
  X(Warps, "warps.m (warps.n with swap) must be a multiple of 4, and all teams together at most 16 warps")          \
  X(TileRows, "tile.m (tile.n with swap) must be a multiple of 64 for each warpgroup along it; try 64, 128 or 256") \
  X(TileColumns, "tile.n (tile.m with swap) must give each warpgroup along it a multiple of 8, up to 256")          \
  X(TileDepth, "tile.k must span a multiple of 32 bytes; try 128 bytes")                                            \
  X(Multicast,                                                                                                      \
    "each block of a cluster must fetch a multiple of 8 lines of an operand tile, up to 256; "                      \
    "change the tile or the cluster")                                                                               \
  X(Registers, "the accumulators do not fit in a thread's registers; use a smaller tile or more warps")             \
  X(Stages, "stages must be from 2 to 32")                                                                          \
  X(SharedMemory, "the stages do not fit in shared memory; use fewer stages or a smaller tile")

namespace kukri {

enum class Rule {
  None,
#define KUKRI_X(name, message) name,
  KUKRI_CONFIG_RULES(KUKRI_X)
#undef KUKRI_X
};

/// The first rule that a Config breaks, if any, and the value that breaks it.
struct Verdict {
  Rule broken = Rule::None;
  int value = 0;

  constexpr bool legal() const { return broken == Rule::None; }

  constexpr const char* message() const {
#define KUKRI_X(name, message) message,
    constexpr const char* kMessages[] = {"legal", KUKRI_CONFIG_RULES(KUKRI_X)};
#undef KUKRI_X
    return kMessages[static_cast<int>(broken)];
  }
};

namespace detail {

constexpr bool within(int value, int least, int most) { return least <= value && value <= most; }

constexpr Verdict check_ranges(const Config& config, const Signature& signature) {
  if (signature.a.element != signature.b.element || size_of(signature.a.element) != 2) return {Rule::OperandTypes};
  const int extents[] = {config.tile.m, config.tile.n, config.tile.k};
  for (const int extent : extents) {
    if (!within(extent, 1, 512)) return {Rule::TileRange, extent};
  }
  const auto [m, n] = config.cluster;
  if (!within(m, 1, 8)) return {Rule::ClusterSize, m};
  if (!within(n, 1, 8)) return {Rule::ClusterSize, n};
  if (m * n > 8) return {Rule::ClusterSize, m * n};
  if (!within(config.teams, 1, 2)) return {Rule::Teams, config.teams};
  if (!within(config.blocks_per_sm, 1, 4)) return {Rule::BlocksPerSm, config.blocks_per_sm};
  if (config.band < 0) return {Rule::Band, config.band};
  return {};
}

/// Whether the tile divides into instructions.
constexpr Verdict check_shapes(const Config& config, const Signature& signature) {
  const GridShape tile = oriented(config.tile, config.swap);
  const GridShape warps = oriented(config.warps, config.swap);
  if (!within(warps.m, 1, 16) || warps.m % kWarpgroupWarps != 0) return {Rule::Warps, warps.m};
  if (!within(warps.n, 1, 4)) return {Rule::Warps, warps.n};
  if (config.teams * warps.m * warps.n > 16) return {Rule::Warps, config.teams * warps.m * warps.n};
  if (tile.m % (16 * warps.m) != 0) return {Rule::TileRows, tile.m};
  if (tile.n % (8 * warps.n) != 0 || tile.n > 256 * warps.n) return {Rule::TileColumns, tile.n};
  if (config.tile.k * size_of(signature.a.element) % 32 != 0) return {Rule::TileDepth, config.tile.k};
  return {};
}

/// Registers that a consumer needs besides its accumulators.
inline constexpr int kWorkingRegisters = 32;

constexpr Verdict check_resources(const Blueprint& blueprint) {
  const OperandTile tiles[] = {blueprint.a, blueprint.b};
  for (const OperandTile& tile : tiles) {
    if (tile.layout.lines % (8 * tile.sharers) != 0 || tile.lines_per_sharer() > 256) {
      return {Rule::Multicast, tile.lines_per_sharer()};
    }
  }
  if (blueprint.accumulators.size() + kWorkingRegisters > blueprint.consumer_registers) {
    return {Rule::Registers, blueprint.accumulators.size()};
  }
  if (blueprint.shared_bytes > shared_capacity(blueprint.config.blocks_per_sm)) {
    return {Rule::SharedMemory, blueprint.shared_bytes};
  }
  return {};
}

/// Instantiating this fails with the message of `kBroken`; the compiler's next lines show the offending value.
template <Rule kBroken, int kOffendingValue>
struct Require {
#define KUKRI_X(name, message) static_assert(kBroken != Rule::name, "kukri: illegal Config: " message);
  KUKRI_CONFIG_RULES(KUKRI_X)
#undef KUKRI_X
  static constexpr bool kLegal = kBroken == Rule::None;
};

}  // namespace detail

/// Says whether a complete Config (see `complete()`) is legal for these types. Every legal Config compiles and
/// computes the right answer.
constexpr Verdict check(const Config& config, const Signature& signature) {
  if (const Verdict verdict = detail::check_ranges(config, signature); !verdict.legal()) return verdict;
  if (const Verdict verdict = detail::check_shapes(config, signature); !verdict.legal()) return verdict;
  if (!detail::within(config.stages, 2, detail::kMaxStages)) return {Rule::Stages, config.stages};
  return detail::check_resources(make_blueprint(config, signature));
}

}  // namespace kukri
