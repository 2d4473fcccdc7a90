/// @file
/// The mainloop for sm_90a, in which some warps only load and the others only multiply.
#pragma once

#include <kukri/arch/target.h>
#include <kukri/core/fit.h>
#include <kukri/iterator/tile_iterator.h>
#include <kukri/schedule/cursor.h>
#include <kukri/threadblock/preload.h>
#include <kukri/threadblock/scale_copy.h>
#include <kukri/threadblock/stage_pipeline.h>
#include <kukri/threadblock/stage_tail.h>
#include <kukri/warp/warp_mma.h>

namespace kukri {

/// One thread of the first warpgroup keeps the pipeline full, running ahead across tiles. The other warpgroups form
/// one or two *teams*, which take the block's tiles in turn. One team is the cooperative schedule; two are ping-pong,
/// where one team's epilogue hides behind the other's multiplication.
template <class Traits, BulkTileIterator IteratorA, BulkTileIterator IteratorB, WarpMma Mma,
          class Pipeline = StagePipeline<Traits>>
class WarpSpecializedMainloop {
  using Position = typename Pipeline::Position;
  static constexpr int kTeams = Traits::kBlueprint.config.teams;
  static constexpr int kTeamWarps = Traits::kBlueprint.team_warps;
  static constexpr int kProducerRegisters = Traits::kBlueprint.producer_registers;
  static constexpr int kConsumerRegisters = Traits::kBlueprint.consumer_registers;

  /// Two warpgroups that promote their sums only just cover each other's pauses. So they wait for the next stage while
  /// they multiply this one, though that may delay its release. Split f32 has no registers to spare for that.
  static constexpr bool kLooksAhead = Traits::kBlueprint.config.instruction == Instruction::Wgmma &&
                                      Traits::kBlueprint.arithmetic.promoted && !Traits::kBlueprint.arithmetic.split &&
                                      kTeamWarps <= 2 * detail::kWarpgroupWarps &&
                                      Traits::kBlueprint.sum_registers >= 64;

  /// Whether a consumer finds its next item while it multiplies, and not while the tensor cores wait for it.
  static constexpr bool kFindsAhead = Traits::kBlueprint.spare_registers >= 0;

  /// Between two stores from the backlog. A buffer drains within them.
  static constexpr int kStepsPerStore = 3;

 public:
  using KernelTraits = Traits;
  using Params = IteratorParams<IteratorA, IteratorB>;
  static constexpr bool kFits = detail::MainloopFit<Traits, Loop::WarpSpecialized, IteratorA, IteratorB, Mma>::kFits;

  /// Whether the architecture being compiled for can run this mainloop.
  static constexpr bool kAvailable = arch::kHasWgmma;

  /// Every thread of the cluster calls it, and a synchronisation follows. It touches no global memory.
  KUKRI_DEVICE WarpSpecializedMainloop(const Operands<Traits>& operands, const Params& params,
                                       const ProblemShape& problem, SharedAddress shared, int rank)
      : operands_(operands), params_(params), problem_(problem), rank_(rank), pipeline_(shared, rank) {
    constexpr detail::SlotOrder order = Operands<Traits>::kOrder;
    if (arch::thread_index() == detail::kOperandMapThread) {
      KUKRI_UNROLL
      for (int i = 0; i < order.scales; ++i) arch::prefetch_tensor_map(operands.slots[i].map);
      detail::preload(operands.slots, order.edges);
    }
    if (arch::thread_index() == detail::kEdgeMapThread) {
      KUKRI_UNROLL
      for (int i = order.edges; i < order.end; ++i) {
        if (operands.slots[i].mapped) arch::prefetch_tensor_map(operands.slots[i].map);
      }
    }
  }

