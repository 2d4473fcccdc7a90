/// @file
/// The device side of an epilogue's `Reduction`. All lanes of a warp call each function.
#pragma once

#include <kukri/epilogue/chunk.h>
#include <kukri/kernel/reduce.h>

namespace kukri::detail {

/// Reduces each cell of the output within its warp. The slot is the matrix of partial results in the workspace, which
/// has one row for each row of cells, or for each row if those are kept, and likewise for columns.
template <class Traits, int kPort>
class ReductionPort {
  static constexpr PortType kType = Traits::kBlueprint.signature.ports[kPort];
  static constexpr Reduce kReduce = kType.reduce;
  using Value = ElementOf<reduction_type(Traits::kBlueprint.signature, kPort)>;
  static constexpr FragmentLayout kFragment = Traits::kBlueprint.epilogue.fragment;
  static constexpr int kCellAtoms = Traits::kBlueprint.epilogue.cell_atoms;
  static constexpr int kValues = kChunkValues<Traits>;

  // In the accumulators' orientation.
  static constexpr bool kKeepsRows = kType.kind == (kFragment.transposed ? PortKind::PerColumn : PortKind::PerRow);
  static constexpr bool kKeepsColumns = kType.kind != PortKind::PerMatrix && !kKeepsRows;
  static constexpr int kRunning = kKeepsRows ? kFragment.values.m : kKeepsColumns ? kFragment.values.n : 1;

 public:
  using Pass = ReduceKernel<Value, ElementOf<kType.matrix.element>,
                            Select<Traits::kBlueprint.signature.divided() == Axis::M, ProblemSetFor<Traits>, void>>;

  KUKRI_DEVICE ReductionPort(const Slot& slot, const WarpShare<Traits>& /*share*/) : slot_(slot) { restart(); }

  template <class Result>
  KUKRI_DEVICE void take(const TileChunk& chunk, const Array<Result, kValues>& results) {
    constexpr FragmentLayout fragment = kFragment;
    const Coord extent = fragment.orient({chunk.extent.m, chunk.extent.n});
    KUKRI_UNROLL
    for (int i = 0; i < kValues; ++i) {
      const int atom = chunk.first_atom + i / fragment.atom_values();
      if (atom >= fragment.atoms.n) continue;
      const Coord at = fragment.within_strip(chunk.lane, i);
      Value& running = running_[kKeepsRows ? i % fragment.atom_values() / fragment.values.n : i % kRunning];
      if (at.m < extent.m && at.n < extent.n) running = fold(kReduce, running, term(results[i]));
      const bool ends_atom = (i + 1) % fragment.atom_values() == 0;
      if (ends_atom && (kKeepsColumns || (atom + 1) % kCellAtoms == 0))
        flush(chunk, (kKeepsColumns ? atom : atom + 1 - kCellAtoms) - chunk.first_atom);
    }
  }

 private:
  template <class Result>
  KUKRI_DEVICE static Value term(Result result) {
    const auto value = convert<Value>(result);
    if constexpr (kReduce != Reduce::AbsMax) {
      return value;
    } else if constexpr (Integer<Value>) {
      return clamp_to_s32(larger<s64>(value, -s64{value}));
    } else {
      return fabs(value);
    }
  }

  KUKRI_DEVICE void restart() {
    KUKRI_UNROLL
    for (Value& running : running_.values) running = reduction_of_none<Value>(kReduce);
  }

  /// Writes out what has been gathered since atom number `first`, which counts from the chunk and may be negative.
  KUKRI_DEVICE void flush(const TileChunk& chunk, int first) {
    constexpr FragmentLayout fragment = kFragment;
    constexpr int kLanes = (kKeepsRows ? 0 : 32 - fragment.lanes.n) | (kKeepsColumns ? 0 : fragment.lanes.n - 1);
    const Coord extent = fragment.orient({chunk.extent.m, chunk.extent.n});
    KUKRI_UNROLL
    for (int i = 0; i < kRunning; ++i) {
      Value total = running_[i];
      KUKRI_UNROLL
      for (int bit = 1; bit < 32; bit *= 2) {
        if ((kLanes & bit) != 0) total = fold(kReduce, total, shuffle_value(total, chunk.lane ^ bit));
      }
      Coord at = fragment.within_strip(chunk.lane, kKeepsRows ? i * fragment.values.n : i);
      at.n += first * fragment.atom_columns();
      if ((chunk.lane & kLanes) == 0 && at.m < extent.m && at.n < extent.n) write(chunk, fragment.orient(at), total);
    }
    restart();
  }

  KUKRI_DEVICE void write(const TileChunk& chunk, Coord within, Value total) const {
    // The cells of an elastic kernel are as long as the launch's strips.
    constexpr bool kNarrows = Traits::kBlueprint.elastic() && Traits::kBlueprint.config.partition == Partition::Whole;
    constexpr GridShape kCell = reduction_cell(Traits::kBlueprint.epilogue, kType.kind);
    const GridShape cell = kNarrows ? reinterpret_bits<GridShape>(slot_.value[0]) : kCell;
    constexpr bool kPerRow = kType.kind == PortKind::PerRow;
    constexpr bool kRagged = Traits::kBlueprint.signature.divided() == Axis::M && !kPerRow;
    const s64 row = (chunk.origin.m + within.m) / cell.m + s64{kRagged ? chunk.batch : 0};
    const s64 column = (chunk.origin.n + within.n) / cell.n;
    char* const line = slot_.matrix(chunk.batch) + (kPerRow ? column : row) * slot_.line_stride;
    arch::store_global(line + (kPerRow ? row : column) * sizeof(Value), total);
  }

  const Slot& slot_;
  Array<Value, kRunning> running_;
};

}  // namespace kukri::detail
