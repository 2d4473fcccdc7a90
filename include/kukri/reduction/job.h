/// @file
/// What the two kernels of a reduction are told: the GEMM's, which leaves partial results, and the one that ends it.
#pragma once

#include <kukri/reduction/lanes.h>
#include <kukri/reduction/reduction.h>
#include <kukri/schedule/problem_set.h>

namespace kukri::detail {

/// To keep their order, the elements of a matrix are first reduced by rows.
KUKRI_HOST_DEVICE constexpr PortKind first_reduced(const PortType& port) {
  return port.kind == PortKind::PerMatrix && port.ordered ? PortKind::PerRow : port.kind;
}

/// The rows and columns of the output that make one partial result.
KUKRI_HOST_DEVICE constexpr GridShape reduction_cell(const EpilogueLayout& epilogue, const PortType& port) {
  const FragmentLayout& fragment = epilogue.fragment;
  const Coord cell = fragment.orient({fragment.atom_rows(), epilogue.cell_atoms * fragment.atom_columns()});
  return {first_reduced(port) == PortKind::PerRow ? 1 : cell.m, port.kind == PortKind::PerColumn ? 1 : cell.n};
}

/// It takes the place of the slot's tensor map.
struct CellParams {
  GridShape cell;
  ElementIndex origin;  ///< Of the piece, in the whole product.
};

/// A GEMM kernel leaves *terms*, each a vector of `length` partial results. They are numbered by matrix, and then along
/// whatever is reduced.
struct ReduceJob {
  static constexpr int kThreads = 512;
  static constexpr int kSharedBytes = kThreads * kMostMonoidBytes;

  const char* partials = nullptr;
  char* target = nullptr;
  s64 target_stride = 0;  ///< In bytes, from one result vector to the next.
  int length = 0;
  int vectors = 0;
  s64 terms = 0;    ///< For each result vector or, if problems divide the terms, for each row of cells.
  int helpers = 1;  ///< The threads that share one result.

  // If problems divide M. The first row of cells of each is the one that its first row falls in, plus its number.
  Schedule problems{};  ///< With one unit for each.
  int cell_rows = 0;    ///< 0 if the rows are kept.

  KUKRI_HOST_DEVICE s64 blocks() const { return vectors * ceil_div<s64>(length, kThreads / helpers); }
};

/// A monoid's value as it is moved: in the widest vectors that make it up.
template <class Value>
struct Partial {
  static constexpr int kWords = ceil_div<int>(sizeof(Value), 4);
  static constexpr int kRun = smaller(4, lowest_bit(kWords));
  using Run = Vector<u32, kRun>;

  /// `load(offset)` gives a `Run`.
  template <class Load>
  KUKRI_HOST_DEVICE static Value read(Load load) {
    Array<Run, kWords / kRun> runs;
    KUKRI_UNROLL
    for (int i = 0; i < kWords / kRun; ++i) runs[i] = load(i * sizeof(Run));
    return reinterpret_bits<Padded<Value>>(runs).value;
  }

  /// Calls `store(offset, run)`.
  template <class Store>
  KUKRI_HOST_DEVICE static void write(const Value& value, Store store) {
    const auto runs = reinterpret_bits<Array<Run, kWords / kRun>>(Padded<Value>{value});
    KUKRI_UNROLL
    for (int i = 0; i < kWords / kRun; ++i) store(i * sizeof(Run), runs[i]);
  }
};

}  // namespace kukri::detail
