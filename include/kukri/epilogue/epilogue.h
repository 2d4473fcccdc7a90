/// @file
/// Runs an epilogue functor over a tile of accumulators.
#pragma once

#include <kukri/epilogue/backlog.h>
#include <kukri/epilogue/input_port.h>
#include <kukri/epilogue/reduction_port.h>
#include <kukri/epilogue/results.h>
#include <kukri/epilogue/store_port.h>
#include <kukri/threadblock/preload.h>

namespace kukri {
namespace detail {

template <class Functor, class... Arguments>
concept Callable = requires(const Functor functor, const Arguments... arguments) { functor(arguments...); };

}  // namespace detail

/// Each warp takes its accumulators chunk by chunk from the input ports through the functor to the output ports. It
/// has staging buffers of its own, so no warp waits for another. Successive chunks use successive sets of buffers,
/// which lets the memory traffic of one overlap the arithmetic of the next.
template <class Traits,
          class Inputs =
              detail::IndicesBelow<Traits::Fused::kInputs - (Traits::kBlueprint.signature.find(PortKind::Seed) >= 0)>,
          class Outputs = detail::IndicesBelow<Traits::Fused::kOutputs>>
class Epilogue;

/// The epilogue, with its ports numbered.
template <class Traits, int... kIn, int... kOut>
class Epilogue<Traits, detail::Indices<kIn...>, detail::Indices<kOut...>> {
  static constexpr int kInputs = Traits::Fused::kInputs;
  static constexpr bool kHasTma = Traits::kBlueprint.specialized();
  static constexpr bool kGated = Traits::kBlueprint.signature.gated();
  static constexpr bool kStagesInputs = Traits::kBlueprint.signature.find(PortKind::PerElement) >= 0;
  static constexpr int kChunks = Traits::kBlueprint.epilogue.chunks;
  static constexpr int kSets = Traits::kBlueprint.epilogue.sets;
  static constexpr int kHeld = Traits::kBlueprint.epilogue.held;
  static constexpr int kValues = detail::kChunkValues<Traits>;
  using Sum = ElementOf<Traits::kBlueprint.arithmetic.sum>;
  using Share = detail::WarpShare<Traits>;

  template <int kIndex>
  using Input = detail::InputPort<Traits, kIndex>;
  template <int kIndex>
  using Output =
      detail::Select<Traits::kBlueprint.signature.ports[kInputs + kIndex].reduces(),
                     detail::ReductionPort<Traits, kInputs + kIndex>, detail::StorePort<Traits, kInputs + kIndex>>;

 public:
  using KernelTraits = Traits;
  using Functor = typename Traits::Fused::Functor;
  using Ports = Array<Slot, kInputs + sizeof...(kOut)>;
  using Backlog = detail::Backlog<Traits>;
  static constexpr bool kSeeded = sizeof...(kIn) < kInputs;
  static_assert(!kSeeded || Traits::kBlueprint.signature.find(PortKind::Seed) == kInputs - 1,
                "kukri: a Seed must be the last of the inputs");

  KUKRI_DEVICE Epilogue(const Ports& ports, const Functor& functor, const ProblemShape& problem, SharedAddress shared)
      : ports_(ports), functor_(functor), problem_(problem), shared_(shared) {
    if (kHasTma && arch::thread_index() != detail::kOutputMapThread) return;
    if constexpr (kHasTma) (Output<kOut>::prepare(ports_[kInputs + kOut]), ...);
    detail::preload(ports_.values);
    if constexpr (!__is_empty(Functor)) arch::demand(*reinterpret_cast<const u8*>(&functor_));
  }

  /// What the sums of a tile start from. Of the blocks that share them, one `leads`, and the others get zeros.
  KUKRI_DEVICE Sums<Traits> seed(const Work& work, const TeamMember& member, bool leads) const {
    return detail::read_seed<Traits, kInputs - 1>(ports_[kInputs - 1], work, {leads ? work.row_end : 0, problem_.n},
                                                  32 * member.warp + member.lane);
  }

  /// Starts fetching the first inputs of a tile. Every thread of the team calls it, before `apply`.
  KUKRI_DEVICE void prefetch(const Work& work, const TeamMember& member) const {
    const Share share{work, problem_.n, member, shared_};
    (Input<kIn>::prefetch(ports_[kIn], share), ...);
    KUKRI_UNROLL_BY(1)
    for (int i = 0; kStagesInputs && i < kSets; ++i) fetch(share, i);
  }

  /// A place for outputs that `apply` leaves to be stored later. The mainloop empties it before the next `apply`, and
  /// at the end: all lanes of a warp call `store_one(member)` until it returns false. `empty()` tells that beforehand.
  KUKRI_DEVICE Backlog make_backlog() const { return {ports_[kInputs], problem_.n, shared_}; }

