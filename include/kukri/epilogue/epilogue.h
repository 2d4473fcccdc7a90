/// @file
/// Runs an epilogue functor over a tile of accumulators.
#pragma once

#include <kukri/epilogue/input_port.h>
#include <kukri/epilogue/store_port.h>

namespace kukri {

/// Each warp takes its accumulators chunk by chunk from the input ports through the functor to the output ports. It
/// has staging buffers of its own, so no warp waits for another. Successive chunks use successive sets of buffers,
/// which lets the memory traffic of one overlap the arithmetic of the next.
template <class Traits,
          class Inputs = detail::IndicesBelow<Traits::Fused::kInputs - (Traits::kBlueprint.signature.seed_port() >= 0)>,
          class Outputs = detail::IndicesBelow<Traits::Fused::kOutputs>>
class Epilogue;

template <class Traits, int... kIn, int... kOut>
class Epilogue<Traits, detail::Indices<kIn...>, detail::Indices<kOut...>> {
  static constexpr int kInputs = Traits::Fused::kInputs;
  static constexpr bool kHasTma = Traits::kBlueprint.specialized();
  static constexpr int kChunks = Traits::kBlueprint.epilogue.chunks;
  static constexpr int kSets = Traits::kBlueprint.epilogue.sets;
  static constexpr int kValues = detail::kChunkValues<Traits>;
  static constexpr int kChunksPerStrip = kChunks / Traits::kBlueprint.accumulators.atoms.m;

  template <int kIndex>
  using Input = detail::InputPort<Traits, kIndex>;
  template <int kIndex>
  using Output = detail::StorePort<Traits, kInputs + kIndex>;
  static constexpr bool kStagesInputs = (Input<kIn>::kStaged || ...);

 public:
  using Functor = typename Traits::Fused::Functor;
  using Ports = Array<Slot, kInputs + sizeof...(kOut)>;
  static constexpr bool kSeeded = sizeof...(kIn) < kInputs;
  static_assert(!kSeeded || Traits::kBlueprint.signature.seed_port() == kInputs - 1,
                "kukri: a Seed must be the last of the inputs");

  KUKRI_DEVICE Epilogue(const Ports& ports, const Functor& functor, const ProblemShape& problem, SharedAddress shared)
      : ports_(ports), functor_(functor), problem_(problem), shared_(shared) {
    if constexpr (kHasTma) {
      if (arch::thread_index() == 64) (Output<kOut>::prepare(ports_[kInputs + kOut]), ...);
    }
  }

  /// What the sums of a tile start from. Of the blocks that share them, one `leads`, and the others get zeros.
  KUKRI_DEVICE Sums<Traits> seed(const Work& work, const TeamMember& member, bool leads) const {
    return detail::read_seed<Traits, kInputs - 1>(ports_[kInputs - 1], work, {leads ? work.row_end : 0, problem_.n},
                                                  32 * member.warp + member.lane);
  }

  /// Starts fetching the first inputs of a tile. Every thread of the team calls it, before `apply`.
  KUKRI_DEVICE void prefetch(const Work& work, const TeamMember& member) const {
    if constexpr (sizeof...(kIn) > 0) {
      KUKRI_UNROLL_BY(1)
      for (int i = 0; i < kSets; ++i) fetch(work, member, i);
    }
  }

  /// Turns a tile's complete sums into outputs. Every thread of the team calls it.
  template <class Sum, int kSize>
  KUKRI_DEVICE void apply(const Work& work, const Array<Sum, kSize>& sums, const TeamMember& member) const {
    constexpr int kStripValues = kSize / (kChunks / kChunksPerStrip);
    KUKRI_UNROLL
    for (int i = 0; i < kChunks; ++i) {
      const detail::Chunk chunk = chunk_at(work, member, i);
      if constexpr (kStagesInputs) {
        arch::copy_async_wait<kSets - 1>();
        arch::sync_warp();
      }
      const int first = i % kChunksPerStrip * kValues;
      const auto results = evaluate(&sums[i / kChunksPerStrip * kStripValues + first], kStripValues - first,
                                    Input<kIn>::read(ports_[kIn], chunk)...);
      // The buffers are free once the stores that last used them have been read out.
      if constexpr (kHasTma) {
        if (i == 0) arch::tma_store_wait<0>();
        if (i >= kSets) arch::tma_store_wait<kSets - 1>();
      }
      arch::sync_warp();
      if constexpr (sizeof...(kIn) > 0) fetch(work, member, i + kSets);

      (Output<kOut>::stage(ports_[kInputs + kOut], chunk, results), ...);
      if constexpr (kHasTma) arch::fence_async_proxy();
      arch::sync_warp();
      (Output<kOut>::drain(ports_[kInputs + kOut], chunk), ...);
      if constexpr (kHasTma) arch::tma_store_commit();
    }
  }

  /// Keeps shared memory alive until it has been stored. Every thread calls it last.
  KUKRI_DEVICE void retire() const {
    if constexpr (kHasTma) arch::tma_store_wait<0>();
  }

 private:
  KUKRI_DEVICE detail::Chunk chunk_at(const Work& work, const TeamMember& member, int index) const {
    constexpr FragmentLayout fragment = Traits::kBlueprint.accumulators;
    constexpr int kColumns = kValues / fragment.atom_values() * fragment.atom_columns();
    constexpr int kOffset = Traits::kBlueprint.epilogue_offset;
    constexpr int kSetBytes = Traits::kBlueprint.epilogue.set_bytes;
    const int column = index % kChunksPerStrip * kColumns;
    const Coord strip = fragment.strip_origin(member.warp, index / kChunksPerStrip);
    const Coord corner = fragment.orient({strip.m, strip.n + column});
    const Coord size =
        fragment.orient({fragment.atom_rows(), detail::smaller(kColumns, fragment.strip_columns() - column)});
    const Coord origin{work.row + corner.m, work.column + corner.n};
    const int warp = member.team * fragment.warps.m * fragment.warps.n + member.warp;
    return {
        .origin = origin,
        .extent = {detail::smaller(size.m, work.row_end - origin.m), detail::smaller(size.n, problem_.n - origin.n)},
        .batch = work.batch,
        .buffers = shared_ + kOffset + (warp * kSets + index % kSets) * kSetBytes,
        .lane = member.lane};
  }

  KUKRI_DEVICE void fetch(const Work& work, const TeamMember& member, int index) const {
    if (index < kChunks) {
      const detail::Chunk chunk = chunk_at(work, member, index);
      (Input<kIn>::fetch(ports_[kIn], chunk), ...);
    }
    if constexpr (kStagesInputs) arch::copy_async_commit();
  }

  /// Calls the functor on the first `count` values. The last chunk of a strip may have fewer than the others.
  template <class Sum, class... Values>
  KUKRI_DEVICE auto evaluate(const Sum* sums, int count, const Values&... inputs) const {
    static_assert(
        requires { functor_(widen(sums[0]), inputs[0]...); },
        "kukri: the epilogue functor needs a const operator() that takes the sum and one value per input");
    Array<decltype(functor_(widen(sums[0]), inputs[0]...)), kValues> results{};
    KUKRI_UNROLL
    for (int i = 0; i < kValues; ++i) {
      if (i < count) results[i] = functor_(widen(sums[i]), inputs[i]...);
    }
    return results;
  }

  const Ports& ports_;
  const Functor& functor_;
  const ProblemShape& problem_;
  SharedAddress shared_;
};

}  // namespace kukri
