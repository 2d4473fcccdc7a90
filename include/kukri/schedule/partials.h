/// @file
/// Adds up the partial sums of blocks that share a tile, in an order that does not depend on timing.
///
/// Warps deal only with the warps that hold the same part of the tile. All lanes of a warp call each member.
#pragma once

#include <kukri/arch/barrier.h>
#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/core/math.h>
#include <kukri/schedule/schedule.h>
#include <kukri/warp/warp_mma.h>

namespace kukri::detail {

/// A lane's sums as 16-byte packets. A warp's packets of one number lie side by side.
template <class Traits>
struct Packets {
  using Sum = ElementOf<Traits::kBlueprint.arithmetic.sum>;
  static constexpr int kLength = 16 / sizeof(Sum);
  using Packet = Vector<Sum, kLength>;
  static constexpr int kSize = Traits::kBlueprint.accumulators.size();
  static constexpr int kCount = ceil_div(kSize, kLength);
  static constexpr int kStride = 32 * 16;
  static constexpr int kWarpBytes = Traits::kBlueprint.warp_partial_bytes;

  KUKRI_DEVICE static Packet get(const Sums<Traits>& sums, int number) {
    Packet packet{};
    KUKRI_UNROLL
    for (int i = 0; i < kLength && number * kLength + i < kSize; ++i) packet[i] = sums[number * kLength + i];
    return packet;
  }

  template <class Join>
  KUKRI_DEVICE static void add(Sums<Traits>& sums, int number, const Packet& packet) {
    KUKRI_UNROLL
    for (int i = 0; i < kLength && number * kLength + i < kSize; ++i) Join::add(sums[number * kLength + i], packet[i]);
  }
};

/// For the layers of a cluster. They own the warps' parts in turn, and the others send theirs into the owner's shared
/// memory. Each warp has one barrier: an owner's counts the bytes, and a sender's tells it that the owner is ready.
template <class Traits, int kLayers = Traits::kBlueprint.config.cluster.k>
class ClusterPartials {
  using Parts = Packets<Traits>;
  static constexpr int kLayerSize = Traits::kBlueprint.cluster_size / kLayers;
  static constexpr int kTeamWarps = Traits::kBlueprint.team_warps;
  static constexpr int kWarps = Traits::kBlueprint.config.teams * kTeamWarps;
  static constexpr int kInboxBytes = (kLayers - 1) * Parts::kWarpBytes;
  static constexpr int kInboxOffset = Traits::kBlueprint.partials_offset;
  static constexpr int kBarrierOffset = Traits::kBlueprint.partial_barrier_offset;

 public:
  /// Every thread of the block calls it, and a cluster synchronisation follows.
  KUKRI_DEVICE ClusterPartials(SharedAddress shared, int rank) : shared_(shared), rank_(rank) {
    // The first warps have other things to set up.
    if (arch::thread_index() == Traits::kBlueprint.threads - 32) {
      KUKRI_UNROLL
      for (int i = 0; i < kWarps; ++i) arch::barrier_init(shared + kBarrierOffset + 8 * i, 1);
      arch::fence_barrier_init();
    }
  }

  /// Precedes each tile. Since every signal is waited for, no block can exit with one on its way to it.
  KUKRI_DEVICE void begin(const TeamMember& member) const {
    if (layer() != owner(member)) return;
    arch::sync_warp();
    if (member.lane == layer()) arch::barrier_arrive_expecting(barrier(member), kInboxBytes);
    if (member.lane != layer() && member.lane < kLayers) arch::barrier_arrive_at(barrier(member), rank_in(member.lane));
  }

