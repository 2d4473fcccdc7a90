/// @file
/// How the kernel that adds up the slices of a K partition divides its work.
#pragma once

#include <kukri/config/tiling.h>

namespace kukri::detail {

/// The combine kernel treats each patch as the whole tile of a team of one warp. This is the blueprint of those teams.
constexpr Blueprint patch_blueprint(Blueprint blueprint) {
  constexpr int kMostSharedBytes = 48 * 1024;
  FragmentLayout& patch = blueprint.accumulators;
  patch.atoms = {1, blueprint.epilogue.cell_atoms};
  (patch.transposed ? patch.atoms.m : patch.atoms.n) *= blueprint.signature.sums();
  patch.warps = {1, 1};
  blueprint.team_warps = 1;
  blueprint.warp_partial_bytes = warp_bytes(patch, blueprint.arithmetic);
  blueprint.epilogue = epilogue_layout(patch, blueprint.config, blueprint.signature);
  blueprint.epilogue.sets = 1;
  blueprint.epilogue_offset = 0;

  Config& config = blueprint.config;
  const int team_bytes = blueprint.epilogue.set_bytes + blueprint.warp_partial_bytes;
  config.mainloop = Loop::Multistage;
  config.teams = smaller(8, floor_power_of_two(kMostSharedBytes / team_bytes));
  blueprint.threads = 32 * config.teams;
  blueprint.partials_offset = config.teams * blueprint.epilogue.set_bytes;
  blueprint.shared_bytes = config.teams * team_bytes;
  return blueprint;
}

/// One launch of the combine kernel.
struct CombineShape {
  /// The slices that a warp has on their way from L2 at once.
  static constexpr int kSlicesPerPass = 4;

  u32 patches = 0;
  int helpers = 1;    ///< The warps that share the slices of one patch.
  int per_block = 1;  ///< The patches that a block takes at once.
};

}  // namespace kukri::detail