  /// Multiplies all of the scheduler's work. For each item, every thread of one team calls `begin(work, mma, member)`
  /// before and `finish(work, sums, member)` after, unless its warpgroup has no rows there. What `finish` leaves in the
  /// backlog is stored during the next item.
  template <class Scheduler, class Backlog, class Begin, class Finish>
  KUKRI_DEVICE void run(const Scheduler& scheduler, Backlog& backlog, Begin begin, Finish finish) const {
    // Coming from a shuffle, the index is known to be uniform, and so are the addresses derived from it.
    const int warp = static_cast<int>(arch::shuffle(arch::thread_index() / 32, 0));
    if (warp < detail::kWarpgroupWarps) {
      if constexpr (kProducerRegisters != 0) arch::shrink_registers<kProducerRegisters>();
      if (warp == 0 && arch::elect_one()) produce(scheduler);
      if constexpr (Traits::kBlueprint.signature.scaled()) {
        if (warp > 0) produce_scales(scheduler);
      }
    } else {
      if constexpr (kProducerRegisters != 0) arch::grow_registers<kConsumerRegisters>();
      const u32 consumer = warp - detail::kWarpgroupWarps;
      const TeamMember member{.team = kTeams > 1 ? static_cast<int>(consumer / kTeamWarps) : 0,
                              .warp = static_cast<int>(consumer % kTeamWarps),
                              .lane = arch::thread_index() & 31};
      consume(scheduler, member, backlog, begin, finish);
    }
  }

 private:
  template <class Scheduler>
  KUKRI_DEVICE void produce(const Scheduler& scheduler) const {
    IteratorA a(operands_.context(Operand::A, problem_, rank_), params_.a);
    IteratorB b(operands_.context(Operand::B, problem_, rank_), params_.b);
    Position position;
    for (const Work& work : scheduler) {
      a.seek(work);
      b.seek(work);
      repeat(work.k_steps, [&](int /*step*/) {
        const SharedAddress barrier = pipeline_.acquire(position);
        a.load(pipeline_.stage(position), barrier);
        b.load(pipeline_.stage(position), barrier);
        position.advance();
      });
    }
    pipeline_.outlive_peers(position);
  }

  /// A consumer that read block scales itself would wait behind all the tiles that are on their way.
  template <class Scheduler>
  KUKRI_DEVICE void produce_scales(const Scheduler& scheduler) const {
    Position position;
    for (const Work& work : scheduler) {
      detail::ScaleCopy<Traits, Pipeline::kScaleThreads> scales(operands_, work, problem_.n, arch::thread_index() - 32);
      repeat(work.k_steps, [&](int /*step*/) {
        const SharedAddress barrier = pipeline_.wait_until_empty(position);
        scales.start(pipeline_.stage(position));
        arch::barrier_arrive_after_copies(barrier);
        position.advance();
      });
    }
    arch::copy_async_commit();
    arch::copy_async_wait<0>();
  }

  template <class Scheduler, class Backlog, class Begin, class Finish>
  KUKRI_DEVICE void consume(const Scheduler& scheduler, const TeamMember& member, Backlog& backlog, Begin begin,
                            Finish finish) const {
    Position position;
    u32 item = 0;
    for (detail::Cursor<Scheduler, kFindsAhead> cursor(scheduler); cursor.exists(); cursor.advance(), ++item) {
      const Work work = cursor.work();
      if (static_cast<int>(item % kTeams) != member.team) {
        position.skip(work.k_steps);
      } else if (stands_by(work, member)) {
        Bystander bystander;
        pipeline_.wait_for_turn(member, item / kTeams);
        multiply(bystander, work, position, member, cursor, backlog);
      } else {
        Mma mma(member);
        begin(work, mma, member);
        pipeline_.wait_for_turn(member, item / kTeams);
        finish(work, multiply(mma, work, position, member, cursor, backlog), member);
      }
    }
    store_all(backlog, member);
  }

  template <class Backlog>
  KUKRI_DEVICE static void store_all(Backlog& backlog, const TeamMember& member) {
    KUKRI_UNROLL_BY(1)
    while (backlog.store_one(member)) continue;
  }

