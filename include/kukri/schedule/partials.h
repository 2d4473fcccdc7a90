/// @file
/// Adds up the partial sums of blocks that share a tile, in an order that does not depend on timing.
///
/// Warps deal only with the warps that hold the same part of the tile. `combine()` returns true in
/// the one that ends up with the total. All lanes of a warp call each member.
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

  KUKRI_DEVICE static void add(Sums<Traits>& sums, int number, const Packet& packet) {
    KUKRI_UNROLL
    for (int i = 0; i < kLength && number * kLength + i < kSize; ++i) {
      Sum& sum = sums[number * kLength + i];
      if constexpr (Complex<Sum>) {
        sum = {sum.x + packet[i].x, sum.y + packet[i].y};
      } else if constexpr (Traits::kBlueprint.arithmetic.saturating) {
        sum = clamp_to_s32(s64{sum} + packet[i]);
      } else {
        sum = multiply_add(Sum{1}, packet[i], sum);
      }
    }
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
    if (arch::thread_index() < kWarps) {
      arch::barrier_init(shared + kBarrierOffset + 8 * arch::thread_index(), 1);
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
        Parts::add(sums, i, arch::load_shared<typename Parts::Packet>(other + i * Parts::kStride));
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
  KUKRI_DEVICE bool combine(Sums<Traits>& /*sums*/, const TeamMember& /*member*/) const { return true; }
};

/// For the slices of a K partition. Each is written to the workspace and counted, and the warp that comes last adds
/// them all in ascending order. No warp waits for another, so the blocks need not be resident together.
template <class Traits>
class WorkspacePartials {
  using Parts = Packets<Traits>;
  static constexpr int kTeamWarps = Traits::kBlueprint.team_warps;
  static constexpr int kLayerSize = Traits::kBlueprint.config.cluster.m * Traits::kBlueprint.config.cluster.n;
  static constexpr int kUnitWarps = kLayerSize * kTeamWarps;
  static constexpr s64 kUnitBytes = kUnitWarps * Parts::kWarpBytes;

 public:
  KUKRI_DEVICE WorkspacePartials(const Schedule& schedule, int rank) : schedule_(schedule), rank_(rank) {}

  KUKRI_DEVICE bool combine(const Slice& slice, Sums<Traits>& sums, const TeamMember& member) const {
    if (Traits::kBlueprint.config.partition == Partition::Whole || slice.count == 1) return true;
    const int warp = rank_ % kLayerSize * kTeamWarps + member.warp;
    char* const first =
        schedule_.partials + slice.first_partial * kUnitBytes + warp * Parts::kWarpBytes + 16 * member.lane;
    KUKRI_UNROLL
    for (int i = 0; i < Parts::kCount; ++i) {
      arch::store_global(first + slice.index * kUnitBytes + i * Parts::kStride, Parts::get(sums, i));
    }
    arch::sync_warp();
    u32 before = 0;
    if (member.lane == 0) before = arch::count_arrival(schedule_.counters + s64{slice.counter} * kUnitWarps + warp);
    arch::sync_warp();
    if (static_cast<int>(arch::shuffle(before, 0)) + 1 != slice.count) return false;

    sums = {};
    // Each pass waits for L2 once, so small tiles read several slices in it.
    [[maybe_unused]] constexpr int kPerPass = larger(1, 8 / Parts::kCount);
    KUKRI_UNROLL_BY(kPerPass)
    for (int index = 0; index < slice.count; ++index) {
      KUKRI_UNROLL
      for (int i = 0; i < Parts::kCount; ++i) {
        Parts::add(sums, i, arch::load_global<typename Parts::Packet>(first + index * kUnitBytes + i * Parts::kStride));
      }
    }
    return true;
  }

 private:
  const Schedule& schedule_;
  int rank_;
};

}  // namespace kukri::detail
