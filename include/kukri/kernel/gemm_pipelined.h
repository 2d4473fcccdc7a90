/// @file
/// The GEMM kernel.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/core/fit.h>
#include <kukri/schedule/partials.h>
#include <kukri/schedule/scheduler.h>
#include <kukri/threadblock/weight_guard.h>

namespace kukri {
namespace detail {

/// A scheduler's work, from when the kernels before this one have finished. Where it can, a thread finds its first item
/// before it waits for them. A thread with no work touches no memory, and need not wait.
template <class Scheduler>
struct AwaitedWork {
  const Scheduler& scheduler;

  struct Iterator : Scheduler::Iterator {
    bool first = true;

    KUKRI_DEVICE Work operator*() {
      const Work work = Scheduler::Iterator::operator*();
      if (first) {
        arch::wait_for_earlier_kernels();
        arch::admit_next_kernel();
      }
      first = false;
      return work;
    }
  };

  KUKRI_DEVICE Iterator begin() const {
    if constexpr (Scheduler::kMayReadMemory) arch::wait_for_earlier_kernels();
    return {scheduler.begin()};
  }
  KUKRI_DEVICE auto end() const { return scheduler.end(); }
};

}  // namespace detail

/// The one GEMM kernel. The scheduler says which tiles a block computes, the mainloop owns the threads and multiplies,
/// and the epilogue turns each tile's sums into outputs. `Gemm` launches it.
template <class MainloopType, class EpilogueType, class SchedulerType>
struct GemmPipelined {
  using Mainloop = MainloopType;
  using Epilogue = EpilogueType;
  using Traits = typename Mainloop::KernelTraits;
  using KPartition = detail::PartitionFor<Traits::kBlueprint.config.partition>;
  using ProblemSet = detail::ProblemSetFor<Traits::kBlueprint.signature.grouping()>;
  using Scheduler = typename SchedulerType::template Or<KPartition, ProblemSet>;

  static constexpr bool kHasOneTraits = detail::is_made_for<Epilogue, Traits>();
  static constexpr bool kSchedules =
      detail::kSame<Scheduler, kukri::Scheduler<typename Scheduler::Swizzle, KPartition, ProblemSet>>;
  static_assert(kHasOneTraits, "kukri: the epilogue must be made from the mainloop's KernelTraits");
  static_assert(kSchedules,
                "kukri: the scheduler's K partition or problem set is not the one for the Config and the operands; "
                "leave them out, as in Scheduler<MySwizzle>");
  static constexpr bool kFits = Mainloop::kFits && kHasOneTraits && kSchedules;

  /// Every thread of the grid calls it.
  KUKRI_DEVICE static void run(const Operands<Traits>& operands, const typename Mainloop::Params& iterators,
                               const Schedule& schedule, const typename Scheduler::Swizzle& swizzle,
                               const typename Epilogue::Ports& ports, const typename Epilogue::Functor& functor) {
    const int rank = static_cast<int>(arch::block_index() % kClusterSize);
    const BlockPlace place = place_of(rank);
    const Scheduler scheduler(schedule, swizzle, place);
    const Mainloop mainloop(operands, iterators, schedule.problem, arch::shared_base(), rank);
    const Epilogue epilogue(ports, functor, schedule.problem, arch::shared_base());
    auto backlog = epilogue.make_backlog();
    detail::ClusterPartials<Traits> layers(arch::shared_base(), rank);
    if constexpr (kClusterSize > 1) {
      arch::sync_cluster();
    } else if constexpr (kSpecialized) {
      arch::sync_block();
    }
    detail::guard_weights(operands, schedule.problem);

    mainloop.run(
        detail::AwaitedWork<Scheduler>{scheduler}, backlog,
        [&](const Work& work, [[maybe_unused]] auto& mma, const TeamMember& member) {
          layers.begin(member);
          if constexpr (Epilogue::kSeeded) mma.seed(epilogue.seed(work, member, work.slice.index + place.layer == 0));
          if (kPrefetchesEarly && !Slices::is_partial(work)) epilogue.prefetch(work, member);
        },
        [&](const Work& work, Sums<Traits> sums, const TeamMember& member) {
          if (!layers.combine(sums, member)) return;
          if (Slices::is_partial(work)) return Slices::store(Slices::place(schedule, work.slice, rank, member), sums);
          if constexpr (!kPrefetchesEarly) epilogue.prefetch(work, member);
          epilogue.apply(work, sums, member, backlog);
        });
    epilogue.retire();
  }

 private:
  using Slices = detail::WorkspacePartials<Traits>;
  static constexpr u32 kClusterSize = Traits::kBlueprint.cluster_size;
  static constexpr bool kSpecialized = Traits::kBlueprint.specialized();

  /// The epilogue's inputs are fetched during the multiplication, if it has buffers of its own and is sure to run.
  static constexpr bool kPrefetchesEarly = kSpecialized && Traits::kBlueprint.config.cluster.k == 1;

  KUKRI_DEVICE static BlockPlace place_of(int rank) {
    constexpr TileShape cluster = Traits::kBlueprint.config.cluster;
    return {.cluster = static_cast<int>(arch::block_index() / kClusterSize),
            .cluster_count = static_cast<int>(arch::block_count() / kClusterSize),
            .within_cluster = {rank % cluster.m, rank / cluster.m % cluster.n},
            .layer = cluster.k > 1 ? rank / (cluster.m * cluster.n) : 0,
            .layer_count = cluster.k};
  }
};

namespace detail {

/// A kernel compiled for an architecture that cannot run it is empty and admits one thread. The host reads that limit
/// from the loaded image, which is its only way to tell sm_90 from sm_90a.
template <class Kernel>
inline constexpr int kThreadLimit = Kernel::Mainloop::kAvailable ? Kernel::Traits::kBlueprint.threads : 1;

template <class Kernel>
inline constexpr int kBlocksPerSm = Kernel::Traits::kBlueprint.config.blocks_per_sm;

template <class Kernel>
KUKRI_HIDDEN __global__ void __launch_bounds__(kThreadLimit<Kernel>, kBlocksPerSm<Kernel>)
    gemm_kernel(const __grid_constant__ Operands<typename Kernel::Traits> operands,
                const __grid_constant__ typename Kernel::Mainloop::Params iterators,
                const __grid_constant__ Schedule schedule,
                const __grid_constant__ typename Kernel::Scheduler::Swizzle swizzle,
                const __grid_constant__ typename Kernel::Epilogue::Ports ports,
                const __grid_constant__ typename Kernel::Epilogue::Functor functor) {
  if constexpr (Kernel::Mainloop::kAvailable) Kernel::run(operands, iterators, schedule, swizzle, ports, functor);
}

}  // namespace detail
}  // namespace kukri
