/// @file
/// The kernel that finishes the tiles whose sums a K partition has cut into slices.
#pragma once

#include <kukri/epilogue/epilogue.h>
#include <kukri/kernel/combine_shape.h>
#include <kukri/kernel/gemm_pipelined.h>
#include <kukri/schedule/partials.h>
#include <kukri/schedule/scheduler.h>

namespace kukri::detail {

/// Adds up the slices that a `GemmPipelined` has left in the workspace, patch by patch, and runs its epilogue on them.
/// Small patches spread even a single tile over many SMs.
template <class Kernel>
class Combine {
  using GemmTraits = typename Kernel::Traits;
  using Scheduler = typename Kernel::Scheduler;
  using Slices = WorkspacePartials<GemmTraits>;
  using Join = typename Kernel::Join;

 public:
  struct Traits : GemmTraits {
    static constexpr Blueprint kBlueprint = patch_blueprint(GemmTraits::kBlueprint);
  };

  /// Every thread of the grid calls it.
  KUKRI_DEVICE static void run(const CombineShape& shape, const Schedule& schedule,
                               const typename Scheduler::Swizzle& swizzle, const Epilogue<Traits>& epilogue) {
    const TeamMember member{.team = static_cast<int>(arch::shuffle(arch::thread_index() / 32, 0)),
                            .lane = arch::thread_index() & 31};
    const int helper = member.team & (shape.helpers - 1);
    auto backlog = epilogue.make_backlog();
    static_assert(Traits::kBlueprint.epilogue.held == 0, "nothing here would store the backlog");
    // Its blocks are small and brief, so the next kernel loses nothing by taking its place at once.
    arch::admit_next_kernel();
    if constexpr (Scheduler::kMayReadMemory) arch::wait_for_earlier_kernels();
    for (u32 first = arch::block_index() * shape.per_block; first < shape.patches;
         first += arch::block_count() * shape.per_block) {
      const u32 number = first + member.team / shape.helpers;
      Patch patch;
      const bool exists = number < shape.patches && find(schedule, swizzle, number, member.lane, patch);
      arch::wait_for_earlier_kernels();
      if (exists && helper == 0) epilogue.prefetch(patch.work, member, backlog);
      auto sums = Join::template nothing<Sums<Traits>>();
      if (exists) add_slices(Slices{schedule}, patch, helper, shape.helpers, sums);
      if (shape.helpers > 1) add_helpers(member, helper, shape.helpers, sums);
      if (exists && helper == 0) epilogue.apply(patch.work, sums, member, backlog);
    }
  }

 private:
  using Parts = Packets<Traits>;
  using Packet = typename Parts::Packet;
  static constexpr int kValues = Traits::kBlueprint.epilogue.fragment.size();
  static constexpr int kAtoms = Traits::kBlueprint.epilogue.fragment.atoms.n;

  /// A patch is made of whole packets of the GEMM kernel, or of parts of them.
  static constexpr int kLength = smaller(kValues, Parts::kLength);
  static constexpr int kPieces = Parts::kSize / kLength;
  using Piece = Vector<typename Parts::Sum, kLength>;

  struct Patch {
    Work work;
    const char* partials = nullptr;  ///< The lane's, of slice 0.
    int first_sum = 0;               ///< Among the accumulators of the GEMM kernel's thread.
  };

  /// Returns false if the patch has no elements, or its tile was not cut after all.
  KUKRI_DEVICE static bool find(const Schedule& schedule, const typename Scheduler::Swizzle& swizzle, u32 number,
                                int lane, Patch& patch) {
    constexpr FragmentLayout fragment = GemmTraits::kBlueprint.epilogue.fragment;
    constexpr int kStripSums = GemmTraits::kBlueprint.accumulators.strip_values();
    const Slices slices{schedule};
    const u32 per_strip = ceil_div<u32>(Slices::Parts::kElastic ? slices.width() / 8 : fragment.atoms.n, kAtoms);
    const u32 strips = Slices::Parts::kElastic ? arch::quotient(number, per_strip) : number / per_strip;
    const auto strip = static_cast<int>(strips % fragment.atoms.m);
    const auto warp = static_cast<int>(strips / fragment.atoms.m % Slices::kTeamWarps);
    const u32 tile = strips / fragment.atoms.m / Slices::kTeamWarps;
    Work& work = patch.work;
    if (!slices.template find_tile<Scheduler>(swizzle, tile, work)) return false;
    patch.partials = slices.place(work.slice, tile, {.warp = warp, .lane = lane});
    const int value = static_cast<int>(number - strips * per_strip) * kValues;
    patch.first_sum = strip * kStripSums + value;
    const Coord corner = fragment.coord(32 * warp, strip * fragment.strip_values() + value);
    work.row += corner.m;
    work.column += corner.n;
    work.extent = {work.extent.m - corner.m, work.extent.n - corner.n};
    return work.extent.m > 0 && work.extent.n > 0;
  }

