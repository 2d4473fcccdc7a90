/// @file
/// The warpgroup that fills the stages of the warp-specialised mainloop.
#pragma once

#include <kukri/threadblock/mainloop.h>
#include <kukri/threadblock/stage_pipeline.h>

namespace kukri::detail {

/// `count` is at least 1.
template <class Body>
KUKRI_DEVICE void repeat(int count, Body body) {
  int done = 0;
  KUKRI_UNROLL_BY(1)
  do body(done);
  while (++done < count);
}

/// Compiles `body` twice for an iterator that learns at launch whether it multicasts. With that test in its loop, the
/// producer could not keep up with small tiles.
template <class Iterator, class Body>
KUKRI_DEVICE void unswitch([[maybe_unused]] const Iterator& iterator, Body body) {
  if constexpr (requires { iterator.multicasts(); }) {
    if (iterator.multicasts()) return body();
  }
  body();
}

/// One thread of the first warp runs the iterators that use TMA, or one for each operand. The other warps run those
/// that copy with threads, and bring the operands' extras: a consumer that read those itself would wait behind all the
/// tiles that are on their way.
template <class Traits, class IteratorA, class IteratorB, class Pipeline>
struct Producer {
  static constexpr bool kThreadsFill = !BulkTileIterator<IteratorA> || !BulkTileIterator<IteratorB>;
  static constexpr bool kThreadsCopy = kThreadsFill || Traits::kBlueprint.needs.stage_bytes > 0;
  static constexpr int kCopyThreads = Traits::kBlueprint.copy_threads;

  /// Whether the second warp loads B. A lone thread takes several cycles for each instruction, so it would fall behind
  /// with two iterators that have much to work out. Brief launches, as most that split K are, start later so.
  static constexpr bool kLoadsApart =
      !kThreadsCopy && (Traits::kBlueprint.signature.a_needs.filler == Filler::Derived ||
                        (Traits::kBlueprint.elastic() && Traits::kBlueprint.config.partition == Partition::Whole &&
                         Traits::kBlueprint.signature.is_lean()));

  /// At a full barrier: TMA's thread, each copying thread once its copies land, and each of their warps for its stores.
  static constexpr int kArrivals = 1 + (kThreadsCopy ? kCopyThreads : 0) + (kThreadsFill ? kCopyThreads / 32 : 0);

  /// A block that leaves half of its SM free lets the next kernel's start this many steps before its last load. That
  /// one's head start then keeps DRAM busy while this kernel ends. Given earlier, it would only compete with it.
  static constexpr bool kAdmitsLate = Traits::kBlueprint.config.blocks_per_sm > 1;
  static constexpr int kLeadSteps = 10;

  const Operands<Traits>& operands;
  const ProblemShape& problem;
  const Pipeline& pipeline;
  int rank;

  /// Every thread of the block calls it.
  KUKRI_DEVICE static void prefetch_maps(const Operands<Traits>& operands) {
    constexpr SlotOrder order = Operands<Traits>::kOrder;
    constexpr bool kAllMapped = Traits::kBlueprint.signature.a_needs.filler == Filler::Library &&
                                Traits::kBlueprint.signature.b_needs.filler == Filler::Library;
    if (arch::thread_index() == kOperandMapThread) {
      KUKRI_UNROLL
      for (int i = 0; i < order.matrices; ++i) {
        if (kAllMapped || operands.slots[i].mapped) arch::prefetch_tensor_map(operands.slots[i].map);
      }
      preload(operands.slots, order.edges);
    }
    if (arch::thread_index() == kEdgeMapThread) {
      KUKRI_UNROLL
      for (int i = order.edges; i < order.end; ++i) {
        if (operands.slots[i].mapped) arch::prefetch_tensor_map(operands.slots[i].map);
      }
    }
  }

  /// Every thread of the warpgroup calls it.
  template <class Scheduler, class Params>
  KUKRI_DEVICE void run(const Scheduler& scheduler, const Params& params, int warp) const {
    if (warp == 0 && arch::elect_one()) load<true, !kLoadsApart>(scheduler, params);
    if constexpr (kLoadsApart) {
      if (warp == 1 && arch::elect_one()) load<false, true>(scheduler, params);
    }
    if constexpr (kThreadsCopy) {
      if (warp > 0) copy(scheduler, params, arch::thread_index() - 32);
    }
  }

