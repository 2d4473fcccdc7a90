/// @file
/// The mainloop for sm_80 and later, in which every thread both loads and multiplies.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/target.h>
#include <kukri/arch/thread.h>
#include <kukri/core/fit.h>
#include <kukri/iterator/tile_iterator.h>
#include <kukri/threadblock/preload.h>
#include <kukri/threadblock/scale_copy.h>
#include <kukri/threadblock/stage_tail.h>
#include <kukri/warp/warp_mma.h>

namespace kukri {

/// The block is one team. While it multiplies a stage, it starts to refill the one before, so all but one of the stages
/// are on their way. With a single stage this is the classic tiled kernel: load, wait, multiply, wait.
template <class Traits, BlockTileIterator IteratorA, BlockTileIterator IteratorB, WarpMma Mma>
class MultistageMainloop {
  static constexpr int kStages = Traits::kBlueprint.config.stages;
  static constexpr int kThreads = Traits::kBlueprint.threads;
  static constexpr int kStageBytes = Traits::kBlueprint.stage_bytes;
  static_assert(Mma::kStagesInFlight == 0, "kukri: the multistage mainloop needs a synchronous WarpMma");

 public:
  using KernelTraits = Traits;
  using Params = IteratorParams<IteratorA, IteratorB>;
  static constexpr bool kFits = detail::MainloopFit<Traits, Loop::Multistage, IteratorA, IteratorB, Mma>::kFits;

  /// Whether the architecture being compiled for can run this mainloop.
  static constexpr bool kAvailable = arch::kArch >= Traits::kBlueprint.least_arch();

  KUKRI_DEVICE MultistageMainloop(const Operands<Traits>& operands, const Params& params, const ProblemShape& problem,
                                  SharedAddress shared, int rank)
      : operands_(operands), params_(params), problem_(problem), shared_(shared), rank_(rank) {
    detail::preload(operands.slots);
  }

  /// As `WarpSpecializedMainloop::run()`. `finish` may use the stages' memory, and leaves no backlog.
  template <class Scheduler, class Backlog, class Begin, class Finish>
  KUKRI_DEVICE void run(const Scheduler& scheduler, Backlog& /*backlog*/, Begin begin, Finish finish) const {
    const TeamMember member{.warp = static_cast<int>(arch::shuffle(arch::thread_index() / 32, 0)),
                            .lane = arch::thread_index() & 31};
    for (const Work& work : scheduler) {
      Mma mma(member);
      begin(work, mma, member);
      multiply(work, mma, member);
      finish(work, mma.finish(), member);
      arch::sync_block();
    }
  }

 private:
  KUKRI_DEVICE void multiply(const Work& work, Mma& mma, const TeamMember& member) const {
    IteratorA a(operands_.context(Operand::A, problem_, rank_), params_.a);
    IteratorB b(operands_.context(Operand::B, problem_, rank_), params_.b);
    a.seek(work);
    b.seek(work);
    SharedAddress filling = shared_;
    const auto start = [&](int part, int parts) {
      a.start(filling, part, parts);
      b.start(filling, part, parts);
    };
    detail::ScaleCopy<Traits, kThreads> scales(operands_, work, problem_.n, arch::thread_index());
    const auto commit = [&] {
      scales.start(filling);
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
    KUKRI_UNROLL_BY(1)
    for (int step = 0; step < work.k_steps; ++step, reading = after(reading)) {
      if constexpr (kStages == 1) {
        arch::sync_block();
        start(0, 1);
        commit();
      }
      wait<detail::larger(0, kStages - 2)>();
      if (step + 1 == work.k_steps) detail::StageTail<Traits>(work).clear(reading, member);
      if constexpr (kStages == 1) {
        mma.step(reading, step == 0, Idle{});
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