  /// Returns true in the warp that ends up with the total.
  template <class Join>
  KUKRI_DEVICE bool combine(Sums<Traits>& sums, const TeamMember& member) {
    arch::barrier_wait_for_cluster(barrier(member), parity_);
    parity_ ^= 1;
    const int box = member.team * ceil_div(kTeamWarps, kLayers) + member.warp / kLayers;
    const SharedAddress inbox = shared_ + kInboxOffset + box * kInboxBytes + 16 * member.lane;
    if (layer() != owner(member)) {
      const SharedAddress own = inbox + (layer() - (layer() > owner(member) ? 1 : 0)) * Parts::kWarpBytes;
      KUKRI_UNROLL
      for (int i = 0; i < Parts::kCount; ++i) {
        arch::send_to(rank_in(owner(member)), own + i * Parts::kStride,
                      reinterpret_bits<Vector<u32, 4>>(Parts::get(sums, i)), barrier(member));
      }
      return false;
    }
    KUKRI_UNROLL_BY(1)
    for (SharedAddress other = inbox; other < inbox + kInboxBytes; other += Parts::kWarpBytes) {
      KUKRI_UNROLL
      for (int i = 0; i < Parts::kCount; ++i) {
        Parts::template add<Join>(sums, i, arch::load_shared<typename Parts::Packet>(other + i * Parts::kStride));
      }
    }
    return true;
  }

 private:
  KUKRI_DEVICE int layer() const { return rank_ / kLayerSize; }
  KUKRI_DEVICE int rank_in(int other_layer) const { return rank_ % kLayerSize + other_layer * kLayerSize; }
  KUKRI_DEVICE static int owner(const TeamMember& member) { return member.warp % kLayers; }

  KUKRI_DEVICE SharedAddress barrier(const TeamMember& member) const {
    return shared_ + kBarrierOffset + 8 * (member.team * kTeamWarps + member.warp);
  }

  SharedAddress shared_;
  int rank_;
  u32 parity_ = 0;
};

template <class Traits>
class ClusterPartials<Traits, 1> {
 public:
  KUKRI_DEVICE ClusterPartials(SharedAddress /*shared*/, int /*rank*/) {}
  KUKRI_DEVICE void begin(const TeamMember& /*member*/) const {}
  template <class Join>
  KUKRI_DEVICE bool combine(Sums<Traits>& /*sums*/, const TeamMember& /*member*/) const {
    return true;
  }
};

/// For the slices of a K partition, which the combine kernel adds up. So no block waits for another, and the workspace
/// may start in any state.
template <class Traits>
struct WorkspacePartials {
  using Parts = Packets<Traits>;
  static constexpr int kTeamWarps = Traits::kBlueprint.team_warps;
  static constexpr int kLayerSize = Traits::kBlueprint.config.cluster.m * Traits::kBlueprint.config.cluster.n;
  static constexpr s64 kUnitBytes = kLayerSize * kTeamWarps * Parts::kWarpBytes;  ///< From one slice to the next.

  KUKRI_DEVICE static bool is_partial(const Work& work) {
    return Traits::kBlueprint.config.partition != Partition::Whole && work.slice.count > 1;
  }

  /// Finds one of the tiles of the shared units, with its first slice. Returns false if it was not cut after all.
  template <class Scheduler>
  KUKRI_DEVICE static bool find_tile(const Schedule& schedule, const typename Scheduler::Swizzle& swizzle, u32 tile,
                                     Work& work) {
    constexpr int kClusterM = Traits::kBlueprint.config.cluster.m;
    const auto rank = static_cast<int>(tile % kLayerSize);
    const Scheduler scheduler(schedule, swizzle, {.within_cluster = {rank % kClusterM, rank / kClusterM}});
    return scheduler.find_shared(tile / kLayerSize, work) && is_partial(work);
  }

  /// Where a lane of the block `rank` keeps its first packet.
  KUKRI_DEVICE static char* place(const Schedule& schedule, const Slice& slice, int rank, const TeamMember& member) {
    return schedule.partials + (slice.first_partial + slice.index) * kUnitBytes +
           (rank % kLayerSize * kTeamWarps + member.warp) * Parts::kWarpBytes + 16 * member.lane;
  }

  KUKRI_DEVICE static void store(char* place, const Sums<Traits>& sums) {
    KUKRI_UNROLL
    for (int i = 0; i < Parts::kCount; ++i) arch::store_global(place + i * Parts::kStride, Parts::get(sums, i));
  }
};

}  // namespace kukri::detail
