/// @file
/// The device side of an epilogue's inputs. All lanes of a warp call each function.
#pragma once

#include <kukri/core/convert.h>
#include <kukri/epilogue/chunk.h>
#include <kukri/epilogue/ports.h>
#include <kukri/warp/shuffle.h>
#include <kukri/warp/warp_mma.h>

namespace kukri::detail {

template <class Traits, int kPort>
using PortElement = ElementOf<Traits::kBlueprint.signature.ports[kPort].matrix.element>;

template <int kCount, class T>
KUKRI_DEVICE Array<T, kCount> repeated(T value) {
  Array<T, kCount> values;
  KUKRI_UNROLL
  for (T& each : values.values) each = value;
  return values;
}

template <class Traits, int kPort>
class ScalarInput {
  using Element = PortElement<Traits, kPort>;

 public:
  using Value = Widened<Element>;

  KUKRI_DEVICE static void prefetch(const Slot& slot, const WarpShare<Traits>& share) {
    if (slot.data != nullptr) arch::prefetch_near(slot.matrix(share.work.batch));
  }

  KUKRI_DEVICE ScalarInput(const Slot& slot, const WarpShare<Traits>& share)
      : value_(widen(slot.data != nullptr ? arch::load_global<Element>(slot.matrix(share.work.batch))
                                          : reinterpret_bits<Array<Element, 16 / sizeof(Element)>>(slot.value)[0])) {}

  KUKRI_DEVICE auto read(const TileChunk& /*chunk*/) const { return repeated<kChunkValues<Traits>>(value_); }

 private:
  Value value_;
};

/// One value per row or per column. The warp loads all that it needs at once, and so waits for memory only once. Values
/// along the strips are spread over the lanes, which pass them round.
template <class Traits, int kPort>
class VectorInput {
  using Element = PortElement<Traits, kPort>;
  static constexpr FragmentLayout kFragment = Traits::kBlueprint.epilogue.fragment;
  static constexpr bool kAlongStrip =
      (Traits::kBlueprint.signature.ports[kPort].kind == PortKind::PerColumn) != kFragment.transposed;
  static constexpr int kHeld =
      kAlongStrip ? ceil_div(kFragment.strip_columns(), 32) : kFragment.atoms.m * kFragment.values.m;

 public:
  using Value = Widened<Element>;

  KUKRI_DEVICE static void prefetch(const Slot& slot, const WarpShare<Traits>& share) {
    for_each_held(slot, share, [](int /*i*/, const Element* element) { arch::prefetch_near(element); });
  }

  KUKRI_DEVICE VectorInput(const Slot& slot, const WarpShare<Traits>& share) {
    for_each_held(slot, share,
                  [&](int i, const Element* element) { held_[i] = widen(arch::load_global<Element>(element)); });
  }

  KUKRI_DEVICE auto read(const TileChunk& chunk) const {
    constexpr FragmentLayout fragment = kFragment;
    Array<Value, kChunkValues<Traits>> values{};
    KUKRI_UNROLL
    for (int i = 0; i < kChunkValues<Traits>; ++i) {
      const int row = i % fragment.atom_values() / fragment.values.n;
      const int atom = chunk.first_atom + i / fragment.atom_values();
      if (!kAlongStrip) {
        values[i] = held_[chunk.strip * fragment.values.m + row];
      } else if (row > 0) {
        values[i] = values[i - row * fragment.values.n];
      } else if (atom < fragment.atoms.n) {
        const int column = fragment.within_strip(chunk.lane, chunk.first_atom * fragment.atom_values() + i).n;
        values[i] = shuffle_value(held_[atom * fragment.atom_columns() / 32], column & 31);
      }
    }
    return values;
  }

