/// @file
/// Runs an epilogue functor over a tile of accumulators.
#pragma once

#include <kukri/epilogue/backlog.h>
#include <kukri/epilogue/port_devices.h>
#include <kukri/epilogue/row_block.h>
#include <kukri/threadblock/preload.h>

namespace kukri::detail {

template <class Functor, class... Arguments>
concept Callable = requires(const Functor functor, const Arguments... arguments) { functor(arguments...); };

/// The work of `Epilogue`, with its ports numbered.
template <class Traits,
          class Inputs =
              IndicesBelow<Traits::Fused::kInputs - (Traits::kBlueprint.signature.find(PortKind::Seed) >= 0)>,
          class Outputs = IndicesBelow<Traits::Fused::kOutputs>>
class ChunkWalk;

template <class Traits, int... kIn, int... kOut>
class ChunkWalk<Traits, Indices<kIn...>, Indices<kOut...>> {
  static constexpr int kInputs = Traits::Fused::kInputs;
  static constexpr bool kHasTma = Traits::kBlueprint.specialized();
  /// Without buffers, fences and waits would only keep the chunks from overlapping.
  static constexpr bool kHasBuffers = Traits::kBlueprint.epilogue.set_bytes > 0;
  static constexpr bool kStoresByTma = kHasTma && kHasBuffers;
  using Matrices = IndicesBelow<Traits::kBlueprint.b.matrices>;
  static constexpr bool kStagesInputs = Traits::kBlueprint.signature.stages_inputs();
  static constexpr int kChunks = Traits::kBlueprint.epilogue.chunks;
  static constexpr int kSets = Traits::kBlueprint.epilogue.sets;
  static constexpr int kHeld = Traits::kBlueprint.epilogue.held;
  static constexpr int kEarly = Traits::kBlueprint.epilogue.early_input;
  /// The chunks whose inputs are read from the buffers.
  static constexpr int kBuffered = !kStagesInputs ? 0 : kEarly < 0 ? kChunks : kChunks - kHeld;
  static constexpr int kValues = kChunkValues<Traits>;
  template <int kPort>
  static constexpr bool kIsStaged = Traits::kBlueprint.signature.ports[kPort].is_staged();
  /// A port that is not a matrix of the library's may wait for a strip's last chunk.
  static constexpr bool kSkips = (kIsStaged<kInputs + kOut> && ...);
  /// Whether a second copy of the functor serves launches that read no matrix. Unpacking and scaling their zeros would
  /// hold up `wgmma` for a quarter of a microsecond in each tile.
  static constexpr bool kHasShortcut = kStagesInputs && Traits::kBlueprint.config.instruction == Instruction::Wgmma &&
                                       requires { requires Traits::Fused::Functor::kOftenSkipsInputs; };
  using Sum = ElementOf<Traits::kBlueprint.arithmetic.sum>;
  using Share = WarpShare<Traits>;

  /// The functor takes a row of a chunk at once, or else one element.
  static constexpr bool kByRows = kColumnsOf<typename Traits::Fused::Functor> > 1;
  static constexpr FragmentLayout kFragment = Traits::kBlueprint.epilogue.fragment;
  using Row = RowShare<kFragment.lanes.n, kFragment.values.n, kValues / kFragment.values.m>;
  template <class T>
  using Argument = Select<kByRows, RowBlock<T, Row>, T>;

  template <int kIndex>
  using Input = InputDevice<Traits, kIndex>;
  template <int kIndex>
  using Output = OutputDevice<Traits, kIndex>;

 public:
  using Functor = typename Traits::Fused::Functor;
  using Ports = typename Traits::Ports;

  /// Stops the compilation with one message, and returns false, if the functor and the ports do not fit.
  static constexpr bool fits() {
    static_assert(sizeof...(kIn) == kInputs || Traits::kBlueprint.signature.find(PortKind::Seed) == kInputs - 1,
                  "kukri: a Seed must be the last of the inputs");
    if constexpr ((is_port_device<Input<kIn>, Traits, false>() && ...) &&
                  (is_port_device<Output<kOut>, Traits, true>() && ...))
      return calls_fit(Matrices{});
    return false;
  }

