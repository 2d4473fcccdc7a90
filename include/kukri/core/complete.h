/// @file
/// Derives the fields that a Config leaves unset.
#pragma once

#include <kukri/core/rules.h>

namespace kukri {
namespace detail {

constexpr void set_default(int& field, int value) {
  if (field == 0) field = value;
}

/// Swaps if tile.m is no multiple of the instruction's 64 rows, or if that costs nothing and lets a column-major D be
/// stored in long lines.
constexpr Toggle default_swap(const Config& config, const Signature& signature) {
  const auto [m, n, k] = config.tile;
  if (config.warps.n % kWarpgroupWarps != 0) return Toggle::Off;
  if (config.warps.m % kWarpgroupWarps != 0) return Toggle::On;
  if (n % 64 != 0) return Toggle::Off;
  if (m % 64 != 0) return Toggle::On;
  return signature.d().layout == ColumnMajor && (m == 0 || m >= n) ? Toggle::On : Toggle::Off;
}

/// The first arrangement of warpgroups that can hold the tile. Stacking them along the instruction's rows comes
/// first, since wide instructions read the least shared memory.
constexpr GridShape default_warps(Config config, const Signature& signature) {
  constexpr GridShape kCooperative[] = {{8, 1}, {12, 1}, {4, 1}, {4, 2}, {8, 2}};
  const GridShape given = config.warps;
  GridShape nearest{};
  config.stages = 2;
  for (const GridShape& warps : kCooperative) {
    if (config.teams > 1 && warps.m * warps.n > kWarpgroupWarps) continue;
    const GridShape candidate = oriented(warps, config.swap);
    config.warps = {given.m != 0 ? given.m : candidate.m, given.n != 0 ? given.n : candidate.n};
    const Rule broken = check(config, signature).broken;
    if (broken == Rule::None || broken == Rule::SharedMemory) return config.warps;
    if (warps == GridShape{4, 1}) nearest = config.warps;  // The plainest arrangement gives the clearest refusal.
  }
  return nearest;
}

/// As many stages as fit, up to the number that hides the latency of DRAM.
constexpr int default_stages(Config config, const Signature& signature) {
  for (config.stages = 12; config.stages > 2; --config.stages) {
    if (check(config, signature).legal()) break;
  }
  return config.stages;
}

}  // namespace detail

/// Fills in the unset fields of a Config, except those that are chosen per problem. Fields that are set stay as they
/// are, legal or not.
constexpr Config complete(Config config, const Signature& signature) {
  using namespace detail;
  set_default(config.teams, 1);
  set_default(config.blocks_per_sm, 1);
  set_default(config.cluster.m, 1);
  set_default(config.cluster.n, 1);
  if (config.swizzle == Swizzle::Auto) config.swizzle = Swizzle::Banded;
  if (config.swap == Toggle::Auto) config.swap = default_swap(config, signature);

  const GridShape tile = oriented(GridShape{128, config.teams == 1 ? 256 : 128}, config.swap);
  set_default(config.tile.m, tile.m);
  set_default(config.tile.n, tile.n);
  set_default(config.tile.k, 128 / size_of(signature.a.element));

  if (config.warps.m == 0 || config.warps.n == 0) config.warps = default_warps(config, signature);
  if (config.stages == 0) config.stages = default_stages(config, signature);
  return config;
}

}  // namespace kukri
