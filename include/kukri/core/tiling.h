/// @file
/// How a Config cuts a tile among warps and lays out its operands and its outputs.
#pragma once

#include <kukri/core/arithmetic.h>
#include <kukri/core/fragment_layout.h>
#include <kukri/core/signature.h>
#include <kukri/core/tile_layout.h>

namespace kukri {

/// The shared buffer through which one warp moves a chunk of one epilogue port.
struct StagingBuffer {
  TileLayout layout{};
  bool along_strip = true;  ///< Whether lines run along the accumulators' strips, not across them.
  int offset = 0;           ///< From the start of the warp's set of buffers.
};

/// The epilogue walks each strip of accumulators in *chunks* of a few atoms.
struct EpilogueLayout {
  FragmentLayout fragment{};  ///< Of the outputs: the accumulators', or that of their gate half.
  int up_distance = 0;        ///< If B is gated, from a thread's sum of the gate to its sum of the other matrix.
  int cell_atoms = 0;         ///< Reductions leave a partial result for each *cell* of this many atoms.
  int chunk_atoms = 0;
  int chunks = 0;     ///< Per warp and tile.
  int set_bytes = 0;  ///< One buffer for each port that has one.
  int sets = 0;       ///< Per warp: the number of chunks in flight.
  int held = 0;       ///< The last chunks, whose results wait in registers until the next tile is under way.
  StagingBuffer buffers[kMaxPorts]{};
};

namespace detail {

/// The lanes of a warp, in the instruction's orientation.
inline constexpr GridShape kLaneGrid{8, 4};

template <class Shape>
constexpr GridShape oriented(const Shape& shape, Toggle swap) {
  return swap == Toggle::On ? GridShape{shape.n, shape.m} : GridShape{shape.m, shape.n};
}

/// The operand that supplies the instruction's rows, and the one that supplies its columns.
constexpr Operand first_operand(Toggle swap) { return swap == Toggle::On ? Operand::B : Operand::A; }
constexpr Operand second_operand(Toggle swap) { return swap == Toggle::On ? Operand::A : Operand::B; }

/// Whether the lines of the caller's operand run along K.
constexpr bool stored_k_major(Operand operand, const Signature& signature) {
  return operand == Operand::A ? signature.a.layout == RowMajor : signature.b.layout == ColumnMajor;
}

constexpr bool includes(Transpose transpose, Operand operand) {
  return transpose == Transpose::Both || transpose == (operand == Operand::A ? Transpose::A : Transpose::B);
}

/// Whether the lines that the kernel reads run along K.
constexpr bool read_k_major(Operand operand, const Config& config, const Signature& signature) {
  return stored_k_major(operand, signature) != includes(config.transpose, operand);
}

constexpr FragmentLayout accumulator_layout(const Config& config, const Signature& signature) {
  const GridShape tile = oriented(config.tile, config.swap);
  const GridShape warps = oriented(config.warps, config.swap);
  const GridShape each{tile.m / (kLaneGrid.m * warps.m), tile.n / (kLaneGrid.n * warps.n)};
  FragmentLayout layout{.lanes = kLaneGrid, .values = {2, 2}, .warps = warps, .transposed = config.swap == Toggle::On};
  if (config.instruction == Instruction::Fma) {
    // A lane takes neighbours from a line that runs across K, in one load. Lines that run along K go to the lanes in
    // turn, which the swizzle then spreads over the banks.
    const int vector = smaller(4, 16 / size_of(signature.a.element));
    layout.adjacent_rows = !read_k_major(first_operand(config.swap), config, signature);
    layout.values = {smaller(vector, lowest_bit(each.m)), read_k_major(second_operand(config.swap), config, signature)
                                                              ? 1
                                                              : smaller(vector, lowest_bit(each.n))};
  }
  layout.atoms = {each.m / layout.values.m, each.n / layout.values.n};
  return layout;
}

/// If B is gated, a thread holds both sums of an output: in the two halves of each strip or, if B supplies the
/// instruction's rows, in the two halves of its strips.
constexpr FragmentLayout output_layout(FragmentLayout accumulators, const Signature& signature) {
  (accumulators.transposed ? accumulators.atoms.m : accumulators.atoms.n) /= signature.parts();
  return accumulators;
}

/// A tile of packed weights is lines of whole records.
constexpr OperandTile weight_tile(const Config& config, const Signature& signature) {
  const WeightRecord record(signature.b_form.weights);
  const int lines = config.tile.n / WeightRecord::kColumns;
  return {
      .layout = {WeightRecord::kWordBytes, lines, config.tile.k / record.depth * record.words(), record.bytes(), false},
      .sharers = config.cluster.m,
      .run = signature.gated() ? lines / 2 : 0};
}

constexpr OperandTile operand_tile(Operand operand, const Config& config, const Signature& signature) {
  if (operand == Operand::B && signature.quantized()) return weight_tile(config, signature);
  const int extent = operand == Operand::A ? config.tile.m : config.tile.n;
  const int depth = config.tile.k;
  const int bytes = size_of(signature.a.element);
  OperandTile tile{.layout = TileLayout::make(bytes, extent, depth, depth),
                   .k_major = read_k_major(operand, config, signature),
                   .sharers = operand == Operand::A ? config.cluster.n : config.cluster.m};
  if (operand == Operand::B && signature.gated())
    tile.run = extent / (config.swap == Toggle::On ? 2 : 2 * config.warps.n);
  if (tile.k_major) return tile;
  if (config.instruction == Instruction::Fma) {
    tile.layout = {bytes, depth, extent, (tile.run > 0 ? tile.run : extent) * bytes, false};
  } else {
    // A warp's or warpgroup's part of the tile must not straddle panels unevenly.
    const FragmentLayout fragment = accumulator_layout(config, signature);
    const int warps = lowest_bit(fragment.warps.m);
    const int rows = config.instruction == Instruction::Wgmma
                         ? 64
                         : 16 * (warps == fragment.warps.m ? warps * fragment.atoms.m : warps);
    const int granule = operand == first_operand(config.swap) ? rows : fragment.strip_columns();
    tile.layout = TileLayout::make(bytes, depth, extent, granule | tile.run);
  }
  return tile;
}

/// The kernel that adds up the slices of a K partition takes the outputs in *patches* of this many atoms.
constexpr int patch_atoms(const FragmentLayout& outputs, const Signature& signature) {
  constexpr int kLaneBytes = 32;
  const int atom_bytes = outputs.atom_values() * size_of(sum_type(signature.a.element));
  return smaller(lowest_bit(outputs.atoms.n), larger(1, kLaneBytes / atom_bytes));
}

/// Lays out one set of buffers. Chunks are as wide as makes a 128-byte line of the widest element type, unless the
/// ports are many.
constexpr EpilogueLayout epilogue_layout(const FragmentLayout& accumulators, const Config& config,
                                         const Signature& signature) {
  constexpr int kMostLineBytes = 384;
  int widest = 2;
  int total = 0;
  for (int i = 0; i < signature.port_count; ++i) {
    const int bytes = signature.ports[i].is_staged() ? size_of(signature.ports[i].matrix.element) : 0;
    widest = larger(widest, bytes);
    total += bytes;
  }
  const FragmentLayout fragment = output_layout(accumulators, signature);
  EpilogueLayout epilogue{
      .fragment = fragment,
      .up_distance = fragment.transposed ? fragment.size() : fragment.strip_values(),
      .cell_atoms = config.partition == Partition::Whole ? fragment.atoms.n : patch_atoms(fragment, signature)};
  const int most_columns = smaller(128 / widest, kMostLineBytes / larger(1, total));
  epilogue.chunk_atoms = floor_power_of_two(smaller(fragment.atoms.n, most_columns / fragment.atom_columns()));
  epilogue.chunks = fragment.atoms.m * ceil_div(fragment.atoms.n, epilogue.chunk_atoms);
  const int rows = fragment.atom_rows();
  const int columns = epilogue.chunk_atoms * fragment.atom_columns();
  int alignment = 128;
  for (int i = 0; i < signature.port_count; ++i) {
    if (!signature.ports[i].is_staged()) continue;
    const MatrixType& type = signature.ports[i].matrix;
    StagingBuffer& buffer = epilogue.buffers[i];
    buffer.along_strip = (type.layout == RowMajor) != fragment.transposed;
    buffer.layout = buffer.along_strip ? TileLayout::make(size_of(type.element), rows, columns, columns)
                                       : TileLayout::make(size_of(type.element), columns, rows, rows);
    alignment = larger(alignment, 8 * buffer.layout.panel_bytes);
    buffer.offset = round_up(epilogue.set_bytes, alignment);
    epilogue.set_bytes = round_up(buffer.offset + buffer.layout.bytes(), alignment);
  }
  return epilogue;
}

/// The rows and columns of the output that make one partial result of a reduction.
KUKRI_HOST_DEVICE constexpr GridShape reduction_cell(const EpilogueLayout& epilogue, PortKind kind) {
  const FragmentLayout& fragment = epilogue.fragment;
  const Coord cell = fragment.orient({fragment.atom_rows(), epilogue.cell_atoms * fragment.atom_columns()});
  return {kind == PortKind::PerRow ? 1 : cell.m, kind == PortKind::PerColumn ? 1 : cell.n};
}

/// How many of a warp's neighbouring rows of A, or columns of B, are sure to share a block scale.
constexpr int scale_run(Operand operand, const FragmentLayout& outputs, const Signature& signature) {
  if (signature.scale_block(operand) == 1 || (operand == Operand::A && signature.grouping() == Grouping::AlongM))
    return 1;
  const bool first = (operand == Operand::A) != outputs.transposed;
  return lowest_bit(signature.scale_block(operand) | (first ? outputs.atom_rows() : outputs.strip_columns()));
}

/// The block scales of one matrix that a thread needs for each step.
constexpr int scale_count(Operand operand, const FragmentLayout& outputs, const Signature& signature) {
  const int run = scale_run(operand, outputs, signature);
  if ((operand == Operand::A) != outputs.transposed) return outputs.atoms.m * (run > 1 ? 1 : outputs.values.m);
  return run > 1 ? outputs.strip_columns() / run : outputs.atoms.n * outputs.values.n;
}

}  // namespace detail
}  // namespace kukri