  KUKRI_DEVICE ChunkWalk(const Ports& ports, const Functor& functor, const ProblemShape& problem, SharedAddress shared)
      : ports_(ports), functor_(functor), problem_(problem), shared_(shared) {
    if (kHasTma && arch::thread_index() != kOutputMapThread) return;
    if constexpr (kHasTma) (prepare<Output<kOut>>(ports_[kInputs + kOut]), ...);
    preload(ports_.values);
    if constexpr (!__is_empty(Functor)) arch::demand(*reinterpret_cast<const u8*>(&functor_));
  }

  KUKRI_DEVICE Sums<Traits> seed(const Work& work, const TeamMember& member, bool leads,
                                 const Sums<Traits>& none) const {
    constexpr FragmentLayout fragment = Traits::kBlueprint.epilogue.fragment;
    const Coord end = fragment.orient(Share{work, columns(work), member, shared_}.end());
    return read_seed<Traits, kInputs - 1>(ports_[kInputs - 1], work, {leads ? end.m : 0, end.n},
                                          32 * member.warp + member.lane, none);
  }

  KUKRI_DEVICE void prefetch(const Work& work, const TeamMember& member,
                             [[maybe_unused]] Backlog<Traits>& backlog) const {
    const Share share{work, columns(work), member, shared_};
    ((kIn == kEarly ? void() : prefetch_port<Input<kIn>>(ports_[kIn], share)), ...);
    if constexpr (kEarly >= 0) {
      backlog.expect();
    } else {
      KUKRI_UNROLL_BY(1)
      for (int i = 0; kStagesInputs && i < kSets; ++i) fetch(share, i);
    }
  }

  KUKRI_DEVICE Backlog<Traits> make_backlog() const { return {ports_, problem_.n, shared_}; }

  KUKRI_DEVICE void apply(const Work& work, const Sums<Traits>& sums, const TeamMember& member,
                          Backlog<Traits>& backlog) const {
    using Result = decltype(result_of(Matrices{}));
    // `fits()` cannot tell; see `Gives`.
    static_assert(!kSame<Result, void>, "kukri: the epilogue's functor must return a value");
    if constexpr (!kSame<Result, void>) walk<Result>({work, columns(work), member, shared_}, sums, backlog);
  }

 private:
  /// Of the matrix, or else as many as end with the tile.
  KUKRI_DEVICE int columns(const Work& work) const {
    constexpr bool kIsOwn = Traits::kBlueprint.signature.a_needs.unknown_extents;
    return kIsOwn ? work.column + work.extent.n : problem_.n;
  }

  /// Only its type is used.
  template <int... kMatrices, class Called = Functor>
  static auto result_of(Indices<kMatrices...> /*matrices*/)
      -> decltype(kAny<Called>(Argument<Select<kMatrices >= 0, Sum, void>>{}...,
                               Argument<typename Input<kIn>::Value>{}...));

  template <int... kMatrices>
  static constexpr bool calls_fit(Indices<kMatrices...> /*matrices*/) {
    constexpr bool kCallable =
        Callable<Functor, Argument<Select<kMatrices >= 0, Sum, void>>..., Argument<typename Input<kIn>::Value>...>;
    static_assert(kCallable,
                  "kukri: the epilogue's functor needs a const operator() that takes the sum, or one for each "
                  "matrix of B, and one value per input");
    if constexpr (kCallable) {
      using Result = decltype(result_of(Matrices{}));
      static_assert(kServes<Result, sizeof...(kOut)>,
                    "kukri: the epilogue's functor must return one value, or Results with one per output");
      return kServes<Result, sizeof...(kOut)>;
    }
    return false;
  }

  // What a port may leave out.

  template <class Port>
  KUKRI_DEVICE static void prepare([[maybe_unused]] const Slot& slot) {
    if constexpr (requires { Port::prepare(slot); }) Port::prepare(slot);
  }