 private:
  /// Past the end of the vector, its last element stands in.
  template <class Visit>
  KUKRI_DEVICE static void for_each_held(const Slot& slot, const WarpShare<Traits>& share, Visit visit) {
    constexpr FragmentLayout fragment = kFragment;
    const auto* const vector = reinterpret_cast<const Element*>(slot.matrix(share.work.batch));
    const int lane = share.member.lane;
    KUKRI_UNROLL
    for (int i = 0; i < kHeld; ++i) {
      const int row = fragment.within_strip(lane, i % fragment.values.m * fragment.values.n).m;
      visit(i, vector + (kAlongStrip ? smaller(share.origin(0).n + 32 * i + lane, share.end().n - 1)
                                     : smaller(share.origin(i / fragment.values.m).m + row, share.end().m - 1)));
    }
  }

  Array<Value, kHeld> held_;
};

/// One value per element, which comes through a staging buffer so that global reads are whole lines.
/// A null matrix reads as zeros.
template <class Traits, int kPort>
class MatrixInput {
  using Source = Window<Traits, kPort>;
  using Element = typename Source::Element;
  static constexpr int kValues = kChunkValues<Traits>;
  static constexpr int kPrefetched = Traits::kBlueprint.config.teams == 1 ? Traits::kBlueprint.epilogue.chunks : 0;
  using Run = Vector<Element, Source::kRun>;
  using Elements = Array<Run, kValues / Source::kRun>;
  using Words = Array<u32, ceil_div<int>(sizeof(Elements), 4)>;

 public:
  using Value = Widened<Element>;

  /// Those before `end` of the chunks that have to wait for a buffer meanwhile come as far as L2. With a second team
  /// their wait is hidden, and these requests would only hold up the tiles.
  KUKRI_DEVICE static void prefetch(const Slot& slot, const WarpShare<Traits>& share, int end = kPrefetched) {
    constexpr int kSets = Traits::kBlueprint.epilogue.sets;
    KUKRI_UNROLL_BY(1)
    for (int i = kSets; i < end && slot.data != nullptr; ++i) Source(slot, share.chunk(i)).prefetch();
  }

  /// Starts filling a chunk's buffer. The epilogue commits the copies and waits for them.
  KUKRI_DEVICE static void fetch(const Slot& slot, const TileChunk& chunk) {
    if (slot.data == nullptr) return;
    Source(slot, chunk)
        .traverse([](const char* global, SharedAddress shared) { arch::copy_async(shared, global); },
                  [](const char* global, SharedAddress shared) {
                    arch::store_shared(shared, arch::load_global<Element>(global));
                  });
  }

  KUKRI_DEVICE MatrixInput(const Slot& slot, const WarpShare<Traits>& /*share*/) : slot_(slot) {}

  /// It loads even if the matrix is null, since a branch at each load would keep them from overlapping.
  KUKRI_DEVICE auto read(const TileChunk& chunk) const {
    if constexpr (Source::kInMatrices) {
      return values_of(load(chunk));
    } else {
      return values_of(elements(chunk));
    }
  }

  /// The lane's share of the buffer, in as few registers as it fits.
  KUKRI_DEVICE auto load(const TileChunk& chunk) const {
    if constexpr (Source::kInMatrices) {
      const Source window(slot_, chunk);
      Array<Array<u32, 4>, kValues / 8> matrices;
      KUKRI_UNROLL
      for (int i = 0; i < kValues; i += 8)
        matrices[i / 8] = arch::load_matrices<!Source::kAlongStrip>(window.matrix_line(i));
      return reinterpret_bits<Words>(matrices);
    } else {
      return reinterpret_bits<Words>(elements(chunk));
    }
  }

  KUKRI_DEVICE Array<Value, kValues> values_of(const Words& words) const {
    if constexpr (Source::kInMatrices) {
      Array<Value, kValues> values;
      KUKRI_UNROLL
      for (int i = 0; i < kValues; ++i) values[i] = half_of(exists() ? words[i / 2] : 0, i % 2);
      return values;
    } else {
      return values_of(reinterpret_bits<Elements>(words));
    }
  }

