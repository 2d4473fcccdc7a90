/// @file
/// The kernel that finishes the tiles of a K partition for an epilogue of the user's own.
#pragma once

#include <kukri/kernel/combine_shape.h>
#include <kukri/kernel/gemm_pipelined.h>
#include <kukri/schedule/partials.h>
#include <kukri/schedule/scheduler.h>

namespace kukri::detail {

template <class Kernel>
inline constexpr int kTeamThreads = 32 * Kernel::Traits::kBlueprint.team_warps;

/// Such an epilogue is written for whole tiles. So each block is one team, which adds up a tile's slices in order.
template <class Kernel>
KUKRI_HIDDEN __global__ void __launch_bounds__(kTeamThreads<Kernel>, 1)
    combine_tiles_kernel(const __grid_constant__ CombineShape shape, const __grid_constant__ Schedule schedule,
                         const __grid_constant__ typename Kernel::Scheduler::Swizzle swizzle,
                         const __grid_constant__ typename Kernel::Traits::Ports ports,
                         const __grid_constant__ typename Kernel::Traits::Fused::Functor functor) {
  if constexpr (kHasCode<Kernel>) {
    using Slices = WorkspacePartials<typename Kernel::Traits>;
    using Parts = typename Slices::Parts;
    const typename Kernel::Epilogue epilogue(ports, functor, schedule.problem, arch::shared_base());
    const TeamMember member{.warp = static_cast<int>(arch::shuffle(arch::thread_index() / 32, 0)),
                            .lane = arch::thread_index() & 31};
    const Slices slices{schedule};
    auto backlog = epilogue.make_backlog();
    arch::wait_for_earlier_kernels();
    for (u32 tile = arch::block_index(); tile < shape.patches; tile += arch::block_count()) {
      Work work;
      if (!slices.template find_tile<typename Kernel::Scheduler>(swizzle, tile, work)) continue;
      epilogue.prefetch(work, member, backlog);
      const char* partials = slices.place(work.slice, tile, member);
      auto sums = Kernel::Join::template nothing<Sums<typename Kernel::Traits>>();
      KUKRI_UNROLL_BY(1)
      for (int slice = 0; slice < work.slice.count; ++slice, partials += slices.unit_bytes()) {
        Parts::for_each(slices.width(), [&](int i, u32 offset) {
          Parts::template add<typename Kernel::Join>(sums, i,
                                                     arch::load_global<typename Parts::Packet>(partials + offset));
        });
      }
      work_off(backlog, work, member);
      epilogue.apply(work, sums, member, backlog);
      work_off(backlog, Work{.k_steps = 0}, member);
      arch::sync_block();
    }
    epilogue.retire();
  }
}

}  // namespace kukri::detail
