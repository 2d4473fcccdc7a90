/// @file
/// Narrows an elastic kernel for one launch.
#pragma once

#include <kukri/config/budget.h>

namespace kukri::detail {

/// What every width is a multiple of, in a launch with this cluster. Sharers fetch whole groups of eight lines each,
/// and lines that run across K come in whole panels.
constexpr int width_granule(const Blueprint& kernel, const TileShape& cluster) {
  const OperandTile& tile = kernel.tile(second_operand(kernel.config.swap));
  const int needed = tile.k_major ? 8 * oriented(cluster, kernel.config.swap).m : tile.layout.panel_length();
  return kernel.config.width_step * needed / lowest_bit(kernel.config.width_step | needed);
}

/// The blueprint that the planner works with. It has the launch's tile, cluster and stages, and the kernel's threads,
/// registers and buffers. With `stages` of 0 it gets as many as fit without borrowing, which may be fewer than two.
constexpr Blueprint fitted(Blueprint blueprint, int width, const TileShape& cluster, int stages = 0) {
  Config& config = blueprint.config;
  const bool swapped = config.swap == Toggle::On;
  (swapped ? config.tile.m : config.tile.n) = width;
  config.cluster = cluster;
  blueprint.cluster_size = cluster.m * cluster.n * cluster.k;
  blueprint.a.sharers = cluster.n;
  blueprint.b.sharers = cluster.m;

  OperandTile& tile = swapped ? blueprint.a : blueprint.b;
  (tile.k_major ? tile.layout.lines : tile.layout.length) = width;
  // Where problems end anywhere, so do tiles.
  constexpr int kRaggedLines = 64;
  if (swapped && blueprint.signature.divided() == Axis::M) tile.box = lowest_bit(width | kRaggedLines) / tile.sharers;
  blueprint.stage_bytes = round_up(tile.stage_offset + tile.layout.bytes(), kTileAlignment);

  const int atoms = width / blueprint.accumulators.atom_columns();
  blueprint.accumulators.atoms.n = blueprint.epilogue.fragment.atoms.n = atoms;
  if (config.partition == Partition::Whole) blueprint.epilogue.cell_atoms = atoms;
  blueprint.warp_partial_bytes = warp_bytes(blueprint.accumulators, blueprint.arithmetic);
  blueprint.partials_offset = blueprint.epilogue_offset - inbox_bytes(blueprint);
  const int room = stages > 0 && blueprint.may_borrow() ? blueprint.barrier_offset : blueprint.partials_offset;
  const int most =
      blueprint.partials_offset < 0 ? 0 : smaller(blueprint.barrier_stages(), room / blueprint.stage_bytes);
  config.stages = stages > 0 ? smaller(stages, most) : most;
  return blueprint;
}

/// Whether an elastic kernel can be launched so.
constexpr bool can_fit(const Blueprint& kernel, int width, const TileShape& cluster, int stages = 0) {
  const TileShape& most = kernel.config.cluster;
  if (cluster.m < 1 || cluster.n < 1 || cluster.k < 1 || cluster.m > most.m || cluster.n > most.n ||
      cluster.k > most.k || cluster.m * cluster.n * cluster.k > 8)
    return false;
  if (width <= 0 || width > kernel.fit().width || width % width_granule(kernel, cluster) != 0) return false;
  return fitted(kernel, width, cluster, stages).config.stages >= larger(2, stages) && stages >= 0;
}

}  // namespace kukri::detail
