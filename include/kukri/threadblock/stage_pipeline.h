/// @file
/// The barriers that pass shared-memory stages between a producer and its consumers.
#pragma once

#include <kukri/arch/barrier.h>
#include <kukri/arch/thread.h>
#include <kukri/arch/tma.h>
#include <kukri/core/blueprint.h>

namespace kukri::detail {

/// A ring of stages, each with a *full* barrier that the producer completes and an *empty* barrier at which consumers
/// arrive.
///
/// A block's *peers* are the blocks in its row or column of the cluster, itself included. Peers multicast into each
/// other's stages, so a stage is empty only when the consumers of all peers have released it.
template <class Traits>
class StagePipeline {
  static constexpr int kMostStages = Traits::kBlueprint.barrier_stages();
  static constexpr int kTeams = Traits::kBlueprint.config.teams;
  static constexpr int kTeamWarps = Traits::kBlueprint.team_warps;
  static constexpr int kBarrierOffset = Traits::kBlueprint.barrier_offset;
  static constexpr bool kMayHavePeers = Traits::kBlueprint.config.cluster.m * Traits::kBlueprint.config.cluster.n > 1;

 public:
  /// A place in the endless sequence of stages.
  struct Position {
    u32 stage = 0;
    u32 parity = 0;  ///< Of the number of laps.
  };

  /// Initialises the barriers. Every thread of the cluster calls it, and a synchronisation follows.
  KUKRI_DEVICE StagePipeline(const Fit& fit, SharedAddress shared, int rank, int producer_arrivals)
      : fit_(fit), shared_(shared) {
    const int thread = arch::thread_index();
    // The instruction takes one address for the warp, and any test between two of them costs a fence.
    if (thread == kBarrierThread) {
      KUKRI_UNROLL
      for (int i = 0; i < kMostStages; ++i) {
        arch::barrier_init(full(i), producer_arrivals);
        arch::barrier_init(empty(i), kTeamWarps * peers());
      }
      KUKRI_UNROLL
      for (int i = 0; kTeams > 1 && i < kTeams; ++i) arch::barrier_init(turn(i), kTeamWarps);
      arch::fence_barrier_init();
    }
    // Lane i of a consumer warp signals peer i: first the block's column of the cluster, then the rest of its row.
    const int lane = thread % 32;
    const Coord block = fit.block(rank);
    const int other = lane - fit.cluster.m;
    peer_ = rank + (other < 0 ? lane - block.m : (other + (other >= block.n) - block.n) * fit.cluster.m);
  }

  /// Moves to the next stage.
  KUKRI_DEVICE void advance(Position& at) const {
    if (++at.stage == stages()) {
      at.stage = 0;
      at.parity ^= 1;
    }
  }

  /// Moves past stages that another team consumes.
  KUKRI_DEVICE void skip(Position& at, int steps) const {
    const u32 laps = (at.stage + steps) / stages();
    at = {at.stage + steps - laps * stages(), at.parity ^ laps % 2};
  }

  /// Where a stage starts.
  KUKRI_DEVICE SharedAddress stage(const Position& at) const { return shared_ + at.stage * fit_.stage_bytes; }

  /// Returns the stage's full barrier.
  KUKRI_DEVICE SharedAddress wait_until_empty(const Position& at) const {
    arch::barrier_wait(empty(at.stage), at.parity ^ 1);
    return full(at.stage);
  }

  /// Waits until a stage is empty, and returns the barrier that counts the `bytes` loaded into it. For the producer.
  KUKRI_DEVICE SharedAddress acquire(const Position& at, int bytes) const {
    arch::barrier_arrive_expecting(wait_until_empty(at), bytes);
    return full(at.stage);
  }

  /// Keeps the block alive until no peer will signal it again. For the producer, at its final position. A block that is
  /// launched as its own only peer signals itself in the same way, so it waits too.
  KUKRI_DEVICE void outlive_peers(Position at) const {
    for (u32 i = 0; kMayHavePeers && i < stages(); ++i, advance(at)) wait_until_empty(at);
  }

  /// Waits until a stage is full. For every thread of a team.
  KUKRI_DEVICE void wait(const Position& at) const { arch::barrier_wait(full(at.stage), at.parity); }

  /// Tells the producers that this warp has finished reading a stage. For every thread of a team. A `lane` of 32
  /// tells nothing.
  KUKRI_DEVICE void release(const Position& at, int lane) const {
    // An arrival can overtake ordinary loads that are still queued, and TMA would then overwrite what they read.
    // After wgmma's wait, nothing is queued.
    constexpr bool kIsWgmma = Traits::kBlueprint.config.instruction == Instruction::Wgmma;
    if constexpr (!kIsWgmma) arch::fence_async_proxy();
    // One lane arrives for all, each of which has loaded its own operands or extras.
    if constexpr (!kIsWgmma || Traits::kBlueprint.needs.stage_bytes > 0) arch::sync_warp();
    if constexpr (kMayHavePeers) {
      if (lane < peers()) arch::barrier_arrive_at(empty(at.stage), peer_);
    } else {
      if (lane == 0) arch::barrier_arrive(empty(at.stage));
    }
  }

  /// Waits until the other team has started the last stage of the tile before this team's tile number `round`.
  /// That staggers the teams, and keeps them within one lap, beyond which a parity would be ambiguous.
  KUKRI_DEVICE void wait_for_turn(const TeamMember& member, u32 round) const {
    if constexpr (kTeams > 1) arch::barrier_wait(turn(member.team), (round + (member.team == 0)) % 2);
  }

  /// Lets the other team start its next tile. Every thread of the team calls it.
  KUKRI_DEVICE void pass_turn(const TeamMember& member) const {
    if constexpr (kTeams > 1) {
      arch::sync_warp();
      if (member.lane == 0) arch::barrier_arrive(turn(member.team ^ 1));
    }
  }

 private:
  KUKRI_DEVICE u32 stages() const { return fit_.stages; }
  KUKRI_DEVICE int peers() const { return fit_.cluster.m + fit_.cluster.n - 1; }
  KUKRI_DEVICE SharedAddress full(u32 stage) const { return shared_ + kBarrierOffset + 8 * stage; }
  KUKRI_DEVICE SharedAddress empty(u32 stage) const { return full(kMostStages + stage); }
  KUKRI_DEVICE SharedAddress turn(u32 team) const { return full(2 * kMostStages + team); }

  Fit fit_;
  SharedAddress shared_;
  int peer_;
};

}  // namespace kukri::detail