 private:
  KUKRI_DEVICE bool exists() const { return slot_.data != nullptr; }

  KUKRI_DEVICE static Value half_of(u32 pair, int half) {
    // The toolkit's conversion would take a second instruction.
    if constexpr (kSame<Element, bf16>) return reinterpret_bits<f32>(half == 0 ? pair << 16 : pair & 0xFFFF0000);
    return widen(reinterpret_bits<Array<Element, 2>>(pair)[half]);
  }

  KUKRI_DEVICE Elements elements(const TileChunk& chunk) const {
    constexpr FragmentLayout fragment = Traits::kBlueprint.epilogue.fragment;
    const Source window(slot_, chunk);
    Elements runs;
    KUKRI_UNROLL
    for (int i = 0; i < kValues; i += Source::kRun)
      runs[i / Source::kRun] = arch::load_shared<Run>(window.address(fragment.within_strip(chunk.lane, i)));
    return runs;
  }

  KUKRI_DEVICE Array<Value, kValues> values_of(const Elements& runs) const {
    Array<Value, kValues> values;
    KUKRI_UNROLL
    for (int i = 0; i < kValues; ++i) values[i] = exists() ? widen(runs[i / Source::kRun][i % Source::kRun]) : Value{};
    return values;
  }

 protected:
  const Slot& slot_;
};

template <class Traits, int kPort>
class CoordinateInput {
 public:
  using Value = ElementIndex;

  /// The slot's value is where this piece of the product lies.
  KUKRI_DEVICE CoordinateInput(const Slot& slot, const WarpShare<Traits>& share)
      : origin_(reinterpret_bits<Array<int, 4>>(slot.value)), last_{share.work.row_end - 1, share.columns - 1} {}

  KUKRI_DEVICE auto read(const TileChunk& chunk) const {
    constexpr FragmentLayout fragment = Traits::kBlueprint.epilogue.fragment;
    Array<Value, kChunkValues<Traits>> values;
    KUKRI_UNROLL
    for (int i = 0; i < kChunkValues<Traits>; ++i) {
      const Coord at = fragment.orient(fragment.within_strip(chunk.lane, i));
      values[i] = {origin_[0] + smaller(chunk.origin.m + at.m, last_.m),
                   origin_[1] + smaller(chunk.origin.n + at.n, last_.n), origin_[2] + chunk.batch};
    }
    return values;
  }

 private:
  Array<int, 4> origin_;
  Coord last_;
};

template <class Traits, int kPort>
struct LookupInput {
  using Value = const PortElement<Traits, kPort>*;
  Value table;

  /// Its first lines, which are all of a small one.
  KUKRI_DEVICE static void prefetch(const Slot& slot, const WarpShare<Traits>& share) {
    if (32 * share.member.lane < slot.matrix_bytes)
      arch::prefetch_near(slot.matrix(share.work.batch) + 32 * share.member.lane);
  }

  KUKRI_DEVICE LookupInput(const Slot& slot, const WarpShare<Traits>& share)
      : table(reinterpret_cast<Value>(slot.data + share.work.batch * slot.batch_stride)) {}

  KUKRI_DEVICE auto read(const TileChunk& /*chunk*/) const { return repeated<kChunkValues<Traits>>(table); }
};

/// Reads the start of each of a thread's sums straight from global memory, with `sums` from `end` on.
template <class Traits, int kPort>
KUKRI_DEVICE Sums<Traits> read_seed(const Slot& slot, const Work& work, Coord end, int thread, Sums<Traits> sums) {
  constexpr FragmentLayout fragment = Traits::kBlueprint.accumulators;
  constexpr MatrixType kType = Traits::kBlueprint.signature.ports[kPort].matrix;
  using Element = ElementOf<kType.element>;
  const char* const matrix = slot.matrix(work.batch);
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

}  // namespace kukri::detail
