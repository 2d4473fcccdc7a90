/// @file
/// The mainloop for sm_90a, in which some warps only load and the others only multiply.
#pragma once

#include <kukri/arch/target.h>
#include <kukri/core/part.h>
#include <kukri/schedule/cursor.h>
#include <kukri/threadblock/mainloop.h>
#include <kukri/threadblock/producer.h>

namespace kukri {

/// A `ThreadblockMainloop` in which the first warpgroup keeps the pipeline full, running ahead across tiles. The other
/// warpgroups form one or two *teams*, which take the block's tiles in turn. One team is the cooperative schedule; two
/// are ping-pong, where one team's epilogue hides behind the other's multiplication.
template <class Traits, class IteratorA, class IteratorB, class MmaType, class Pipeline = detail::StagePipeline<Traits>>
class WarpSpecializedMainloop {
  using Position = typename Pipeline::Position;
  using Producer = detail::Producer<Traits, IteratorA, IteratorB, Pipeline>;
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

  /// A buffer drains or fills within three steps. With an early input, only every other turn needs the same one.
  static constexpr int kStepsPerTurn = Traits::kBlueprint.epilogue.early_input < 0 ? 3 : 2;

 public:
  using KernelTraits = Traits;
  using Mma = MmaType;
  using Params =
      detail::MainloopParams<detail::ParamsOf<IteratorA>, detail::ParamsOf<IteratorB>, detail::ParamsOf<Mma>>;

  /// @private
  static constexpr bool fits() { return detail::parts_fit<Traits, Loop::WarpSpecialized, IteratorA, IteratorB, Mma>(); }

  /// @private
  static constexpr bool kAdmitsLate = Producer::kAdmitsLate;

  /// Whether the architecture being compiled for can run this mainloop.
  static constexpr bool kAvailable = arch::kHasWgmma;

  /// Every thread of the cluster calls it, and a synchronisation follows. It touches no global memory.
  KUKRI_DEVICE WarpSpecializedMainloop(const Operands<Traits>& operands, const Params& params,
                                       const ProblemShape& problem, SharedAddress shared, int rank)
      : operands_(operands),
        params_(params),
        problem_(problem),
        rank_(rank),
        pipeline_(operands.fit(), shared, rank, Producer::kArrivals) {
    Producer::prefetch_maps(operands);
  }

  /// A warpgroup that has no rows in an item may leave out `begin` and `finish`. The backlog takes its turns
  /// between an item's first steps.
  template <class Scheduler, class Backlog, class Begin, class Finish>
  KUKRI_DEVICE void run(const Scheduler& scheduler, Backlog& backlog, Begin begin, Finish finish) const {
    // Coming from a shuffle, the index is known to be uniform, and so are the addresses derived from it.
    const int warp = static_cast<int>(arch::shuffle(arch::thread_index() / 32, 0));
    if (warp < detail::kWarpgroupWarps) {
      if constexpr (kProducerRegisters != 0) arch::shrink_registers<kProducerRegisters>();
      Producer{operands_, problem_, pipeline_, rank_}.run(scheduler, params_, warp);
    } else {
      if constexpr (kProducerRegisters != 0) arch::grow_registers<kConsumerRegisters>();
      const u32 consumer = warp - detail::kWarpgroupWarps;
      const TeamMember member{.team = kTeams > 1 ? static_cast<int>(consumer / kTeamWarps) : 0,
                              .warp = static_cast<int>(consumer % kTeamWarps),
                              .lane = arch::thread_index() & 31};
      if constexpr (kAdmitsLate) {
        scheduler.peek([&](const Work& work) {
          take_head_start<IteratorA>(Operand::A, work, member);
          take_head_start<IteratorB>(Operand::B, work, member);
        });
      }
      consume(scheduler, member, backlog, begin, finish);
    }
  }

 private:
  /// Has L2 fetch the start of an operand that is read only once. L2 is coherent, so earlier kernels may still write
  /// it.
  template <class Iterator>
  KUKRI_DEVICE void take_head_start([[maybe_unused]] Operand operand, [[maybe_unused]] const Work& work,
                                    [[maybe_unused]] const TeamMember& member) const {
    if constexpr (requires(Iterator& iterator) { iterator.take_head_start(0, 0); }) {
      if (!operands_.slot(operand).streams || member.team > 0) return;
      Iterator iterator(operands_.context(operand, problem_, rank_));
      iterator.seek(work);
      iterator.take_head_start(work.k_steps, 32 * member.warp + member.lane);
    }
  }

