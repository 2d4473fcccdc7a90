/// @file
/// The device side of an epilogue's reductions. All lanes of a warp call each function.
#pragma once

#include <kukri/epilogue/chunk.h>
#include <kukri/epilogue/row_block.h>
#include <kukri/reduction/finish.h>
#include <kukri/warp/shuffle.h>

namespace kukri::detail {

template <class Monoid, class Row, class Result>
concept TakesRuns =
    requires(const Monoid& monoid, const Array<Result, Row::kCount>& run, typename Monoid::Value& value) {
      monoid.template of_run<Row>(run, ElementIndex{}, value);
    };

/// Reduces each cell of the output within its warp. The slot is the matrix of partial results in the workspace, which
/// has one row for each row of cells, or for each row if those are kept, and likewise for columns.
///
/// A lane folds its own values, and the lanes then join theirs: once for a cell or, if order matters, for each run of
/// neighbours that a lane has.
template <class Traits, int kPort, class Port>
class ReductionPort {
  static constexpr PortType kType = Traits::kBlueprint.signature.ports[kPort];
  static constexpr DataType kOperand = Traits::kBlueprint.signature.a.element;
  using Monoid = typename ReductionTypes<Port, kOperand>::Monoid;
  using Value = typename Monoid::Value;
  static_assert(4 * Partial<Value>::kWords == partial_bytes(kType, kOperand) && kCommutes<Monoid> != kType.ordered,
                "kukri: the monoid in the source and the host's differ");
  static constexpr FragmentLayout kFragment = Traits::kBlueprint.epilogue.fragment;
  static constexpr int kCellAtoms = Traits::kBlueprint.epilogue.cell_atoms;
  static constexpr int kValues = kChunkValues<Traits>;

  // In the accumulators' orientation.
  static constexpr PortKind kKind = first_reduced(kType);
  static constexpr bool kKeepsRows = kKind == (kFragment.transposed ? PortKind::PerColumn : PortKind::PerRow);
  static constexpr bool kKeepsColumns = kKind != PortKind::PerMatrix && !kKeepsRows;
  static constexpr int kRunning = kKeepsRows ? kFragment.values.m : kKeepsColumns ? kFragment.values.n : 1;
  static constexpr int kLanes = (kKeepsRows ? 0 : 32 - kFragment.lanes.n) | (kKeepsColumns ? 0 : kFragment.lanes.n - 1);
  static constexpr int kNeighbours = kKeepsRows ? kFragment.values.n : kFragment.adjacent_rows ? kFragment.values.m : 1;
  using Row = RowShare<kFragment.lanes.n, kFragment.values.n, kValues / kFragment.values.m>;

 public:
  using Pass = ReduceKernelFor<Port, kOperand, RowProblemsOf<Traits>>;

  KUKRI_DEVICE ReductionPort(const Slot& slot, const WarpShare<Traits>& share)
      : slot_(slot), last_{share.work.row_end - 1, share.columns - 1} {}

  template <class Result>
  KUKRI_DEVICE void take(const TileChunk& chunk, const Array<Result, kValues>& results) {
    constexpr FragmentLayout fragment = kFragment;
    // Such a chunk has no cell's end but at its own, where the lanes are together again.
    constexpr bool kInOneCell = kKeepsRows && kCellAtoms == fragment.atoms.n && !kType.ordered;
    if (kInOneCell && !add_runs(chunk, results)) {
      KUKRI_UNROLL
      for (int i = 0; i < kValues; ++i) {
        if (chunk.first_atom + i / fragment.atom_values() < fragment.atoms.n) add(chunk, i, results[i]);
      }
    }
    KUKRI_UNROLL
    for (int i = 0; i < kValues; ++i) {
      const int atom = chunk.first_atom + i / fragment.atom_values();
      if (atom >= fragment.atoms.n) continue;
      if (!kInOneCell) add(chunk, i, results[i]);
      const bool ends_atom = (i + 1) % fragment.atom_values() == 0;
      if (ends_atom && (kKeepsColumns || (atom + 1) % kCellAtoms == 0))
        flush(chunk, (kKeepsColumns ? atom : atom + 1 - kCellAtoms) - chunk.first_atom);
    }
  }

 private:
  KUKRI_DEVICE const CellParams& params() const { return slot_.spare<CellParams>(); }

  /// Gives a monoid that can take them the lane's values of each row at once, if the chunk is whole.
  /// Returns whether it has.
  template <class Result>
  KUKRI_DEVICE bool add_runs([[maybe_unused]] const TileChunk& chunk,
                             [[maybe_unused]] const Array<Result, kValues>& results) {
    constexpr FragmentLayout fragment = kFragment;
    if constexpr (kKeepsRows && TakesRuns<Monoid, Row, Result>) {
      if (chunk.first_atom * fragment.atom_values() + kValues > fragment.strip_values()) return false;
      bool taken = fragment.orient({chunk.extent.m, chunk.extent.n}).n == Row::kLanes * Row::kCount;
      Array<Value, kRunning> runs;
      KUKRI_UNROLL
      for (int row = 0; row < kRunning; ++row) {
        Array<Result, Row::kCount> run;
        KUKRI_UNROLL
        for (int j = 0; j < Row::kCount; ++j) run[j] = results[fragment.value_index(row, j)];
        const Coord first = fragment.orient(fragment.within_strip(chunk.lane, fragment.value_index(row, 0)));
        taken &= monoid().template of_run<Row>(run, index_of(chunk, first), runs[row]);
      }
      if (!taken) return false;
      KUKRI_UNROLL
      for (int row = 0; row < kRunning; ++row)
        running_[row] = chunk.first_atom == 0 ? runs[row] : extend(running_[row], runs[row]);
      return true;
    }
    return false;
  }

