/// @file
/// Adds up the partial sums of blocks that share a tile, in an order that does not depend on timing.
///
/// Warps deal only with the warps that hold the same part of the tile. All lanes of a warp call each member.
#pragma once

#include <kukri/arch/barrier.h>
#include <kukri/arch/math.h>
#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/core/math.h>
#include <kukri/schedule/schedule.h>
#include <kukri/warp/warp_mma.h>

namespace kukri::detail {

/// A lane's sums as 16-byte packets. A warp's packets of one number lie side by side. Those of an elastic kernel are an
/// atom each, and only the launch's `width` of them travel.
template <class Traits>
struct Packets {
  using Sum = ElementOf<Traits::kBlueprint.arithmetic.sum>;
  static constexpr int kLength = 16 / sizeof(Sum);
  using Packet = Vector<Sum, kLength>;
  static constexpr int kSize = Traits::kBlueprint.accumulators.size();
  static constexpr int kCount = ceil_div(kSize, kLength);
  static constexpr int kStride = 32 * 16;
  static constexpr int kWarpBytes = Traits::kBlueprint.warp_partial_bytes;
  static constexpr bool kElastic = Traits::kBlueprint.elastic();
  static constexpr int kPerStrip = kElastic ? Traits::kBlueprint.accumulators.atoms.n : kCount;

  KUKRI_DEVICE static u32 per_strip(u32 width) { return kElastic ? width / 8 : kPerStrip; }
  KUKRI_DEVICE static u32 warp_bytes(int width) { return kCount / kPerStrip * per_strip(width) * kStride; }

  KUKRI_DEVICE static u32 offset(u32 number, int width) {
    return (kElastic ? number / kPerStrip * per_strip(width) + number % kPerStrip : number) * kStride;
  }

  /// Calls `visit(number, offset)` for each packet that travels.
  template <class Visit>
  KUKRI_DEVICE static void for_each(int width, Visit visit) {
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if (static_cast<u32>(i % kPerStrip) < per_strip(width)) visit(i, offset(i, width));
    }
  }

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
template <class Traits>
class ClusterPartials {
  using Parts = Packets<Traits>;
  static constexpr bool kMayHaveLayers = Traits::kBlueprint.config.cluster.k > 1;
  static constexpr int kTeamWarps = Traits::kBlueprint.team_warps;
  static constexpr int kWarps = Traits::kBlueprint.config.teams * kTeamWarps;
  static constexpr int kBarrierOffset = Traits::kBlueprint.partial_barrier_offset;

 public:
  /// Every thread of the block calls it, and a cluster synchronisation follows.
  KUKRI_DEVICE ClusterPartials(const Fit& fit, SharedAddress shared, int rank)
      : fit_(fit), shared_(shared), rank_(rank) {
    if constexpr (kMayHaveLayers) {
      // The first warps have other things to set up.
      if (layers() == 1 || arch::thread_index() != Traits::kBlueprint.threads - 32) return;
      KUKRI_UNROLL
      for (int i = 0; i < kWarps; ++i) arch::barrier_init(shared + kBarrierOffset + 8 * i, 1);
      arch::fence_barrier_init();
    }
  }

  /// Precedes each `combine()`, once the inbox is free. Since every signal is waited for, no block can exit with one on
  /// its way to it.
  KUKRI_DEVICE void begin([[maybe_unused]] const TeamMember& member) const {
    if constexpr (kMayHaveLayers) {
      if (layers() == 1 || layer() != owner(member)) return;
      arch::sync_warp();
      if (member.lane == layer()) arch::barrier_arrive_expecting(barrier(member), inbox_bytes());
      if (member.lane != layer() && member.lane < layers())
        arch::barrier_arrive_at(barrier(member), rank_in(member.lane));
    }
  }

  /// Whether the warp ends up with the total.
  KUKRI_DEVICE bool owns(const TeamMember& member) const { return layers() == 1 || layer() == owner(member); }

