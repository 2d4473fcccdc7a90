/// @file
/// What follows from a Config and a Signature: threads, registers, layouts and the map of shared memory. Kernels read
/// it at compile time and the launch planner at run time, so the two cannot disagree.
#pragma once

#include <kukri/core/config.h>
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

struct Blueprint {
  Config config{};
  Signature signature{};
  OperandTile a{};
  OperandTile b{};
  FragmentLayout accumulators{};
  EpilogueLayout epilogue{};
  int team_warps = 0;
  int threads = 0;
  int producer_registers = 0;  ///< 0 if the warps keep the registers that they were launched with.
  int consumer_registers = 0;
  int stage_bytes = 0;
  int epilogue_offset = 0;  ///< Shared memory holds the stages, the epilogue's buffers, then the barriers.
  int barrier_offset = 0;
  int shared_bytes = 0;
};

namespace detail {

inline constexpr int kWarpgroupWarps = 4;
inline constexpr int kMaxStages = 32;
inline constexpr int kTileAlignment = 1024;

/// Shared memory available to each of `blocks` blocks on an SM. The system keeps 1 KiB per block.
constexpr int shared_capacity(int blocks) { return 228 * 1024 / blocks / 128 * 128 - 1024; }

template <class Shape>
constexpr GridShape oriented(const Shape& shape, Toggle swap) {
  return swap == Toggle::On ? GridShape{shape.n, shape.m} : GridShape{shape.m, shape.n};
}

constexpr FragmentLayout accumulator_layout(const Config& config) {
  const GridShape tile = oriented(config.tile, config.swap);
  const GridShape warps = oriented(config.warps, config.swap);
  return {.lanes = {8, 4},
          .values = {2, 2},
          .atoms = {tile.m / (16 * warps.m), tile.n / (8 * warps.n)},
          .warps = warps,
          .transposed = config.swap == Toggle::On};
}

constexpr OperandTile operand_tile(Operand operand, const MatrixType& type, const Config& config) {
  const bool is_a = operand == Operand::A;
  const bool k_major = is_a == (type.layout == RowMajor);
  const int extent = is_a ? config.tile.m : config.tile.n;
  const int depth = config.tile.k;
  const int bytes = size_of(type.element);
  // Each instruction's part of the tile has to begin on a panel.
  const bool first = is_a != (config.swap == Toggle::On);
  const int instruction_extent = first ? 64 : accumulator_layout(config).strip_columns();
  return {.layout = k_major ? TileLayout::make(bytes, extent, depth, depth)
                            : TileLayout::make(bytes, depth, extent, instruction_extent),
          .k_major = k_major,
          .sharers = is_a ? config.cluster.n : config.cluster.m};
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

/// Moves registers from the producer warpgroup, which needs few, to the consumers.
constexpr void divide_registers(Blueprint& blueprint) {
  const int consumers = blueprint.threads / 128 - 1;
  const int at_launch = 65536 / (blueprint.threads * blueprint.config.blocks_per_sm) / 8 * 8;
  blueprint.consumer_registers = smaller(at_launch, 255);
  if (at_launch - blueprint.accumulators.size() >= 96) return;
  const int pool = at_launch * (consumers + 1);
  const int roomy = smaller((pool - 40) / consumers / 8 * 8, 248);
  const int most = smaller((pool - 24) / consumers / 8 * 8, 248);
  if (most <= at_launch) return;
  blueprint.consumer_registers = roomy - blueprint.accumulators.size() >= 64 ? roomy : most;
  blueprint.producer_registers = smaller(pool - consumers * blueprint.consumer_registers, 40);
}

}  // namespace detail

/// Derives the blueprint of a complete Config whose shapes are legal. Whether it fits an SM is for `check()` to say.
constexpr Blueprint make_blueprint(const Config& config, const Signature& signature) {
  using namespace detail;
  Blueprint blueprint{.config = config,
                      .signature = signature,
                      .a = operand_tile(Operand::A, signature.a, config),
                      .b = operand_tile(Operand::B, signature.b, config),
                      .accumulators = accumulator_layout(config)};
  blueprint.team_warps = config.warps.m * config.warps.n;
  const int consumer_warps = config.teams * blueprint.team_warps;
  blueprint.threads = 32 * (kWarpgroupWarps + consumer_warps);
  divide_registers(blueprint);

  blueprint.b.stage_offset = round_up(blueprint.a.layout.bytes(), kTileAlignment);
  blueprint.stage_bytes = round_up(blueprint.b.stage_offset + blueprint.b.layout.bytes(), kTileAlignment);
  blueprint.epilogue_offset = config.stages * blueprint.stage_bytes;
  const int barrier_bytes = 8 * (2 * config.stages + config.teams);

  // The epilogue needs one set of buffers per warp and takes more where the stages leave room.
  EpilogueLayout& epilogue = blueprint.epilogue = epilogue_layout(blueprint.accumulators, signature);
  const int spare = shared_capacity(config.blocks_per_sm) - blueprint.epilogue_offset - barrier_bytes;
  epilogue.sets = larger(1, smaller(epilogue.chunks, spare / (consumer_warps * epilogue.set_bytes)));
  blueprint.barrier_offset = blueprint.epilogue_offset + consumer_warps * epilogue.sets * epilogue.set_bytes;
  blueprint.shared_bytes = blueprint.barrier_offset + barrier_bytes;
  return blueprint;
}

}  // namespace kukri