  KUKRI_DEVICE Monoid monoid() const {
    return reinterpret_bits<Monoid>(reinterpret_cast<const Array<u8, sizeof(Monoid)>&>(slot_.value));
  }

  /// Folds in the chunk's value number `i`. What is kept apart may lie outside the matrix, since it is dropped later.
  template <class Result>
  KUKRI_DEVICE void add(const TileChunk& chunk, int i, const Result& result) {
    constexpr FragmentLayout fragment = kFragment;
    const Coord extent = fragment.orient({chunk.extent.m, chunk.extent.n});
    const Coord at = fragment.within_strip(chunk.lane, i);
    const bool counts = (kKeepsRows || at.m < extent.m) && (kKeepsColumns || at.n < extent.n);
    const ElementIndex index = index_of(chunk, fragment.orient(at));
    const Value term = term_of(monoid(), result, index);

    const int row = i % fragment.atom_values() / fragment.values.n;
    const int column =
        (chunk.first_atom + i / fragment.atom_values()) % kCellAtoms * fragment.values.n + i % fragment.values.n;
    const int kept = kKeepsRows ? row : i % kRunning;
    const int earlier = kKeepsRows ? column : kKeepsColumns ? row : row + column;
    Value& own = kType.ordered ? run_[kept] : running_[kept];
    if (kType.ordered ? earlier % kNeighbours == 0 : earlier == 0) {
      own = counts ? term : Monoid::none();
    } else {
      const Value both = extend(own, term);
      if (counts) own = both;
    }
    if (!kType.ordered || (earlier + 1) % kNeighbours != 0) return;
    const Value total = join_lanes<Monoid, kLanes>(own, chunk.lane);
    running_[kept] = earlier < kNeighbours ? total : Monoid::join(running_[kept], total);
  }

  /// A lane does not meet the elements of a whole matrix in their order.
  KUKRI_DEVICE static Value extend(const Value& a, const Value& b) {
    if constexpr (kKind != PortKind::PerMatrix && requires { Monoid::extend(a, b); }) {
      return Monoid::extend(a, b);
    } else {
      return Monoid::join(a, b);
    }
  }

  KUKRI_DEVICE ElementIndex index_of(const TileChunk& chunk, Coord within) const {
    const ElementIndex& origin = params().origin;
    const int row = chunk.origin.m + within.m;
    const int column = chunk.origin.n + within.n;
    return {origin.row + smaller(row, last_.m), origin.column + smaller(column, last_.n), origin.batch + chunk.batch};
  }

  /// Writes out what has been gathered since atom number `first`, which counts from the chunk and may be negative.
  KUKRI_DEVICE void flush(const TileChunk& chunk, int first) const {
    constexpr FragmentLayout fragment = kFragment;
    const Coord extent = fragment.orient({chunk.extent.m, chunk.extent.n});
    // With no branch between them, the joins overlap.
    Array<Value, kRunning> totals;
    KUKRI_UNROLL
    for (int i = 0; i < kRunning; ++i)
      totals[i] = join_lanes<Monoid, kType.ordered ? 0 : kLanes>(running_[i], chunk.lane);
    KUKRI_UNROLL
    for (int i = 0; i < kRunning; ++i) {
      Coord at = fragment.within_strip(chunk.lane, kKeepsRows ? i * fragment.values.n : i);
      at.n += first * fragment.atom_columns();
      if ((chunk.lane & kLanes) == 0 && at.m < extent.m && at.n < extent.n)
        write(chunk, fragment.orient(at), totals[i]);
    }
  }

  KUKRI_DEVICE void write(const TileChunk& chunk, Coord within, const Value& total) const {
    // The cells of an elastic kernel are as long as the launch's strips.
    constexpr bool kNarrows = Traits::kBlueprint.elastic() && Traits::kBlueprint.config.partition == Partition::Whole;
    constexpr GridShape kCell = reduction_cell(Traits::kBlueprint.epilogue, kType);
    const GridShape cell{kNarrows && kFragment.transposed && kCell.m > 1 ? params().cell.m : kCell.m,
                         kNarrows && !kFragment.transposed && kCell.n > 1 ? params().cell.n : kCell.n};
    constexpr bool kPerRow = kType.kind == PortKind::PerRow;
    constexpr bool kRagged = Traits::kBlueprint.signature.divided() == Axis::M && !kPerRow;
    const s64 row = static_cast<u32>(chunk.origin.m + within.m) / cell.m + s64{kRagged ? chunk.batch : 0};
    const s64 column = static_cast<u32>(chunk.origin.n + within.n) / cell.n;
    char* const line = slot_.matrix(chunk.batch) + (kPerRow ? column : row) * slot_.line_stride;
    char* const place = line + (kPerRow ? row : column) * (4 * Partial<Value>::kWords);
    Partial<Value>::write(total, [&](u32 offset, auto run) { arch::store_global(place + offset, run); });
  }

  const Slot& slot_;
  Coord last_;
  Array<Value, kRunning> running_;
  Array<Value, kRunning> run_;  ///< If order matters, the lane's latest neighbours.
};

}  // namespace kukri::detail