 private:
  using Position = typename Pipeline::Position;

  /// Whether an iterator may fill its tile with ordinary stores.
  template <class Iterator>
  static constexpr bool kStores = !BulkTileIterator<Iterator> && !requires { requires Iterator::kOnlyCopiesAsync; };

  /// Stands for an iterator that other threads run.
  struct Elsewhere {
    KUKRI_DEVICE void seek(const Work& /*work*/) const {}
    KUKRI_DEVICE void load(SharedAddress /*stage*/, SharedAddress /*barrier*/) const {}
    KUKRI_DEVICE void start(SharedAddress /*stage*/, int /*part*/, int /*parts*/) const {}
    KUKRI_DEVICE void finish(SharedAddress /*stage*/) const {}
  };

  template <class Iterator, bool kIsOwn>
  KUKRI_DEVICE auto open(Operand operand, [[maybe_unused]] const ParamsOf<Iterator>& params, int thread = 0) const {
    if constexpr (kIsOwn) {
      return make_part<Iterator>(operands.context(operand, problem, rank, thread), params);
    } else {
      return Elsewhere{};
    }
  }

  /// The thread that `kLeads` loads A, and tells the barrier of all bytes.
  template <bool kLeads, bool kLoadsB, class Scheduler, class Params>
  KUKRI_DEVICE void load(const Scheduler& scheduler, const Params& params) const {
    const Fit fit = operands.fit();
    const int bytes = !kThreadsFill
                          ? fit.tile_bytes
                          : (BulkTileIterator<IteratorA> ? fitted_tile<Traits, Operand::A>(fit).layout.bytes() : 0) +
                                (BulkTileIterator<IteratorB> ? fitted_tile<Traits, Operand::B>(fit).layout.bytes() : 0);
    auto a = open < IteratorA, kLeads && BulkTileIterator < IteratorA >> (Operand::A, params.a);
    auto b = open < IteratorB, kLoadsB && BulkTileIterator < IteratorB >> (Operand::B, params.b);
    Position position;
    for (const Work& work : scheduler) {
      a.seek(work);
      b.seek(work);
      const auto load_steps = [&] {
        repeat(work.k_steps, [&](int step) {
          const SharedAddress barrier =
              kLeads ? pipeline.acquire(position, bytes) : pipeline.wait_until_empty(position);
          if (kLeads && kAdmitsLate && step == larger(0, work.k_steps - kLeadSteps)) arch::admit_next_kernel();
          a.load(pipeline.stage(position), barrier);
          b.load(pipeline.stage(position), barrier);
          pipeline.advance(position);
        });
      };
      unswitch(a, [&] { unswitch(b, load_steps); });
    }
    if constexpr (kLeads) pipeline.outlive_peers(position);
  }

  template <class Scheduler, class Params>
  KUKRI_DEVICE void copy(const Scheduler& scheduler, const Params& params, int thread) const {
    auto a = open<IteratorA, !BulkTileIterator<IteratorA>>(Operand::A, params.a, thread);
    auto b = open<IteratorB, !BulkTileIterator<IteratorB>>(Operand::B, params.b, thread);
    Position position;
    for (const Work& work : scheduler) {
      a.seek(work);
      b.seek(work);
      Extras<Traits> extras({operands, work, problem.n, thread});
      repeat(work.k_steps, [&](int /*step*/) {
        const SharedAddress barrier = pipeline.wait_until_empty(position);
        const SharedAddress stage = pipeline.stage(position);
        a.start(stage, 0, 1);
        b.start(stage, 0, 1);
        extras.start(stage);
        a.finish(stage);
        b.finish(stage);
        arch::barrier_arrive_after_copies(barrier);
        if constexpr (kThreadsFill) {
          // The consumers fence what `copy_async` has written, which is not there yet.
          if constexpr (kStores<IteratorA> || kStores<IteratorB>) arch::fence_async_proxy();
          arch::sync_warp();
          if (thread % 32 == 0) arch::barrier_arrive(barrier);
        }
        pipeline.advance(position);
      });
    }
    arch::copy_async_commit();
    arch::copy_async_wait<0>();
  }
};

}  // namespace kukri::detail
