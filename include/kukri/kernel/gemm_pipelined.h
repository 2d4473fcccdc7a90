/// @file
/// The GEMM kernel.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/target.h>
#include <kukri/arch/thread.h>
#include <kukri/epilogue/epilogue.h>
#include <kukri/schedule/awaited_work.h>
#include <kukri/schedule/partials.h>
#include <kukri/schedule/scheduler.h>
#include <kukri/threadblock/mainloop.h>

namespace kukri {
namespace detail {

/// A mainloop that has none gets its error later.
template <class Mainloop, class Epilogue>
using TraitsAmong = typename Select<requires { typename Mainloop::KernelTraits; }, Mainloop, Epilogue>::KernelTraits;

template <class Mainloop>
struct MmaOf {
  using Type = void;
};
template <class Mainloop>
  requires requires { typename Mainloop::Mma; }
struct MmaOf<Mainloop> {
  using Type = typename Mainloop::Mma;
};

/// The library's parts check with `fits()` what they are made of.
template <class Part>
constexpr bool is_sound() {
  if constexpr (requires { Part::fits(); }) return Part::fits();
  return true;
}

template <class Scheduler, class Traits>
constexpr bool scheduler_fits() {
  using Problems = typename Scheduler::ProblemSet;
  KUKRI_AFTER(is_swizzle<typename Scheduler::Swizzle, true>())
  KUKRI_AFTER(is_partition<typename Scheduler::KPartition, true>())
  KUKRI_AFTER(is_problem_set<Problems, true>())
  {
    constexpr bool kPartitions = Scheduler::KPartition::kPartition == Traits::kBlueprint.config.partition;
    constexpr bool kCovers = kSame<Problems, ProblemSetFor<Traits>> ||
                             (kSame<ProblemSetFor<Traits>, BatchSet> && !Traits::kBlueprint.signature.defers());
    static_assert(kPartitions,
                  "kukri: the scheduler's K partition is not the Config's; leave it out, as in Scheduler<MySwizzle>");
    static_assert(
        kCovers,
        "kukri: the scheduler's problem set cannot be replaced if an operand brings one or the epilogue has a "
        "Reduction or a Scatter");
    return kPartitions && kCovers;
  }
}

}  // namespace detail

/// The one GEMM kernel. The `Scheduler` says which tiles a block computes. The `ThreadblockMainloop` owns the threads,
/// and runs a `TileIterator` for each operand and a `WarpMma`. The `ThreadblockEpilogue` turns each tile's sums into
/// outputs.
///
/// Start from the kernel that a Config names, replace what differs, and launch it with `GemmFor`:
///
/// @code
/// using Traits = KernelTraits<A, B, D, config>;
/// using Kernel = KernelFor<Traits>::WithMma<MyMma>::WithSwizzle<MySwizzle>;
/// Status status = GemmFor<Kernel>{.swizzle = {...}, .mma = {...}}(a, b, d);
/// @endcode
template <class MainloopType, class EpilogueType, class SchedulerType>
struct GemmPipelined {
  using Mainloop = MainloopType;
  using Epilogue = EpilogueType;
  using Traits = detail::TraitsAmong<Mainloop, Epilogue>;
  using Scheduler = typename SchedulerType::template Or<detail::PartitionFor<Traits::kBlueprint.config.partition>,
                                                        detail::ProblemSetFor<Traits>>;

  /// @name The same kernel with one part replaced
  /// @{
  template <class Part>
  using WithMainloop = GemmPipelined<Part, Epilogue, SchedulerType>;
  template <class Part>
  using WithIteratorA = WithMainloop<typename detail::Replace<Mainloop, 1, Part>::Type>;
  template <class Part>
  using WithIteratorB = WithMainloop<typename detail::Replace<Mainloop, 2, Part>::Type>;
  template <class Part>
  using WithMma = WithMainloop<typename detail::Replace<Mainloop, 3, Part>::Type>;
  template <class Part>
  using WithEpilogue = GemmPipelined<Mainloop, Part, SchedulerType>;
  template <class Part>
  using WithSwizzle = GemmPipelined<Mainloop, Epilogue, typename detail::Replace<SchedulerType, 0, Part>::Type>;
  template <class Part>
  using WithPartition = GemmPipelined<Mainloop, Epilogue, typename detail::Replace<SchedulerType, 1, Part>::Type>;
  template <class Part>
  using WithProblemSet = GemmPipelined<Mainloop, Epilogue, typename detail::Replace<SchedulerType, 2, Part>::Type>;
  /// @}

  /// @cond
  using Join = detail::Join<Traits, typename detail::MmaOf<Mainloop>::Type>;

  // Stops the compilation with one message, and returns false, if the parts do not fit.
  static constexpr bool fits() {
    using namespace detail;
    constexpr bool kAlike = is_made_for<Epilogue, Traits>();
    static_assert(kAlike, "kukri: the epilogue must be made from the mainloop's KernelTraits");
    KUKRI_AFTER(kAlike)
    KUKRI_AFTER(is_sound<Mainloop>())
    KUKRI_AFTER(is_mainloop<Mainloop, true>())
    KUKRI_AFTER(is_sound<Epilogue>())
    KUKRI_AFTER(is_epilogue<Epilogue, Traits, true>())
    return scheduler_fits<Scheduler, Traits>();
  }
  /// @endcond

