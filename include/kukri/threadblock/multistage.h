/// @file
/// The mainloop for sm_80 and later, in which every thread both loads and multiplies.
#pragma once

#include <kukri/arch/target.h>
#include <kukri/threadblock/mainloop.h>

namespace kukri {

/// A `ThreadblockMainloop` in which the block is one team. While it multiplies a stage, it starts to refill the one
/// before, so all but one of the stages are on their way. With a single stage this is the classic tiled kernel: load,
/// wait, multiply, wait.
template <class Traits, class IteratorA, class IteratorB, class MmaType>
class MultistageMainloop {
  static constexpr int kStages = Traits::kBlueprint.config.stages;
  static constexpr int kStageBytes = Traits::kBlueprint.stage_bytes;

 public:
  using KernelTraits = Traits;
  using Mma = MmaType;
  using Params =
      detail::MainloopParams<detail::ParamsOf<IteratorA>, detail::ParamsOf<IteratorB>, detail::ParamsOf<Mma>>;

  /// @private
  static constexpr bool fits() { return detail::parts_fit<Traits, Loop::Multistage, IteratorA, IteratorB, Mma>(); }

  /// Whether the architecture being compiled for can run this mainloop.
  static constexpr bool kAvailable = arch::kArch >= Traits::kBlueprint.least_arch();

  KUKRI_DEVICE MultistageMainloop(const Operands<Traits>& operands, const Params& params, const ProblemShape& problem,
                                  SharedAddress shared, int rank)
      : operands_(operands), params_(params), problem_(problem), shared_(shared), rank_(rank) {
    detail::preload(operands.slots);
  }

  /// `finish` may use the stages' memory, and leaves no backlog.
  template <class Scheduler, class Backlog, class Begin, class Finish>
  KUKRI_DEVICE void run(const Scheduler& scheduler, Backlog& /*backlog*/, Begin begin, Finish finish) const {
    const TeamMember member{.warp = static_cast<int>(arch::shuffle(arch::thread_index() / 32, 0)),
                            .lane = arch::thread_index() & 31};
    for (const Work& work : scheduler) {
      auto mma = detail::make_part<Mma>(member, params_.mma);
      detail::aim<Traits>(mma, work, operands_.fit());
      begin(work, mma, member);
      multiply(work, mma, member);
      finish(work, mma.finish(), member);
      arch::sync_block();
    }
  }

 private:
  KUKRI_DEVICE void multiply(const Work& work, Mma& mma, const TeamMember& member) const {
    const int thread = arch::thread_index();
    auto a = detail::make_part<IteratorA>(operands_.context(Operand::A, problem_, rank_, thread), params_.a);
    auto b = detail::make_part<IteratorB>(operands_.context(Operand::B, problem_, rank_, thread), params_.b);
    a.seek(work);
    b.seek(work);
    SharedAddress filling = shared_;
    const auto start = [&](int part, int parts) {
      a.start(filling, part, parts);
      b.start(filling, part, parts);
    };
    detail::Extras<Traits> extras({operands_, work, problem_.n, thread});
    const auto commit = [&] {
      extras.start(filling);
      a.finish(filling);
      b.finish(filling);
      arch::copy_async_commit();
      filling = after(filling);
    };

    KUKRI_UNROLL_BY(1)
    for (int i = 1; i < kStages; ++i) {
      start(0, 1);
      commit();
    }
    SharedAddress reading = shared_;
    detail::StageTail<Traits> tail(operands_, work);
    KUKRI_UNROLL_BY(1)
    for (int step = 0; step < work.k_steps; ++step, reading = after(reading)) {
      if constexpr (kStages == 1) {
        arch::sync_block();
        start(0, 1);
        commit();
      }
      wait<detail::larger(0, kStages - 2)>();
      if (step + 1 == work.k_steps) tail.mend(reading, member);
      tail.screen(reading, step == 0, step + 1 == work.k_steps, member);
      if constexpr (kStages == 1) {
        mma.step(reading, step == 0, detail::Idle{});
      } else {
        mma.step(reading, step == 0, start);
        commit();
      }
    }
    wait<0>();
  }

  /// Afterwards, all but the newest `kPending` stages are full, and every thread has left the stage before.
  template <int kPending>
  KUKRI_DEVICE static void wait() {
    arch::copy_async_wait<kPending>();
    arch::sync_block();
  }

  KUKRI_DEVICE SharedAddress after(SharedAddress stage) const {
    return stage == shared_ + (kStages - 1) * kStageBytes ? shared_ : stage + kStageBytes;
  }

  const Operands<Traits>& operands_;
  const Params& params_;
  const ProblemShape& problem_;
  SharedAddress shared_;
  int rank_;
};

}  // namespace kukri