  /// `count` is at least 1. A path around the loop would cost a move of every sum after it.
  template <class Body>
  KUKRI_DEVICE static void repeat(int count, Body body) {
    int done = 0;
    KUKRI_UNROLL_BY(1)
    do body(done);
    while (++done < count);
  }

  /// Lets the stages pass, and leaves the tensor cores to the other warpgroups.
  struct Bystander {
    static constexpr int kStagesInFlight = 0;
    template <class Meanwhile>
    KUKRI_DEVICE static void step(SharedAddress /*stage*/, bool /*first*/, Meanwhile meanwhile) {
      arch::sync_warp();
      meanwhile(0, 1);
    }
    KUKRI_DEVICE static Idle finish() { return {}; }
  };

  /// Whether all of the warpgroup's rows lie past the end of a ragged group, which no choice of tile can avoid. Only
  /// a block that a peer holds back stands by. Any other would get ahead of those with which it shares B in L2.
  KUKRI_DEVICE static bool stands_by(const Work& work, const TeamMember& member) {
    constexpr bool kRagged = Traits::kBlueprint.signature.grouping() == Grouping::AlongM;
    constexpr Config config = Traits::kBlueprint.config;
    constexpr FragmentLayout fragment = Traits::kBlueprint.accumulators;
    return kRagged && config.instruction == Instruction::Wgmma && config.cluster.m > 1 && config.cluster.k == 1 &&
           work.row + fragment.coord(32 * (member.warp & -detail::kWarpgroupWarps), 0).m >= work.row_end;
  }

  template <class Multiplier, class Cursor, class Backlog>
  KUKRI_DEVICE auto multiply(Multiplier& mma, const Work& work, Position& position, const TeamMember& member,
                             Cursor& cursor, Backlog& backlog) const {
    const int steps = work.k_steps;
    const detail::StageTail<Traits> tail(work);
    constexpr bool kLags = Multiplier::kStagesInFlight > 0;
    Position previous;
    SharedAddress stage = pipeline_.stage(position);
    const auto step = [&](bool first, bool last) {
      const Position current = position;
      const auto advance = [&] {
        position.advance();
        stage = pipeline_.stage(position);
      };
      if (!kLooksAhead) pipeline_.wait(current);
      if (last) pipeline_.pass_turn(member);
      if (last) tail.clear(stage, member);
      mma.step(SharedAddress{stage}, first, [&](int part, int parts) {
        if (!kLooksAhead || part + 1 < parts) return;
        advance();
        if (!last) pipeline_.wait(position);
      });
      if (!kLags) pipeline_.release(current, member.lane);
      if (kLags && !first) pipeline_.release(previous, member.lane);
      if (!kLooksAhead) advance();
      previous = current;
    };
    if constexpr (kLooksAhead) pipeline_.wait(position);
    if constexpr (kLags) {
      // With the first step on its own, the compiler sees that accumulators which it overwrites are dead before it.
      step(true, steps == 1);
      cursor.look_ahead();
      // Each instruction in the inner loop slows the tensor cores, so the backlog stays out of it.
      int done = 1;
      KUKRI_UNROLL_BY(1)
      do {
        const int pause = backlog.empty() ? steps : detail::smaller(steps, done + kStepsPerStore);
        KUKRI_UNROLL_BY(1)
        for (; done < pause; ++done) step(false, done + 1 == steps);
      } while (backlog.store_one(member));
    } else {
      cursor.look_ahead();
      if constexpr (!detail::kSame<Multiplier, Bystander>) store_all(backlog, member);
      repeat(steps, [&](int done) { step(done == 0, done + 1 == steps); });
    }
    const auto sums = mma.finish();
    if constexpr (kLags) pipeline_.release(previous, member.lane);
    return sums;
  }

  const Operands<Traits>& operands_;
  const Params& params_;
  const ProblemShape& problem_;
  int rank_;
  Pipeline pipeline_;
};

}  // namespace kukri
