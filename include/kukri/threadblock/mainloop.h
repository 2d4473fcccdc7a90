/// @file
/// What `GemmPipelined` asks of a mainloop, and what the library's two ask of their parts.
#pragma once

#include <kukri/threadblock/preload.h>
#include <kukri/threadblock/stage_tail.h>
#include <kukri/warp/warp_mma.h>

namespace kukri {
namespace detail {

template <class T, bool kLoud>
constexpr bool is_mainloop() {
  KUKRI_NEEDS("a mainloop", "its KernelTraits", typename T::KernelTraits)
  KUKRI_NEEDS("a mainloop", "a static constexpr bool kAvailable", bool{T::kAvailable})
  KUKRI_NEEDS("a mainloop", "a constructor from (operands, params, problem, shared, rank)",
              T(kAny<Operands<typename T::KernelTraits>>, kAny<ParamsOf<T>>, ProblemShape{}, SharedAddress{}, 0))
  KUKRI_NEEDS("a mainloop", "a const run(scheduler, backlog, begin, finish)",
              fixed.run(NoParams{}, variable<NoParams>(), Idle{}, Idle{}))
  return true;
}

template <class Traits, class Iterator, Operand kOperand>
constexpr bool iterator_fits() {
  constexpr bool kSpecialized = Traits::kBlueprint.specialized();
  if constexpr (kSpecialized && BulkTileIterator<Iterator>) {
    return true;
  } else if constexpr (is_block_iterator<Iterator, true>()) {
    static_assert(!kSpecialized || Traits::kBlueprint.tile(kOperand).sharers == 1,
                  "kukri: a BlockTileIterator cannot multicast; set the cluster along the other operand to 1");
    return !kSpecialized || Traits::kBlueprint.tile(kOperand).sharers == 1;
  }
  return false;
}

/// Stops the compilation with one message, and returns false, if the parts of a mainloop do not fit.
template <class Traits, Loop kLoop, class IteratorA, class IteratorB, class Mma>
constexpr bool parts_fit() {
  constexpr bool kAlike =
      is_made_for<IteratorA, Traits>() && is_made_for<IteratorB, Traits>() && is_made_for<Mma, Traits>();
  constexpr bool kSuit = Traits::kBlueprint.config.mainloop == kLoop && suits<IteratorA>(Operand::A) &&
                         suits<IteratorB>(Operand::B) && suits<Mma>();
  static_assert(kAlike, "kukri: the iterators and the MMA must be made from the mainloop's KernelTraits");
  static_assert(!kAlike || kSuit,
                "kukri: the mainloop, an iterator or the MMA is not the one for the Config and the operands; take it "
                "from Components, or set Config::mainloop, copy and instruction to match");
  constexpr bool kNarrow = !Traits::kBlueprint.elastic() || requires(Mma& mma) {
    IteratorA::suits(Operand::A);
    IteratorB::suits(Operand::B);
    mma.narrow(0, Fit{});
  };
  static_assert(!kAlike || !kSuit || kNarrow,
                "kukri: an iterator or an MMA of your own needs a Config without width_step");
  KUKRI_AFTER(kAlike && kSuit && kNarrow)
  KUKRI_AFTER(iterator_fits<Traits, IteratorA, Operand::A>())
  KUKRI_AFTER(iterator_fits<Traits, IteratorB, Operand::B>())
  KUKRI_AFTER(is_mma<Mma, true>())
  {
    using T = Mma;
    constexpr bool kSeeded = Traits::kBlueprint.signature.find(PortKind::Seed) >= 0;
    constexpr bool kGivesSums = requires(T& mma) {
      { mma.finish() } -> Gives<Sums<Traits>>;
    };
    constexpr bool kTakesSeed = !kSeeded || requires(T& mma) { mma.seed(Sums<Traits>{}); };
    constexpr bool kKeepsStep = kLoop == Loop::WarpSpecialized || T::kStagesInFlight == 0;
    // The library's MMAs decode an operand and apply its extras, which one of the user's would pass over.
    constexpr bool kReadsAll =
        requires { T::suits(); } || (!Traits::kBlueprint.decodes && Traits::kBlueprint.needs.stage_bytes == 0);
    static_assert(kReadsAll, "kukri: an MMA of your own takes only operands whose stages hold plain elements");
    static_assert(kGivesSums, "kukri: an MMA needs finish() to return Sums<Traits>");
    static_assert(!kGivesSums || kTakesSeed, "kukri: an MMA needs seed(sums) if the epilogue has a Seed");
    static_assert(kKeepsStep, "kukri: an MMA needs kStagesInFlight = 0 in the multistage mainloop");
    return kReadsAll && kGivesSums && kTakesSeed && kKeepsStep;
  }
}

/// Makes a work item's MMA ready.
template <class Traits, class Mma>
KUKRI_DEVICE void aim(Mma& mma, [[maybe_unused]] const Work& work, [[maybe_unused]] const Fit& fit) {
  if constexpr (Traits::kBlueprint.elastic()) mma.narrow(needed_width<Traits>(work.extent), fit);
  if constexpr (requires { mma.seek(work); }) mma.seek(work);
}

/// The extras of both operands, for one work item.
template <class Traits>
struct Extras {
  typename PartsOf<Traits, Operand::A>::Extras a;
  typename PartsOf<Traits, Operand::B>::Extras b;

  KUKRI_DEVICE explicit Extras(const ExtrasContext<Traits>& context) : a(context), b(context) {}

  KUKRI_DEVICE void start(SharedAddress stage) {
    a.start(stage);
    b.start(stage);
  }
};

template <class Backlog>
KUKRI_DEVICE void work_off(Backlog& backlog, const Work& coming, const TeamMember& member) {
  KUKRI_UNROLL_BY(1)
  while (backlog.take_turn(coming, member)) continue;
}

}  // namespace detail

/// Owns the threads of a block: it has the iterators fill the stages, and the MMA multiply them.
///
/// |Member|Does|
/// |-|-|
/// |`KernelTraits`; optionally `Params` and `Mma`|Name its traits, its kernel parameter and its `WarpMma`|
/// |`static constexpr bool kAvailable`|Tells whether the architecture being compiled for can run it|
/// |`T(operands, params, problem, shared, rank)`|Sets up the block, touching no global memory. Every thread calls it, and in a cluster or the warp-specialised mainloop a synchronisation follows.|
/// |`run(scheduler, backlog, begin, finish)`|Multiplies all of the scheduler's work|
///
/// For each item, every thread of one team calls `begin(work, mma, member)` before and `finish(work, sums, member)`
/// after. It empties the epilogue's backlog between the two, and at the end.
///
/// @code
/// using Kernel = KernelFor<Traits>::WithMainloop<MultistageMainloop<Traits, MyIteratorA, MyIteratorB, MyMma>>;
/// @endcode
template <class T>
concept ThreadblockMainloop = detail::is_mainloop<T, false>();

}  // namespace kukri