  template <class Port>
  KUKRI_DEVICE static void prefetch_port([[maybe_unused]] const Slot& slot, [[maybe_unused]] const Share& share) {
    if constexpr (requires { Port::prefetch(slot, share); }) Port::prefetch(slot, share);
  }

  template <class Port>
  KUKRI_DEVICE static void drain(Port& port, [[maybe_unused]] const TileChunk& chunk) {
    if constexpr (requires { port.drain(chunk); }) port.drain(chunk);
  }

  /// The ports while they work on one tile.
  template <int kPort, class Port>
  struct Open {
    Port port;
  };
  template <int kIndex>
  using OpenInput = Open<kIndex, Input<kIndex>>;
  template <int kIndex>
  using OpenOutput = Open<kInputs + kIndex, Output<kIndex>>;
  struct OpenPorts : OpenInput<kIn>..., OpenOutput<kOut>... {};

  template <class Result>
  KUKRI_DEVICE void walk(const Share& share, const Sums<Traits>& sums, Backlog<Traits>& backlog) const {
    OpenPorts open{{Input<kIn>(ports_[kIn], share)}..., {Output<kOut>(ports_[kInputs + kOut], share)}...};
    KUKRI_UNROLL
    for (int i = 0; i < kChunks; ++i) {
      if (kSkips && share.is_beyond(i)) {
        // The groups of copies keep their numbers.
        if (i < kBuffered) fetch(share, i + kSets);
        if constexpr (kStoresByTma) arch::tma_store_commit();
        continue;
      }
      const TileChunk chunk = share.chunk(i);
      const auto results = results_of<Result>(sums, share, i, open, backlog);
      if constexpr (kHeld > 0) {
        if (is_held(i)) {
          backlog.hold(share.work, i, share_of<0>(results));
          continue;
        }
      }

      (static_cast<OpenOutput<kOut>&>(open).port.take(chunk, share_of<kOut>(results)), ...);
      if constexpr (kStoresByTma) arch::fence_async_proxy();
      if constexpr (kHasBuffers) arch::sync_warp();
      (drain(static_cast<OpenOutput<kOut>&>(open).port, chunk), ...);
      if constexpr (kStoresByTma) arch::tma_store_commit();
    }
  }

  KUKRI_DEVICE static bool is_held(int index) { return index >= kChunks - kHeld; }

  /// A chunk's buffers are free once the stores that last used them have been read out.
  KUKRI_DEVICE static void await_buffers([[maybe_unused]] int index) {
    if constexpr (kStoresByTma) {
      if (index == 0) arch::tma_store_wait<0>();
      if (index >= kSets && !is_held(index)) arch::tma_store_wait<kSets - 1>();
    }
    if constexpr (kHasBuffers) arch::sync_warp();
  }

  /// Evaluates a chunk, waits for its outputs' buffers and refills those of its inputs.
  template <class Result>
  KUKRI_DEVICE auto results_of(const Sums<Traits>& sums, const Share& share, int index, OpenPorts& open,
                               const Backlog<Traits>& backlog) const {
    const TileChunk chunk = share.chunk(index);
    if constexpr (kHasShortcut) {
      if (((!kIsStaged<kIn> || ports_[kIn].data == nullptr) && ...)) {
        const auto results = evaluate<Result>(sums, chunk, read_unstaged<kIn>(open, chunk)...);
        await_buffers(index);
        return results;
      }
    }
    if (index < kBuffered) {
      arch::copy_async_wait<kSets - 1>();
      arch::sync_warp();
    }
    const auto results = evaluate<Result>(sums, chunk, read<kIn>(open, chunk, index, backlog)...);
    // The GPU has one counter for both kinds of copy, so a wait after the fetch would last until that had arrived.
    await_buffers(index);
    if (index < kBuffered) fetch(share, index + kSets);
    return results;
  }

  template <int kIndex>
  KUKRI_DEVICE static auto read_unstaged(OpenInput<kIndex>& input, [[maybe_unused]] const TileChunk& chunk) {
    if constexpr (kIsStaged<kIndex>) {
      return decltype(input.port.read(chunk)){};
    } else {
      return input.port.read(chunk);
    }
  }