  /// Turns a tile's complete sums into outputs. Every thread of the team calls it, with its backlog empty.
  KUKRI_DEVICE void apply(const Work& work, const Sums<Traits>& sums, const TeamMember& member,
                          Backlog& backlog) const {
    static_assert(kGated || kFits,
                  "kukri: the epilogue's functor needs a const operator() that takes the sum and one value per input");
    static_assert(
        !kGated || kFits,
        "kukri: with a Gated B, the epilogue's functor needs a const operator() that takes the gate's sum, the "
        "other sum and one value per input");
    if constexpr (kFits) {
      using Result = decltype(call(sums, 0, typename Input<kIn>::Value{}...));
      constexpr bool kServes = detail::kServes<Result, sizeof...(kOut)>;
      static_assert(kServes, "kukri: the epilogue's functor must return one value, or Results with one per output");
      if constexpr (kServes) walk<Result>({work, problem_.n, member, shared_}, sums, backlog);
    }
  }

  /// Keeps shared memory alive until it has been stored. Every thread calls it last.
  KUKRI_DEVICE void retire() const {
    if constexpr (kHasTma) arch::tma_store_wait<0>();
  }

 private:
  template <class... Leading>
  static constexpr bool kTakes = detail::Callable<Functor, Leading..., typename Input<kIn>::Value...>;
  static constexpr bool kFits = kGated ? kTakes<Sum, Sum> : kTakes<Sum>;

  /// The ports while they work on one tile.
  struct OpenPorts : Input<kIn>..., Output<kOut>... {};

  template <class Result>
  KUKRI_DEVICE void walk(const Share& share, const Sums<Traits>& sums, [[maybe_unused]] Backlog& backlog) const {
    OpenPorts open{Input<kIn>(ports_[kIn], share)..., Output<kOut>(ports_[kInputs + kOut], share)...};
    KUKRI_UNROLL
    for (int i = 0; i < kChunks; ++i) {
      const detail::Chunk chunk = share.chunk(i);
      if constexpr (kStagesInputs) {
        arch::copy_async_wait<kSets - 1>();
        arch::sync_warp();
      }
      const auto results = evaluate<Result>(sums, chunk, static_cast<Input<kIn>&>(open).read(chunk)...);
      [[maybe_unused]] const bool held = i >= kChunks - kHeld;
      // The buffers are free once the stores that last used them have been read out.
      if constexpr (kHasTma) {
        if (i == 0) arch::tma_store_wait<0>();
        if (i >= kSets && !held) arch::tma_store_wait<kSets - 1>();
      }
      arch::sync_warp();
      if constexpr (kStagesInputs) fetch(share, i + kSets);
      if constexpr (kHeld > 0) {
        if (held) {
          backlog.hold(share.work, i, share_of<0>(results));
          continue;
        }
      }

      (static_cast<Output<kOut>&>(open).take(chunk, share_of<kOut>(results)), ...);
      if constexpr (kHasTma) arch::fence_async_proxy();
      arch::sync_warp();
      (static_cast<Output<kOut>&>(open).drain(chunk), ...);
      if constexpr (kHasTma) arch::tma_store_commit();
    }
  }

  KUKRI_DEVICE void fetch(const Share& share, int index) const {
    if (index < kChunks) (fetch_port<kIn>(share.chunk(index)), ...);
    arch::copy_async_commit();
  }

  template <int kIndex>
  KUKRI_DEVICE void fetch_port(const detail::Chunk& chunk) const {
    if constexpr (Traits::kBlueprint.signature.ports[kIndex].is_staged()) Input<kIndex>::fetch(ports_[kIndex], chunk);
  }

  /// Calls the functor for each of the lane's outputs. The last chunk of a strip may have fewer than the others.
  template <class Result, class... Values>
  KUKRI_DEVICE auto evaluate(const Sums<Traits>& sums, const detail::Chunk& chunk, const Values&... inputs) const {
    constexpr FragmentLayout fragment = Traits::kBlueprint.epilogue.fragment;
    constexpr int kStripSums = Traits::kBlueprint.accumulators.strip_values();
    const int first = chunk.first_atom * fragment.atom_values();
    Array<Result, kValues> results{};
    KUKRI_UNROLL
    for (int i = 0; i < kValues; ++i) {
      if (first + i < fragment.strip_values())
        results[i] = call(sums, chunk.strip * kStripSums + first + i, inputs[i]...);
    }
    return results;
  }

  template <class... Values>
  KUKRI_DEVICE auto call(const Sums<Traits>& sums, int index, const Values&... inputs) const {
    if constexpr (kGated) {
      constexpr int kUpDistance = Traits::kBlueprint.epilogue.up_distance;
      return functor_(sums[index], sums[index + kUpDistance], inputs...);
    } else {
      return functor_(sums[index], inputs...);
    }
  }

  template <int kOutput, class Result>
  KUKRI_DEVICE static auto share_of(const Array<Result, kValues>& results) {
    Array<decltype(detail::pick<kOutput>(results[0])), kValues> picked;
    KUKRI_UNROLL
    for (int i = 0; i < kValues; ++i) picked[i] = detail::pick<kOutput>(results[i]);
    return picked;
  }

  const Ports& ports_;
  const Functor& functor_;
  const ProblemShape& problem_;
  SharedAddress shared_;
};

}  // namespace kukri
