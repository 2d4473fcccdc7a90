/// @file
/// The device side of an epilogue's `Store`. All lanes of a warp call each function.
#pragma once

#include <kukri/arch/thread.h>
#include <kukri/arch/tma.h>
#include <kukri/core/convert.h>
#include <kukri/epilogue/chunk.h>

namespace kukri::detail {

/// Results go to a staging buffer in the output's layout, and from there to global memory in whole lines.
template <class Traits, int kPort>
struct StorePort {
  using Target = Window<Traits, kPort>;
  using Element = typename Target::Element;
  static constexpr int kValues = kChunkValues<Traits>;
  static constexpr bool kHopper = Traits::kBlueprint.specialized();

  /// ptxas would pair single conversions itself, and in doing so move them before the wait for `wgmma`.
  static constexpr int kAtOnce = Target::kRun == 1 && kValues % 2 == 0 && sizeof(Element) <= 2 ? 2 : Target::kRun;

  /// A lane's share of a chunk, in the output's type.
  using Converted = Array<Vector<Element, kAtOnce>, kValues / kAtOnce>;

  /// Spares the first store the wait for its tensor map. One thread of the block calls it.
  KUKRI_DEVICE static void prepare(const Slot& slot) {
    if (slot.mapped) arch::prefetch_tensor_map(slot.map);
  }

  KUKRI_DEVICE StorePort(const Slot& slot, const WarpShare<Traits>& /*share*/) : slot_(slot) {}

  template <class Result>
  KUKRI_DEVICE static Converted converted(const Array<Result, kValues>& results) {
    Converted values;
    KUKRI_UNROLL
    for (int i = 0; i < kValues; i += kAtOnce) values[i / kAtOnce] = convert_run<Element, kAtOnce>(&results[i]);
    return values;
  }

  template <class Result>
  KUKRI_DEVICE void take(const TileChunk& chunk, const Array<Result, kValues>& results) const {
    put(chunk, converted(results));
  }

  /// Puts the lane's values in the buffer.
  KUKRI_DEVICE void put(const TileChunk& chunk, const Converted& values) const {
    constexpr FragmentLayout fragment = Traits::kBlueprint.epilogue.fragment;
    const Target window(slot_, chunk);
    if constexpr (kHopper && Target::kInMatrices) {
      KUKRI_UNROLL
      for (int i = 0; i < kValues; i += 8) {
        Array<u32, 4> pairs;
        KUKRI_UNROLL
        for (int j = 0; j < 4; ++j) pairs[j] = reinterpret_bits<u32>(values[i / 2 + j]);
        arch::store_matrices<!Target::kAlongStrip>(window.matrix_line(i), pairs);
      }
    } else {
      KUKRI_UNROLL
      for (int i = 0; i < kValues; i += Target::kRun) {
        const SharedAddress address = window.address(fragment.within_strip(chunk.lane, i));
        if constexpr (kAtOnce == Target::kRun) {
          arch::store_shared(address, values[i / kAtOnce]);
        } else {
          arch::store_shared(address, values[i / kAtOnce][i % kAtOnce]);
        }
      }
    }
  }

  /// Writes the buffer out. TMA takes whole chunks only, since it does not clip lines exactly.
  KUKRI_DEVICE void drain(const TileChunk& chunk) const {
    const Target window(slot_, chunk);
    if constexpr (kHopper) {
      constexpr TileLayout layout = Target::kLayout;
      if (slot_.mapped && window.whole()) {
        if (!arch::elect_one()) return;
        KUKRI_UNROLL
        for (int along = 0; along < layout.length; along += layout.panel_length()) {
          arch::tma_store(slot_.map, (window.position() + along) * layout.map_words(), window.line(),
                          slot_.map_batch(chunk.batch), window.buffer() + layout.plain_offset(0, along), slot_.streams);
        }
        return;
      }
    }
    window.traverse(Move<Vector<u32, 4>>{}, Move<Element>{});
  }

 private:
  template <class T>
  struct Move {
    KUKRI_DEVICE void operator()(char* global, SharedAddress shared) const {
      arch::store_global(global, arch::load_shared<T>(shared));
    }
  };

 protected:
  const Slot& slot_;
};

}  // namespace kukri::detail
