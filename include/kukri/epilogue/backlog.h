/// @file
/// The part of an epilogue that is done while a tile is multiplied. All lanes of a warp call each function.
#pragma once

#include <kukri/epilogue/port_parts.h>

namespace kukri::detail {

/// All SMs finish their tiles at about the same time, and L2 takes microseconds to accept them. So the last `kCount`
/// chunks of a warp do not wait for its buffers with the tensor cores idle, but in registers.
///
/// As those fall free, they take the same chunks of the next tile's *early input*. That leaves the input's buffers to
/// the first chunks, and the epilogue has little or nothing to wait for.
template <class Traits, int kCount = Traits::kBlueprint.epilogue.held>
class Backlog {
  static constexpr int kChunks = Traits::kBlueprint.epilogue.chunks;
  static constexpr int kSets = Traits::kBlueprint.epilogue.sets;
  static constexpr int kFirst = kChunks - kCount;
  static constexpr int kInput = Traits::kBlueprint.epilogue.early_input;
  /// With an early input, a turn that loads comes before and after each that stores. Both at once would outlast the
  /// instructions that are in flight.
  static constexpr int kTurns = kInput < 0 ? kCount : 2 * kCount + 1;
  static constexpr bool kStopsShort = kInput < 0 && Traits::kBlueprint.elastic();
  using Port = StoreOf<Traits, Traits::Fused::kInputs>;
  using Converted = typename Port::Converted;

  /// Narrower values would get a register each.
  using Words = Array<u32, sizeof(Converted) / 4>;

 public:
  KUKRI_DEVICE Backlog(const typename Traits::Ports& ports, int columns, SharedAddress shared)
      : ports_(ports), columns_(columns), shared_(shared) {}

  KUKRI_DEVICE bool empty() const { return turn_ == (kStopsShort ? waiting_ : kTurns); }

  /// Takes the results of each of the last `kCount` chunks that the tile has. It must be empty before the first.
  template <class Results>
  KUKRI_DEVICE void hold(const Work& work, int index, const Results& results) {
    held_[index - kFirst] = reinterpret_bits<Words>(Port::converted(results));
    finished_ = work;
    turn_ = 0;
    waiting_ = index - kFirst + 1;
  }

  /// Asks for the early input of the tile that is multiplied next. No turn may lie between `hold()` and this.
  KUKRI_DEVICE void expect() {
    if (ports_[kInput].data != nullptr) turn_ = 0;
  }

  /// Of the early input, once the backlog is empty.
  KUKRI_DEVICE const Words& input(int index) const { return held_[index - kFirst]; }

  /// Stores a chunk, or loads one unless `coming` has no steps. Returns false if nothing was left.
  KUKRI_DEVICE bool take_turn([[maybe_unused]] const Work& coming, const TeamMember& member) {
    if (empty()) return false;
    const int turn = turn_++;
    if constexpr (kInput < 0) {
      store(turn, member);
    } else {
      if (turn % 2 != 0) {
        store(turn / 2, member);
      } else if (coming.k_steps > 0 && ports_[kInput].data != nullptr) {
        // Otherwise the lane's addresses would be worked out before the first step, and spill.
        TeamMember own = member;
        arch::keep_in_register(own.lane);
        load(turn / 2, {coming, columns_, own, shared_});
      }
      if (empty()) waiting_ = 0;
    }
    return true;
  }

 private:
  /// Registers cannot be indexed at run time, so each chunk has its own copy of `use(words)`.
  template <class Use>
  KUKRI_DEVICE void with_held(int number, Use use) {
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if (i == number) use(held_[i]);
    }
  }

  KUKRI_DEVICE void store(int number, const TeamMember& member) {
    if (kInput < 0 || number < waiting_) {
      const WarpShare<Traits> share{finished_, columns_, member, shared_};
      const TileChunk chunk = share.chunk(kFirst + number);
      const Port port(ports_[Traits::Fused::kInputs], share);
      arch::tma_store_wait<kSets - 1>();
      arch::sync_warp();
      with_held(number, [&](const Words& words) { port.put(chunk, reinterpret_bits<Converted>(words)); });
      arch::fence_async_proxy();
      arch::sync_warp();
      port.drain(chunk);
      arch::tma_store_commit();
    }
  }

  /// Takes the chunk that has arrived and fetches the next. After the last, that is the tile's first.
  KUKRI_DEVICE void load(int number, const WarpShare<Traits>& share) {
    using Input = MatrixInput<Traits, kInput>;
    const Slot& slot = ports_[kInput];
    if (number > 0) {
      arch::copy_async_wait<0>();
      arch::sync_warp();
      const TileChunk chunk = share.chunk(kFirst + number - 1);
      with_held(number - 1, [&](Words& words) { words = Input(slot, share).load(chunk); });
      arch::sync_warp();
    }
    const int first = empty() ? 0 : kFirst + number;
    KUKRI_UNROLL_BY(1)
    for (int i = first; i < first + (empty() ? kSets : 1); ++i) {
      if (!share.is_beyond(i)) Input::fetch(slot, share.chunk(i));
      arch::copy_async_commit();
    }
    // All at once, the requests of every SM would hold up the operands.
    if (number + 1 == kCount) Input::prefetch(slot, share, kFirst);
  }

  const typename Traits::Ports& ports_;
  int columns_;
  SharedAddress shared_;
  Array<Words, kCount> held_;
  Work finished_;
  int turn_ = kTurns;
  int waiting_ = kStopsShort ? kTurns : 0;  ///< The chunks that `hold()` was given.
};

/// The backlog of an epilogue that does everything at once.
template <class Traits>
class Backlog<Traits, 0> {
 public:
  KUKRI_DEVICE Backlog(const typename Traits::Ports& /*ports*/, int /*columns*/, SharedAddress /*shared*/) {}
  KUKRI_DEVICE static bool empty() { return true; }
  KUKRI_DEVICE static bool take_turn(const Work& /*coming*/, const TeamMember& /*member*/) { return false; }
};

}  // namespace kukri::detail
