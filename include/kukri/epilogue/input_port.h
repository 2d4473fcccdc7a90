/// @file
/// The device side of an epilogue's inputs. All lanes of a warp call each function.
///
/// `fetch(slot, chunk)` starts moving a chunk's data nearer. `read(slot, chunk)` returns a value for each of the
/// lane's accumulators.
#pragma once

#include <kukri/core/convert.h>
#include <kukri/epilogue/chunk.h>
#include <kukri/warp/warp_mma.h>

namespace kukri::detail {

/// One value per row or per column, read straight from global memory.
template <class Traits, int kPort>
struct VectorInput {
  using Element = ElementOf<Traits::kBlueprint.signature.ports[kPort].matrix.element>;
  static constexpr bool kStaged = false;
  static constexpr bool kPerRow = Traits::kBlueprint.signature.ports[kPort].kind == PortKind::PerRow;

  KUKRI_DEVICE static void fetch(const Slot& slot, const Chunk& chunk) {
    if (chunk.lane < count(chunk)) arch::prefetch_global(first(slot, chunk) + chunk.lane);
  }

  KUKRI_DEVICE static auto read(const Slot& slot, const Chunk& chunk) {
    constexpr FragmentLayout fragment = Traits::kBlueprint.accumulators;
    Array<Widened<Element>, kChunkValues<Traits>> values;
    KUKRI_UNROLL
    for (int i = 0; i < kChunkValues<Traits>; ++i) {
      const Coord at = fragment.orient(fragment.within_strip(chunk.lane, i));
      const int index = kPerRow ? at.m : at.n;
      values[i] = widen(index < count(chunk) ? arch::load_global<Element>(first(slot, chunk) + index) : Element{});
    }
    return values;
  }

 private:
  KUKRI_DEVICE static int count(const Chunk& chunk) { return kPerRow ? chunk.extent.m : chunk.extent.n; }

  KUKRI_DEVICE static const Element* first(const Slot& slot, const Chunk& chunk) {
    return reinterpret_cast<const Element*>(slot.matrix(chunk.batch)) + (kPerRow ? chunk.origin.m : chunk.origin.n);
  }
};

/// One value per element, which comes through a staging buffer so that global reads are whole lines.
/// A null matrix reads as zeros.
template <class Traits, int kPort>
struct MatrixInput {
  using Element = typename Window<Traits, kPort>::Element;
  static constexpr bool kStaged = true;

  KUKRI_DEVICE static void fetch(const Slot& slot, const Chunk& chunk) {
    if (slot.data == nullptr) return;
    Window<Traits, kPort>(slot, chunk)
        .traverse([](const char* global, SharedAddress shared) { arch::copy_async(shared, global); },
                  [](const char* global, SharedAddress shared) {
                    arch::store_shared(shared, arch::load_global<Element>(global));
                  });
  }

  KUKRI_DEVICE static auto read(const Slot& slot, const Chunk& chunk) {
    constexpr FragmentLayout fragment = Traits::kBlueprint.accumulators;
    constexpr int kRun = Window<Traits, kPort>::kRun;
    using Run = Vector<Element, kRun>;
    const Window<Traits, kPort> window(slot, chunk);
    Array<Widened<Element>, kChunkValues<Traits>> values;
    KUKRI_UNROLL
    for (int i = 0; i < kChunkValues<Traits>; i += kRun) {
      // One branch around the loop would keep all the widened values in registers at once.
      const SharedAddress address = window.address(fragment.within_strip(chunk.lane, i));
      const Run run = slot.data != nullptr ? arch::load_shared<Run>(address) : Run{};
      KUKRI_UNROLL
      for (int j = 0; j < kRun; ++j) values[i + j] = widen(run[j]);
    }
    return values;
  }
};

/// Reads the start of each of a thread's sums straight from global memory, with zeros from `end` on.
template <class Traits, int kPort>
KUKRI_DEVICE Sums<Traits> read_seed(const Slot& slot, const Work& work, Coord end, int thread) {
  constexpr FragmentLayout fragment = Traits::kBlueprint.accumulators;
  constexpr MatrixType kType = Traits::kBlueprint.signature.ports[kPort].matrix;
  using Element = ElementOf<kType.element>;
  const char* const matrix = slot.matrix(work.batch);
  Sums<Traits> sums{};
  KUKRI_UNROLL
  for (int i = 0; i < fragment.size(); ++i) {
    const Coord within = fragment.coord(thread, i);
    const Coord at{work.row + within.m, work.column + within.n};
    if (at.m >= end.m || at.n >= end.n) continue;
    const char* const line = matrix + (kType.layout == RowMajor ? at.m : at.n) * slot.line_stride;
    sums[i] = convert<ElementOf<Traits::kBlueprint.arithmetic.sum>>(
        arch::load_global<Element>(line + (kType.layout == RowMajor ? at.n : at.m) * sizeof(Element)));
  }
  return sums;
}

template <class Traits, int kPort>
using InputPort = Select<Traits::kBlueprint.signature.ports[kPort].kind == PortKind::PerElement,
                         MatrixInput<Traits, kPort>, VectorInput<Traits, kPort>>;

}  // namespace kukri::detail