  template <int kIndex>
  KUKRI_DEVICE static auto read(OpenInput<kIndex>& input, const TileChunk& chunk, [[maybe_unused]] int index,
                                [[maybe_unused]] const Backlog<Traits>& backlog) {
    if constexpr (kIndex == kEarly) {
      if (index >= kBuffered) return input.port.values_of(backlog.input(index));
    }
    return input.port.read(chunk);
  }

  KUKRI_DEVICE void fetch(const Share& share, int index) const {
    if (index < kBuffered) (fetch_port<kIn>(share.chunk(index)), ...);
    arch::copy_async_commit();
  }

  template <int kIndex>
  KUKRI_DEVICE void fetch_port(const TileChunk& chunk) const {
    if constexpr (kIsStaged<kIndex>) Input<kIndex>::fetch(ports_[kIndex], chunk);
  }

  /// Calls the functor for each of the lane's outputs. The last chunk of a strip may have fewer than the others.
  template <class Result, class... Values>
  KUKRI_DEVICE auto evaluate(const Sums<Traits>& sums, const TileChunk& chunk, const Values&... inputs) const {
    constexpr FragmentLayout fragment = Traits::kBlueprint.epilogue.fragment;
    constexpr int kStripSums = Traits::kBlueprint.accumulators.strip_values();
    const int first = chunk.first_atom * fragment.atom_values();
    const int start = chunk.strip * kStripSums + first;
    Array<decltype(value_at(kAny<Result>, 0)), kValues> results{};
    if constexpr (kByRows) {
      KUKRI_UNROLL
      for (int row = 0; row < fragment.values.m; ++row) {
        const Result all = call(sums, start, row, chunk, Matrices{}, inputs...);
        KUKRI_UNROLL
        for (int j = 0; j < Row::kCount; ++j) results[fragment.value_index(row, j)] = value_at(all, j);
      }
    } else {
      KUKRI_UNROLL
      for (int i = 0; i < kValues; ++i) {
        if (first + i < fragment.strip_values()) results[i] = call(sums, start + i, Matrices{}, inputs[i]...);
      }
    }
    return results;
  }

  template <int... kMatrices, class... Values>
  KUKRI_DEVICE auto call(const Sums<Traits>& sums, int start, int row, const TileChunk& chunk,
                         Indices<kMatrices...> /*matrices*/, const Values&... inputs) const {
    constexpr int kDistance = Traits::kBlueprint.epilogue.sum_distance;
    return functor_(row_of(&sums[start + kMatrices * kDistance], row, chunk)..., row_of(&inputs[0], row, chunk)...);
  }

  template <class T>
  KUKRI_DEVICE static RowBlock<T, Row> row_of(const T* values, int row, const TileChunk& chunk) {
    constexpr FragmentLayout fragment = kFragment;
    RowBlock<T, Row> block{{}, {chunk.lane, chunk.extent.n}};
    KUKRI_UNROLL
    for (int j = 0; j < Row::kCount; ++j) block.values[j] = values[fragment.value_index(row, j)];
    return block;
  }

  template <int... kMatrices, class... Values>
  KUKRI_DEVICE auto call(const Sums<Traits>& sums, int index, Indices<kMatrices...> /*matrices*/,
                         const Values&... inputs) const {
    constexpr int kDistance = Traits::kBlueprint.epilogue.sum_distance;
    return functor_(sums[index + kMatrices * kDistance]..., inputs...);
  }

  template <int kOutput, class Result>
  KUKRI_DEVICE static auto share_of(const Array<Result, kValues>& results) {
    Array<decltype(pick<kOutput>(results[0])), kValues> picked;
    KUKRI_UNROLL
    for (int i = 0; i < kValues; ++i) picked[i] = pick<kOutput>(results[i]);
    return picked;
  }

  const Ports& ports_;
  const Functor& functor_;
  const ProblemShape& problem_;
  SharedAddress shared_;
};

}  // namespace kukri::detail
