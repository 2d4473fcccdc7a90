/// @file
/// Launches the kernels that add up the slices of a K partition.
#pragma once

#include <kukri/device/binding.h>
#include <kukri/kernel/combine_shape.h>

namespace kukri::detail {

/// Stands for the jobs of `combine_tiles_kernel`, or else of `combine_kernel`.
template <bool kWholeTiles>
struct CombineJob;

template <bool kWholeTiles>
struct PassPlan<CombineJob<kWholeTiles>> {
  static constexpr Phase kPhase = Phase::AfterPiece;

  static Status enqueue(const Binding& binding, const Pass& pass) {
    if (!binding.plan.combines()) return {};
    const Schedule& schedule = binding.plan.schedule;
    CombineShape shape{.patches = static_cast<u32>(schedule.shared_units) * schedule.cluster.m * schedule.cluster.n};
    if constexpr (!kWholeTiles) {
      const Blueprint& blueprint = binding.blueprint;
      const GridShape atoms = blueprint.epilogue.fragment.atoms;
      shape.patches *= blueprint.team_warps * atoms.m * ceil_div(atoms.n, blueprint.epilogue.cell_atoms);
      shape.per_block = patch_blueprint(blueprint).config.teams;
      for (; shape.per_block > 1 && shape.helpers * CombineShape::kSlicesPerPass < schedule.slices;
           shape.per_block /= 2)
        shape.helpers *= 2;
    }
    return binding.launch(*pass.kernel, ceil_div<s64>(shape.patches, shape.per_block), 1, &shape, &schedule,
                          binding.swizzle, &binding.ports[0], binding.call.functor);
  }
};

}  // namespace kukri::detail
