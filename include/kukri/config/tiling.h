/// @file
/// How a Config cuts a tile among warps and lays out its operands and its outputs.
#pragma once

#include <kukri/warp/fma_rules.h>
#include <kukri/warp/wgmma_rules.h>

namespace kukri::detail {

/// Calls `ask` with the rules of an instruction.
template <class Ask>
constexpr auto ask_mma(Instruction instruction, Ask ask) {
  if (instruction == Instruction::Wgmma) return ask(WgmmaRules{});
  return instruction == Instruction::Fma ? ask(FmaRules{}) : ask(MmaSyncRules{});
}

constexpr FragmentLayout accumulator_layout(const Config& config, const Signature& signature) {
  const GridShape tile = oriented(config.tile, config.swap);
  const GridShape warps = oriented(config.warps, config.swap);
  const GridShape each{tile.m / (kLaneGrid.m * warps.m), tile.n / (kLaneGrid.n * warps.n)};
  FragmentLayout layout{.lanes = kLaneGrid, .warps = warps, .transposed = config.swap == Toggle::On};
  ask_mma(config.instruction, [&](auto mma) { mma.shape_atom(layout, each, config, signature); });
  layout.atoms = {each.m / layout.values.m, each.n / layout.values.n};
  return layout;
}

/// Of one warp's sums, as they travel to another block.
constexpr int warp_bytes(const FragmentLayout& accumulators, const Arithmetic& arithmetic) {
  return 32 * round_up(accumulators.size() * size_of(arithmetic.sum), 16);
}

/// If B has several matrices, a thread holds all the sums of an output: in equal parts of each strip or, if B supplies
/// the instruction's rows, in equal parts of its strips.
constexpr FragmentLayout output_layout(FragmentLayout accumulators, const Signature& signature) {
  (accumulators.transposed ? accumulators.atoms.m : accumulators.atoms.n) /= signature.sums();
  return accumulators;
}

/// A tile of an encoded operand is lines of whole records.
constexpr OperandTile operand_tile(Operand operand, const Config& config, const Signature& signature,
                                   const FragmentLayout& fragment) {
  const OperandNeeds& needs = signature.needs(operand);
  const int extent = operand == Operand::A ? config.tile.m : config.tile.n;
  const int depth = config.tile.k;
  const bool is_first = operand == first_operand(config.swap);
  OperandTile tile{.layout = TileLayout::make(size_of(signature.a.element), extent, depth, depth),
                   .k_major = read_k_major(operand, config, signature),
                   .sharers = operand == Operand::A ? config.cluster.n : config.cluster.m,
                   .matrices = needs.matrices};
  if (const Encoding& record = needs.encoding; needs.encoded()) {
    tile.layout = {Encoding::kWordBytes, extent / record.extent,
                   depth / record.depth * record.bytes / Encoding::kWordBytes, record.bytes, false};
  }
  if (needs.matrices > 1) tile.run = tile.layout.lines / needs.matrices / (is_first ? 1 : fragment.warps.n);
  if (tile.k_major) return tile;
  tile.layout = ask_mma(config.instruction, [&](auto mma) {
    return mma.across_k(tile, is_first ? mma.adjacent_rows(fragment) : fragment.strip_columns());
  });
  return tile;
}

/// The kernel that adds up the slices of a K partition takes the outputs in *patches* of this many atoms. A reduction
/// has a result for each, so then no tile may end within one.
constexpr int patch_atoms(const FragmentLayout& outputs, const Config& config, const Signature& signature) {
  constexpr int kLaneBytes = 32;
  const int atom_bytes = outputs.atom_values() * size_of(sum_type(signature.a.element));
  const int step = signature.reduces() ? config.width_step / outputs.atom_columns() : 0;
  return larger(smaller(lowest_bit(outputs.atoms.n | step), larger(1, kLaneBytes / atom_bytes)),
                signature.row_block() / outputs.atom_columns());
}

/// Lays out one set of buffers. Chunks are as wide as makes a 128-byte line of the widest element type, unless the
/// ports are many or the functor needs more.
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
      .sum_distance = fragment.transposed ? fragment.size() : fragment.strip_values(),
      .cell_atoms = config.partition == Partition::Whole ? fragment.atoms.n : patch_atoms(fragment, config, signature)};
  const int most_columns = smaller(128 / widest, kMostLineBytes / larger(1, total));
  epilogue.chunk_atoms = floor_power_of_two(smaller(fragment.atoms.n, most_columns / fragment.atom_columns()));
  if (const int block = signature.row_block(); block > 1) {
    epilogue.chunk_atoms =
        larger(block / fragment.atom_columns(), smaller(epilogue.chunk_atoms, lowest_bit(fragment.atoms.n)));
  }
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

}  // namespace kukri::detail
