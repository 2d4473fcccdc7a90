/// @file
/// The widths and clusters that are worth weighing for an elastic kernel.
#pragma once

#include <kukri/config/fit.h>
#include <kukri/core/status.h>
#include <kukri/device/options.h>

namespace kukri::detail {

/// Calls `visit(width)`, from the widest down, for the narrowest width that gives each number of clusters along the
/// `extent`. A ragged extent is that of an average problem, and gets widths that few boxes make up.
template <class Visit>
Status for_each_width(int most, int granule, s64 extent, bool ragged, Visit visit) {
  for (int width = most / granule * granule; width > 0; width -= granule) {
    const bool is_least = width == granule || ceil_div<s64>(extent, width - granule) > ceil_div<s64>(extent, width);
    const bool is_round = width % 64 == 0 || width == lowest_bit(width);
    if (ragged ? is_round : is_least) KUKRI_TRY(visit(width));
  }
  return {};
}

/// Calls `visit(blueprint)` with the stages that the Config sets, or else with as many as fit and as many as a single
/// wave can borrow.
template <class Visit>
Status for_each_depth(const Blueprint& kernel, int width, const TileShape& cluster, bool is_one_wave, Visit visit) {
  constexpr int kPlenty = 9;
  const int asked = kernel.config.launch_stages;
  if (!can_fit(kernel, width, cluster, asked)) return {};
  const Blueprint plain = fitted(kernel, width, cluster, asked);
  KUKRI_TRY(visit(plain));
  if (asked != 0 || !is_one_wave || plain.config.stages >= kPlenty) return {};
  const Blueprint deep = fitted(kernel, width, cluster, kMostElasticStages);
  return deep.borrows() ? visit(deep) : Status{};
}

/// Calls `visit(blueprint)` with each fitted blueprint that has the launch fields that the kernel's Config sets.
template <class Visit>
Status for_each_fit(const Blueprint& kernel, const ProblemShape& problem, const Options& options, int sms,
                    Visit visit) {
  const Config& config = kernel.config;
  const bool ragged = kernel.signature.divided() == Axis::M;
  const GridShape extent =
      oriented(GridShape{ceil_div(problem.m, ragged ? problem.batch_count : 1), problem.n}, config.swap);
  const GridShape most = oriented(kernel.output_config().tile, config.swap);
  const s64 down = ceil_div<s64>(extent.m, most.m);
  const auto tiles = [&](int width) { return 1.0 * down * ceil_div<s64>(extent.n, width) * problem.batch_count; };
  const double room = 1.0 * sms * config.blocks_per_sm;
  const auto allows = [](int set, int value, bool worthwhile) { return set != 0 ? set == value : worthwhile; };

  for (int shape = 0; shape < 4 * config.cluster.k; ++shape) {
    const TileShape cluster{1 + shape % 2, 1 + shape / 2 % 2, 1 + shape / 4};
    const GridShape sides = oriented(cluster, config.swap);
    const GridShape set = oriented(config.launch_cluster, config.swap);
    const bool layered = cluster.k > 1;
    const bool splits_well =
        !options.batch_invariant && (cluster.k <= 4 || cluster.k == 8) && problem.k > config.tile.k * (cluster.k - 1);
    if (!allows(set.m, sides.m, sides.m <= down) ||
        !allows(config.launch_cluster.k, cluster.k, !layered || splits_well))
      continue;
    const auto offer = [&](int width) {
      // Narrow tiles and layers are for filling the GPU.
      const bool fills = tiles(width) * cluster.k <= 2 * room || (!layered && tiles(width) <= 2 * tiles(most.n));
      const bool plainest = shape == 0 && width == config.width;
      const bool asked_for = config.launch_cluster != TileShape{};
      const bool worthwhile = fills || ragged || plainest || asked_for;
      if (!worthwhile || !allows(set.n, sides.n, sides.n == 1 || (width < extent.n && !ragged))) return Status{};
      return for_each_depth(kernel, width, cluster, tiles(width) * cluster.k <= room, visit);
    };
    KUKRI_TRY(config.width != 0
                  ? offer(config.width)
                  : for_each_width(most.n, width_granule(kernel, cluster), ceil_div(extent.n, sides.n), ragged, offer));
  }
  return {};
}

}  // namespace kukri::detail