  /// Adds every `step`th slice, from number `first` on.
  KUKRI_DEVICE static void add_slices(const Slices& slices, const Patch& patch, int first, int step,
                                      Sums<Traits>& sums) {
    constexpr int kPerPass = CombineShape::kSlicesPerPass;
    KUKRI_UNROLL_BY(1)
    for (int index = first; index < patch.work.slice.count; index += kPerPass * step) {
      Array<Array<Piece, kPieces>, kPerPass> loaded;
      KUKRI_UNROLL
      for (int i = 0; i < kPerPass * kPieces; ++i) {
        const int slice = index + i / kPieces * step;
        loaded[i / kPieces][i % kPieces] = Join::template nothing<Piece>();
        if (slice < patch.work.slice.count && has_piece(patch, i % kPieces))
          loaded[i / kPieces][i % kPieces] = load(slices, patch, slice, i % kPieces * kLength);
      }
      KUKRI_UNROLL
      for (int i = 0; i < kPerPass * Parts::kSize; ++i)
        Join::add(sums[i % Parts::kSize], loaded[i / Parts::kSize][i % Parts::kSize / kLength][i % kLength]);
    }
  }

  /// The width of an elastic kernel may end within a patch, whose pieces are its atoms.
  KUKRI_DEVICE static bool has_piece(const Patch& patch, int piece) {
    return !Slices::Parts::kElastic || piece % kAtoms == 0 ||
           8 * (piece % kAtoms) < needed_width<Traits>(patch.work.extent);
  }

  /// The piece that starts at the patch's sum number `first`.
  KUKRI_DEVICE static Piece load(const Slices& slices, const Patch& patch, int slice, int first) {
    constexpr int kDistance = GemmTraits::kBlueprint.epilogue.sum_distance;
    const u32 sum = patch.first_sum + first % kValues + first / kValues * kDistance;
    return arch::load_global<Piece>(patch.partials + slice * slices.unit_bytes() +
                                    Slices::Parts::offset(sum / Parts::kLength, slices.width()) +
                                    sum % Parts::kLength * sizeof(typename Parts::Sum));
  }

  /// Gives the first helper of each patch the total. Every thread of the block calls it.
  KUKRI_DEVICE static void add_helpers(const TeamMember& member, int helper, int helpers, Sums<Traits>& sums) {
    constexpr int kOffset = Traits::kBlueprint.partials_offset;
    const SharedAddress own = arch::shared_base() + kOffset + member.team * Parts::kWarpBytes + 16 * member.lane;
    KUKRI_UNROLL
    for (int i = 0; i < Parts::kCount; ++i) arch::store_shared(own + i * Parts::kStride, Parts::get(sums, i));
    arch::sync_block();
    for (int other = 1; helper == 0 && other < helpers; ++other) {
      KUKRI_UNROLL
      for (int i = 0; i < Parts::kCount; ++i)
        Parts::template add<Join>(sums, i,
                                  arch::load_shared<Packet>(own + other * Parts::kWarpBytes + i * Parts::kStride));
    }
    arch::sync_block();
  }
};

template <class Kernel>
inline constexpr int kCombineThreads = Combine<Kernel>::Traits::kBlueprint.threads;

/// Unless it is told how few blocks will do, ptxas spills registers to make room for more.
template <class Kernel>
KUKRI_HIDDEN __global__ void __launch_bounds__(kCombineThreads<Kernel>, 2)
    combine_kernel(const __grid_constant__ CombineShape shape, const __grid_constant__ Schedule schedule,
                   const __grid_constant__ typename Kernel::Scheduler::Swizzle swizzle,
                   const __grid_constant__ typename Kernel::Traits::Ports ports,
                   const __grid_constant__ typename Kernel::Traits::Fused::Functor functor) {
  if constexpr (kHasCode<Kernel>)
    Combine<Kernel>::run(shape, schedule, swizzle, {ports, functor, schedule.problem, arch::shared_base()});
}

}  // namespace kukri::detail
