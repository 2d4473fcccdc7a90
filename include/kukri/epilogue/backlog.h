/// @file
/// Outputs that are stored while the next tile is multiplied. All lanes of a warp call each function.
#pragma once

#include <kukri/epilogue/port_parts.h>

namespace kukri::detail {

/// All SMs finish their tiles at about the same time, and L2 takes microseconds to accept them. So the last `kCount`
/// chunks of a warp do not wait for its buffers with the tensor cores idle, but in registers.
template <class Traits, int kCount = Traits::kBlueprint.epilogue.held>
class Backlog {
  static constexpr int kChunks = Traits::kBlueprint.epilogue.chunks;
  static constexpr int kSets = Traits::kBlueprint.epilogue.sets;
  static constexpr bool kElastic = Traits::kBlueprint.elastic();
  static constexpr int kFirst = kChunks - kCount;
  using Port = StoreOf<Traits, Traits::Fused::kInputs>;
  using Converted = typename Port::Converted;

  /// Narrower values would get a register each.
  using Words = Array<u32, sizeof(Converted) / 4>;

 public:
  KUKRI_DEVICE Backlog(const Slot& slot, int columns, SharedAddress shared)
      : slot_(slot), columns_(columns), shared_(shared) {}

  KUKRI_DEVICE bool empty() const { return next_ == (kElastic ? end_ : kChunks); }

  /// Takes the results of each of the last `kCount` chunks that the tile has. It must be empty before the first.
  template <class Results>
  KUKRI_DEVICE void hold(const Work& work, int index, const Results& results) {
    held_[index - kFirst] = reinterpret_bits<Words>(Port::converted(results));
    work_ = work;
    next_ = kFirst;
    end_ = index + 1;
  }

  /// Stores the oldest chunk. Returns false if there was none.
  KUKRI_DEVICE bool store_one(const TeamMember& member) {
    if (empty()) return false;
    const WarpShare<Traits> share{work_, columns_, member, shared_};
    const TileChunk chunk = share.chunk(next_++);
    const Port port(slot_, share);
    arch::tma_store_wait<kSets - 1>();
    arch::sync_warp();
    port.put(chunk, reinterpret_bits<Converted>(held_[0]));
    arch::fence_async_proxy();
    arch::sync_warp();
    port.drain(chunk);
    arch::tma_store_commit();
    // Registers cannot be indexed at run time.
    KUKRI_UNROLL
    for (int i = 1; i < kCount; ++i) held_[i - 1] = held_[i];
    return true;
  }

 private:
  const Slot& slot_;
  int columns_;
  SharedAddress shared_;
  Array<Words, kCount> held_;
  Work work_;
  int next_ = kChunks;
  int end_ = kChunks;
};

/// The backlog of an epilogue that stores everything at once.
template <class Traits>
class Backlog<Traits, 0> {
 public:
  KUKRI_DEVICE Backlog(const Slot& /*slot*/, int /*columns*/, SharedAddress /*shared*/) {}
  KUKRI_DEVICE static bool empty() { return true; }
  KUKRI_DEVICE static bool store_one(const TeamMember& /*member*/) { return false; }
};

}  // namespace kukri::detail