  /// Every thread of the grid calls it.
  KUKRI_DEVICE static void run(const Operands<Traits>& operands, const detail::ParamsOf<Mainloop>& params,
                               const Schedule& schedule, const typename Scheduler::Swizzle& swizzle,
                               const typename Traits::Ports& ports, const typename Traits::Fused::Functor& functor) {
    const detail::Fit fit = operands.fit();
    const int rank = kMayCluster ? arch::cluster_rank() : 0;
    const BlockPlace place{kMayCluster ? arch::cluster_index() : arch::block_index(),
                           kMayCluster ? arch::cluster_count() : arch::block_count(), fit.block(rank), fit.layer(rank),
                           fit.cluster.k};
    const Scheduler scheduler(schedule, swizzle, place);
    const Mainloop mainloop(operands, params, schedule.problem, arch::shared_base(), rank);
    const Epilogue epilogue(ports, functor, schedule.problem, arch::shared_base());
    auto backlog = epilogue.make_backlog();
    detail::ClusterPartials<Traits> layers(fit, arch::shared_base(), rank);
    const Slices slices{schedule};
    if (kMayCluster && fit.cluster_size() > 1) {
      arch::sync_cluster();
    } else if constexpr (kSpecialized) {
      arch::sync_block();
    }
    if constexpr (!kSpecialized) verify(operands, schedule.problem, 0);

    // Whether the buffers of the inputs are stages until the last step.
    const bool fetches_late = !kSpecialized || (kStagesInputs && fit.borrows);
    mainloop.run(
        detail::AwaitedWork<Scheduler, !kAdmitsLate>{scheduler}, backlog,
        [&](const Work& work, [[maybe_unused]] auto& mma, const TeamMember& member) {
          if (!fit.borrows) layers.begin(member);
          if constexpr (kSeeded)
            mma.seed(epilogue.seed(work, member, work.slice.index + place.layer == 0,
                                   Join::template nothing<Sums<Traits>>()));
          if (!fetches_late && layers.owns(member) && !Slices::is_partial(work))
            epilogue.prefetch(work, member, backlog);
        },
        [&](const Work& work, Sums<Traits> sums, const TeamMember& member) {
          if (fit.borrows) {
            arch::sync_threads(1, 32 * Traits::kBlueprint.team_warps);
            layers.begin(member);
          }
          layers.template combine<Join>(sums, member);
          if (!layers.owns(member)) return;
          if (Slices::is_partial(work)) return slices.store(slices.place(work.slice, rank, member), sums);
          if (fetches_late) {
            epilogue.prefetch(work, member, backlog);
            if constexpr (kFetchesInTurns) detail::work_off(backlog, work, member);
          }
          epilogue.apply(work, sums, member, backlog);
        });
    // The producer's last warp mostly has nothing to do, so nobody waits for its loads.
    if constexpr (kSpecialized) verify(operands, schedule.problem, detail::kWarpgroupWarps - 1);
    epilogue.retire();
  }

 private:
  KUKRI_DEVICE static void verify(const Operands<Traits>& operands, const ProblemShape& problem, int warp) {
    if (arch::thread_index() / 32 != warp) return;
    detail::PartsOf<Traits, Operand::A>::verify(operands, problem);
    detail::PartsOf<Traits, Operand::B>::verify(operands, problem);
  }

  using Slices = detail::WorkspacePartials<Traits>;
  static constexpr bool kMayCluster = Traits::kBlueprint.cluster_size > 1;
  static constexpr bool kSpecialized = Traits::kBlueprint.specialized();
  static constexpr bool kStagesInputs = Traits::kBlueprint.signature.stages_inputs();
  static constexpr bool kFetchesInTurns = Traits::kBlueprint.epilogue.early_input >= 0;
  static constexpr bool kAdmitsLate = requires { requires Mainloop::kAdmitsLate; };
  static constexpr bool kSeeded = Traits::kBlueprint.signature.find(PortKind::Seed) >= 0;
};

namespace detail {

/// Whether a kernel has code in this compilation pass. One that `gemm()` keeps for older GPUs has none for sm_90a.
template <class Kernel>
inline constexpr bool kHasCode =
    Kernel::Mainloop::kAvailable && !(arch::kIsHopperOnly && requires { requires Kernel::Traits::kSuperseded; });

/// A kernel compiled for an architecture that cannot run it is empty and admits one thread. The host reads that limit
/// from the loaded image, which is its only way to tell sm_90 from sm_90a.
template <class Kernel>
inline constexpr int kThreadLimit = kHasCode<Kernel> ? Kernel::Traits::kBlueprint.threads : 1;

template <class Kernel>
inline constexpr int kBlocksPerSm = Kernel::Traits::kBlueprint.config.blocks_per_sm;

template <class Kernel>
KUKRI_HIDDEN __global__ void __launch_bounds__(kThreadLimit<Kernel>, kBlocksPerSm<Kernel>)
    gemm_kernel(const __grid_constant__ Operands<typename Kernel::Traits> operands,
                const __grid_constant__ ParamsOf<typename Kernel::Mainloop> params,
                const __grid_constant__ Schedule schedule,
                const __grid_constant__ typename Kernel::Scheduler::Swizzle swizzle,
                const __grid_constant__ typename Kernel::Traits::Ports ports,
                const __grid_constant__ typename Kernel::Traits::Fused::Functor functor) {
  if constexpr (kHasCode<Kernel>) Kernel::run(operands, params, schedule, swizzle, ports, functor);
}

}  // namespace detail
}  // namespace kukri
