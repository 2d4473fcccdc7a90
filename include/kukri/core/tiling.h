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
  int chunk_atoms = 0;
  int chunks = 0;     ///< Per warp and tile.
  int set_bytes = 0;  ///< One buffer for each port that has one.
  int sets = 0;       ///< Per warp: the number of chunks in flight.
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

constexpr OperandTile operand_tile(Operand operand, const Config& config, const Signature& signature) {
  const int extent = operand == Operand::A ? config.tile.m : config.tile.n;
  const int depth = config.tile.k;
  const int bytes = size_of(signature.a.element);
  OperandTile tile{.layout = TileLayout::make(bytes, extent, depth, depth),
                   .k_major = read_k_major(operand, config, signature),
                   .sharers = operand == Operand::A ? config.cluster.n : config.cluster.m};
  if (tile.k_major) return tile;
  if (config.instruction == Instruction::Fma) {
    tile.layout = TileLayout::plain(bytes, depth, extent);
  } else {
    // A warp's or warpgroup's part of the tile must not straddle panels unevenly.
    const FragmentLayout fragment = accumulator_layout(config, signature);
    const int warps = lowest_bit(fragment.warps.m);
    const int rows = config.instruction == Instruction::Wgmma
                         ? 64
                         : 16 * (warps == fragment.warps.m ? warps * fragment.atoms.m : warps);
    tile.layout =
        TileLayout::make(bytes, depth, extent, operand == first_operand(config.swap) ? rows : fragment.strip_columns());
  }
  return tile;
}

constexpr bool is_staged(PortKind kind) { return kind == PortKind::PerElement || kind == PortKind::Store; }

/// Lays out one set of buffers. Chunks are as wide as makes a 128-byte line of the widest element type.
constexpr EpilogueLayout epilogue_layout(const FragmentLayout& fragment, const Signature& signature) {
  int widest = 2;
  for (int i = 0; i < signature.port_count; ++i) {
    if (is_staged(signature.ports[i].kind)) widest = larger(widest, size_of(signature.ports[i].matrix.element));
  }
  EpilogueLayout epilogue{};
  epilogue.chunk_atoms = floor_power_of_two(smaller(fragment.atoms.n, 128 / widest / fragment.atom_columns()));
  epilogue.chunks = fragment.atoms.m * ceil_div(fragment.atoms.n, epilogue.chunk_atoms);
  const int rows = fragment.atom_rows();
  const int columns = epilogue.chunk_atoms * fragment.atom_columns();
  int alignment = 128;
  for (int i = 0; i < signature.port_count; ++i) {
    if (!is_staged(signature.ports[i].kind)) continue;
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

}  // namespace detail
}  // namespace kukri