  template <class Scheduler, class Backlog, class Begin, class Finish>
  KUKRI_DEVICE void consume(const Scheduler& scheduler, const TeamMember& member, Backlog& backlog, Begin begin,
                            Finish finish) const {
    Position position;
    u32 item = 0;
    for (detail::Cursor<Scheduler, kFindsAhead> cursor(scheduler); cursor.exists(); cursor.advance(), ++item) {
      const Work work = cursor.work();
      if (static_cast<int>(item % kTeams) != member.team) {
        pipeline_.skip(position, work.k_steps);
      } else if (stands_by(work, member)) {
        Bystander bystander;
        pipeline_.wait_for_turn(member, item / kTeams);
        multiply(bystander, work, position, member, cursor, backlog);
      } else {
        auto mma = detail::make_part<Mma>(member, params_.mma);
        detail::aim<Traits>(mma, work, operands_.fit());
        begin(work, mma, member);
        pipeline_.wait_for_turn(member, item / kTeams);
        finish(work, multiply(mma, work, position, member, cursor, backlog), member);
      }
    }
    detail::work_off(backlog, Work{.k_steps = 0}, member);
  }

  /// Lets the stages pass, and leaves the tensor cores to the other warpgroups.
  struct Bystander {
    static constexpr int kStagesInFlight = 0;
    template <class Meanwhile>
    KUKRI_DEVICE static void step(SharedAddress /*stage*/, bool /*first*/, Meanwhile meanwhile) {
      arch::sync_warp();
      meanwhile(0, 1);
    }
    KUKRI_DEVICE static detail::Idle finish() { return {}; }
  };

  /// Whether all of the warpgroup's rows lie past the end of their problem, which no choice of tile can avoid. Only
  /// a block that a peer holds back stands by. Any other would get ahead of those with which it shares B in L2.
  KUKRI_DEVICE static bool stands_by(const Work& work, const TeamMember& member) {
    constexpr bool kRagged = Traits::kBlueprint.signature.divided() == detail::Axis::M;
    constexpr Config config = Traits::kBlueprint.config;
    constexpr FragmentLayout fragment = Traits::kBlueprint.accumulators;
    return kRagged && config.instruction == Instruction::Wgmma && config.cluster.m > 1 && config.cluster.k == 1 &&
           config.width_step == 0 &&
           work.row + fragment.coord(32 * (member.warp & -detail::kWarpgroupWarps), 0).m >= work.row_end;
  }

  template <class Multiplier, class Cursor, class Backlog>
  KUKRI_DEVICE auto multiply(Multiplier& mma, const Work& work, Position& position, const TeamMember& member,
                             Cursor& cursor, Backlog& backlog) const {
    const int steps = work.k_steps;
    detail::StageTail<Traits> tail(operands_, work);
    constexpr bool kLags = Multiplier::kStagesInFlight > 0;
    Position previous;
    SharedAddress stage = pipeline_.stage(position);
    const auto step = [&](bool first, bool last) {
      const Position current = position;
      const auto advance = [&] {
        pipeline_.advance(position);
        stage = pipeline_.stage(position);
      };
      if (!kLooksAhead) pipeline_.wait(current);
      if (last) pipeline_.pass_turn(member);
      if (kLags && last) tail.mend(stage, member);
      tail.screen(stage, first, last, member);
      if constexpr (Producer::kThreadsFill) arch::fence_async_proxy();
      mma.step(SharedAddress{stage}, first, [&](int part, int parts) {
        if (!kLooksAhead || part + 1 < parts) return;
        advance();
        if (!last) pipeline_.wait(position);
      });
      if (!kLags) pipeline_.release(current, member.lane);
      if (kLags) pipeline_.release(previous, first ? 32 : member.lane);
      if (!kLooksAhead) advance();
      previous = current;
    };
    if constexpr (kLooksAhead) pipeline_.wait(position);
    if constexpr (kLags) {
      // With the first step on its own, the compiler sees that accumulators which it overwrites are dead before it. An
      // elastic kernel overwrites only some, and its steps are long to compile.
      constexpr bool kPeels = !Traits::kBlueprint.elastic();
      if constexpr (kPeels) step(true, steps == 1);
      if constexpr (kPeels) cursor.look_ahead();
      // Each instruction in the inner loop slows the tensor cores, so the backlog stays out of it.
      int done = kPeels ? 1 : 0;
      bool opens = false;
      KUKRI_UNROLL_BY(1)
      do {
        opens = !kPeels && done == 0;
        const int pause = opens ? 1 : backlog.empty() ? steps : detail::smaller(steps, done + kStepsPerTurn);
        KUKRI_UNROLL_BY(1)
        for (; done < pause; ++done) step(opens, done + 1 == steps);
        if (opens) cursor.look_ahead();
      } while (opens || backlog.take_turn(work, member));
    } else {
      cursor.look_ahead();
      if constexpr (!detail::kSame<Multiplier, Bystander>) detail::work_off(backlog, work, member);
      // Mending stays out of the inner loop too, which it would cost its uniform registers. There is always a step, and
      // a path around the loop would cost a move of every sum after it.
      int done = 0;
      KUKRI_UNROLL_BY(1)
      do {
        const bool mends = tail.needs_mending() && done + 1 == steps;
        if (mends) pipeline_.wait(position);
        if (mends) tail.mend(stage, member);
        const int pause = tail.needs_mending() && !mends ? steps - 1 : steps;
        KUKRI_UNROLL_BY(1)
        do step(done == 0, done + 1 == steps);
        while (++done < pause);
      } while (tail.needs_mending() && done < steps);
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
