/// @file
/// What `GemmPipelined` asks of an epilogue, and the library's own.
#pragma once

#include <kukri/epilogue/chunk_walk.h>

namespace kukri {
namespace detail {

template <class T, class Traits, bool kLoud>
constexpr bool is_epilogue() {
  KUKRI_NEEDS("an epilogue", "a constructor from (ports, functor, problem, shared)",
              T(kAny<typename Traits::Ports>, kAny<typename Traits::Fused::Functor>, ProblemShape{}, SharedAddress{}))
  KUKRI_NEEDS("an epilogue", "a const make_backlog() that returns its Backlog",
              { fixed.make_backlog() } -> Gives<typename T::Backlog>)
  KUKRI_NEEDS("an epilogue", "a const prefetch(work, member, backlog)",
              fixed.prefetch(Work{}, TeamMember{}, variable<typename T::Backlog>()))
  KUKRI_NEEDS("an epilogue", "a const apply(work, sums, member, backlog)",
              fixed.apply(Work{}, Sums<Traits>{}, TeamMember{}, variable<typename T::Backlog>()))
  KUKRI_NEEDS("an epilogue", "a const retire()", fixed.retire())
  return true;
}

}  // namespace detail

/// Turns each tile's complete sums into outputs. Most jobs need only a functor in a `Fused`, or an `EpiloguePort`. For
/// the others, derive from `Epilogue` and replace what differs. Every thread of a team calls each member.
///
/// |Member|Does|
/// |-|-|
/// |`T(ports, functor, problem, shared)`|Sets up, touching no global memory|
/// |`seed(work, member, leads, none)`, if there is a `Seed`|Returns what a tile's sums start from. Only one of the blocks that share them `leads`.|
/// |`make_backlog()`|Returns a `Backlog`: a place for loads and stores that are done while a tile is multiplied. The mainloop calls its `take_turn(work, member)` until that returns false, which `empty()` tells beforehand.|
/// |`prefetch(work, member, backlog)`|Starts fetching a tile's inputs|
/// |`apply(work, sums, member, backlog)`|Finishes a tile. It runs once for each, also if K is split.|
/// |`retire()`|Keeps shared memory alive until it has been stored|
///
/// @code
/// struct Doubling : Epilogue<Traits> {
///   using Epilogue::Epilogue;
///   __device__ void apply(const Work& work, Sums<Traits> sums, const TeamMember& member, Backlog& backlog) const {
///     for (float& sum : sums.values) sum *= 2;
///     Epilogue::apply(work, sums, member, backlog);
///   }
/// };
/// using Kernel = KernelFor<Traits>::WithEpilogue<Doubling>;
/// @endcode
template <class T, class Traits>
concept ThreadblockEpilogue = detail::is_epilogue<T, Traits, false>();

/// The library's `ThreadblockEpilogue`. Each warp takes its accumulators chunk by chunk from the input ports through
/// the functor to the output ports. It has staging buffers of its own, so no warp waits for another. Successive chunks
/// use successive sets of buffers, which lets the memory traffic of one overlap the arithmetic of the next.
template <class Traits>
class Epilogue {
  using Walk = detail::ChunkWalk<Traits>;

 public:
  using KernelTraits = Traits;
  using Functor = typename Traits::Fused::Functor;  ///< That of the `Fused`.
  using Ports = typename Traits::Ports;             ///< A `Slot` for each input, and then for each output.
  using Backlog = detail::Backlog<Traits>;          ///< A tile's last chunks, which wait in registers.

  /// @private
  static constexpr bool fits() { return Walk::fits(); }

  KUKRI_DEVICE Epilogue(const Ports& ports, const Functor& functor, const ProblemShape& problem, SharedAddress shared)
      : walk_(ports, functor, problem, shared) {}

  /// Reads the `Seed`.
  KUKRI_DEVICE Sums<Traits> seed(const Work& work, const TeamMember& member, bool leads,
                                 const Sums<Traits>& none) const {
    return walk_.seed(work, member, leads, none);
  }

  /// Starts fetching the first inputs of a tile.
  KUKRI_DEVICE void prefetch(const Work& work, const TeamMember& member, Backlog& backlog) const {
    walk_.prefetch(work, member, backlog);
  }

  /// An empty backlog.
  KUKRI_DEVICE Backlog make_backlog() const { return walk_.make_backlog(); }

  /// Takes a tile's complete sums through the functor to the outputs. The backlog is empty.
  KUKRI_DEVICE void apply(const Work& work, const Sums<Traits>& sums, const TeamMember& member,
                          Backlog& backlog) const {
    walk_.apply(work, sums, member, backlog);
  }

  /// Waits until TMA has read the last buffers.
  KUKRI_DEVICE void retire() const {
    if constexpr (Traits::kBlueprint.specialized()) arch::tma_store_wait<0>();
  }

 private:
  Walk walk_;
};

}  // namespace kukri