  /// Gives the total to the warp that `owns()` it.
  template <class Join>
  KUKRI_DEVICE void combine([[maybe_unused]] Sums<Traits>& sums, [[maybe_unused]] const TeamMember& member) {
    if constexpr (kMayHaveLayers) {
      if (layers() == 1) return;
      arch::barrier_wait_for_cluster(barrier(member), parity_);
      parity_ ^= 1;
      const int box = member.team * in_layers(kTeamWarps + layers() - 1) + in_layers(member.warp);
      const SharedAddress inbox = shared_ + fit_.inbox_offset + box * inbox_bytes() + 16 * member.lane;
      const u32 warp_bytes = Parts::warp_bytes(fit_.width);
      if (!owns(member)) {
        const SharedAddress own = inbox + (layer() - (layer() > owner(member) ? 1 : 0)) * warp_bytes;
        return Parts::for_each(fit_.width, [&](int i, u32 offset) {
          arch::send_to(rank_in(owner(member)), own + offset, reinterpret_bits<Vector<u32, 4>>(Parts::get(sums, i)),
                        barrier(member));
        });
      }
      KUKRI_UNROLL_BY(1)
      for (SharedAddress other = inbox; other < inbox + inbox_bytes(); other += warp_bytes) {
        Parts::for_each(fit_.width, [&](int i, u32 offset) {
          Parts::template add<Join>(sums, i, arch::load_shared<typename Parts::Packet>(other + offset));
        });
      }
    }
  }

 private:
  KUKRI_DEVICE int layers() const { return fit_.cluster.k; }
  KUKRI_DEVICE int layer() const { return fit_.layer(rank_); }
  KUKRI_DEVICE int inbox_bytes() const { return (layers() - 1) * Parts::warp_bytes(fit_.width); }
  KUKRI_DEVICE int owner(const TeamMember& member) const { return member.warp - in_layers(member.warp) * layers(); }
  KUKRI_DEVICE int rank_in(int other) const { return rank_ + (other - layer()) * fit_.cluster.m * fit_.cluster.n; }

  KUKRI_DEVICE int in_layers(u32 warps) const {
    return static_cast<int>(Parts::kElastic ? arch::quotient(warps, layers()) : warps / layers());
  }

  KUKRI_DEVICE SharedAddress barrier(const TeamMember& member) const {
    return shared_ + kBarrierOffset + 8 * (member.team * kTeamWarps + member.warp);
  }

  Fit fit_;
  SharedAddress shared_;
  int rank_;
  u32 parity_ = 0;
};

/// For the slices of a K partition, which the combine kernel adds up. So no block waits for another, and the workspace
/// may start in any state.
template <class Traits>
struct WorkspacePartials {
  using Parts = Packets<Traits>;
  static constexpr int kTeamWarps = Traits::kBlueprint.team_warps;

  const Schedule& schedule;

  KUKRI_DEVICE static bool is_partial(const Work& work) {
    return Traits::kBlueprint.config.partition != Partition::Whole && work.slice.count > 1;
  }

  /// Of the launch.
  KUKRI_DEVICE int width() const { return needed_width<Traits>({schedule.tile.m, schedule.tile.n}); }

  /// The blocks of a cluster that have different tiles.
  KUKRI_DEVICE Fit layer() const { return known_fit<Traits>({.cluster = {schedule.cluster.m, schedule.cluster.n}}); }
  KUKRI_DEVICE u32 layer_size() const { return layer().cluster.m * layer().cluster.n; }

  /// From one slice to the next.
  KUKRI_DEVICE s64 unit_bytes() const { return layer_size() * kTeamWarps * Parts::warp_bytes(width()); }

  /// Finds one of the tiles of the shared units, with its first slice. Returns false if it was not cut after all.
  template <class Scheduler>
  KUKRI_DEVICE bool find_tile(const typename Scheduler::Swizzle& swizzle, u32 tile, Work& work) const {
    const Scheduler scheduler(schedule, swizzle, {.within_cluster = layer().block(tile % layer_size())});
    return scheduler.find_shared(tile / layer_size(), work) && is_partial(work);
  }

  /// Where a lane keeps its first packet, in the block of this rank or for the tile of this number.
  KUKRI_DEVICE char* place(const Slice& slice, u32 rank, const TeamMember& member) const {
    return schedule.partials + (slice.first_partial + slice.index) * unit_bytes() +
           (rank % layer_size() * kTeamWarps + member.warp) * Parts::warp_bytes(width()) + 16 * member.lane;
  }

  KUKRI_DEVICE void store(char* place, const Sums<Traits>& sums) const {
    Parts::for_each(width(), [&](int i, u32 offset) { arch::store_global(place + offset, Parts::get(sums, i)); });
  }
};

}  // namespace kukri::detail
