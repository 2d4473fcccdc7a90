/// @file
/// Adds up what the parts of a kernel need, and divides registers and shared memory among them.
#pragma once

#include <kukri/config/tiling.h>
#include <kukri/direct/rules.h>

namespace kukri {
namespace detail {

inline constexpr int kTileAlignment = 1024;

/// The fewest registers that a thread can be left with, and what lets a producer do more than load whole tiles.
inline constexpr int kLeanRegisters = 24;
inline constexpr int kRoomyRegisters = 40;
inline constexpr int kAmpleRegisters = 56;  ///< For an elastic kernel, whose producer has more to remember.

/// Shared memory available to each of `blocks` blocks on an H100's SM. The system keeps 1 KiB per block.
constexpr int shared_capacity(int blocks) { return 228 * 1024 / blocks / 128 * 128 - 1024; }

/// A stage holds the tiles of A and B, and then the extras of each. A tile that narrows comes last.
constexpr void add_up_needs(Blueprint& blueprint) {
  int end = 0;
  const auto place = [&](bool narrowing) {
    for (int i = 0; i < 2; ++i) {
      if (blueprint.narrows(static_cast<Operand>(i)) != narrowing) continue;
      OperandTile& tile = i == 0 ? blueprint.a : blueprint.b;
      tile.stage_offset = round_up(end, kTileAlignment);
      end = tile.stage_offset + tile.layout.bytes();
    }
  };
  place(false);
  StepNeeds& total = blueprint.needs;
  for (int i = 0; i < 2; ++i) {
    blueprint.extras_offsets[i] = end + total.stage_bytes;
    for (const Aspect& aspect : blueprint.signature.needs(static_cast<Operand>(i))) {
      const StepNeeds needs = aspect.needs(aspect, blueprint, static_cast<Operand>(i));
      total = {total.stage_bytes + needs.stage_bytes, total.registers + needs.registers,
               total.shared_loads + needs.shared_loads};
    }
  }
  end += total.stage_bytes;
  place(true);
  blueprint.stage_bytes = round_up(end, kTileAlignment);
  blueprint.sum_registers =
      total.registers + blueprint.accumulators.size() * size_of(blueprint.arithmetic.accumulator) / 4;
  ask_mma(blueprint.config.instruction, [&](auto mma) { mma.budget(blueprint); });
}

/// Moves registers from the producer warpgroup, which needs few, to the consumers.
constexpr void divide_registers(Blueprint& blueprint) {
  const int at_launch = 65536 / (round_up(blueprint.threads, 128) * blueprint.config.blocks_per_sm) / 8 * 8;
  blueprint.launch_registers = blueprint.consumer_registers = smaller(at_launch, 255);
  if (!blueprint.specialized() || at_launch - blueprint.sum_registers >= 96) return;
  const int consumers = blueprint.threads / 128 - 1;
  const int pool = at_launch * (consumers + 1);
  const auto leaving = [&](int producer) { return smaller((pool - producer) / consumers / 8 * 8, 248); };
  const int asked =
      larger(blueprint.signature.a_needs.producer_registers, blueprint.signature.b_needs.producer_registers);
  const int least = larger(kLeanRegisters, asked);
  // Consumers that hold a matrix input in registers spill without eight more.
  const int wanted = blueprint.sum_registers + (blueprint.signature.stages_inputs() ? 104 : 96);
  const bool ample = blueprint.elastic() && leaving(kAmpleRegisters) >= wanted;
  const int roomy = larger(ample ? kAmpleRegisters : kRoomyRegisters, asked);
  if (leaving(least) <= at_launch) return;
  blueprint.consumer_registers = leaving(leaving(roomy) - blueprint.sum_registers >= 64 ? roomy : least);
  blueprint.producer_registers = smaller(pool - consumers * blueprint.consumer_registers, roomy);
  blueprint.lean_producer = blueprint.producer_registers <= kLeanRegisters + (blueprint.elastic() ? 8 : 0);
}

/// A box can lose lines but not part of each. The producer would spill if it were lean or read where problems end.
constexpr void trim_tiles(Blueprint& blueprint) {
  const Signature& signature = blueprint.signature;
  const bool can = blueprint.specialized() && !blueprint.lean_producer && signature.divided() == Axis::None;
  // The sparse instruction is not defined for whatever a stage held before.
  const auto suits = [](const OperandNeeds& needs) {
    return needs.filler == Filler::Library && !needs.encoding.sparse;
  };
  blueprint.a.trimmed = can && blueprint.a.k_major && suits(signature.a_needs);
  blueprint.b.trimmed = can && blueprint.b.k_major && suits(signature.b_needs);
}

/// What the layers of a cluster send to a block.
constexpr int inbox_bytes(const Blueprint& blueprint) {
  const int layers = blueprint.config.cluster.k;
  return blueprint.config.teams * ceil_div(blueprint.team_warps, layers) * (layers - 1) * blueprint.warp_partial_bytes;
}

/// An elastic kernel keeps all that it can before the epilogue's buffers, for each launch to divide among its stages
/// and its inbox.
constexpr void map_shared_memory(Blueprint& blueprint) {
  const Config& config = blueprint.config;
  const int stages_end = config.stages * blueprint.stage_bytes;
  const int consumer_warps = config.teams * blueprint.team_warps;
  const int partial_bytes = blueprint.elastic() ? 0 : inbox_bytes(blueprint);
  const int barrier_bytes = blueprint.specialized() ? 8 * (2 * blueprint.barrier_stages() + config.teams) : 0;
  const int tail_bytes = partial_bytes + barrier_bytes + (config.cluster.k > 1 ? 8 * consumer_warps : 0);

  // The epilogue needs one set of buffers per warp and takes more where there is room.
  EpilogueLayout& epilogue = blueprint.epilogue;
  blueprint.epilogue_offset = blueprint.specialized() ? stages_end : 0;
  const int room =
      blueprint.specialized() ? shared_capacity(config.blocks_per_sm) - stages_end - tail_bytes : stages_end;
  const bool has_buffers = epilogue.set_bytes > 0;
  epilogue.sets = has_buffers ? larger(1, smaller(epilogue.chunks, room / (consumer_warps * epilogue.set_bytes))) : 1;
  const int buffer_bytes = consumer_warps * epilogue.sets * epilogue.set_bytes;
  if (blueprint.elastic())
    blueprint.epilogue_offset += larger(0, room - buffer_bytes) / kTileAlignment * kTileAlignment;
  blueprint.partials_offset = larger(stages_end, blueprint.epilogue_offset + buffer_bytes);
  blueprint.barrier_offset = blueprint.partials_offset + partial_bytes;
  blueprint.partial_barrier_offset = blueprint.barrier_offset + barrier_bytes;
  blueprint.shared_bytes = blueprint.partials_offset + tail_bytes;
}

/// Negative if there are none, or if others use the tensor cores between a consumer's tiles.
constexpr int count_spare_registers(const Blueprint& blueprint) {
  const Config& config = blueprint.config;
  const bool always_layered = config.cluster.k > 1 && !blueprint.elastic();
  if (!blueprint.multiplies_ahead || config.teams * config.blocks_per_sm > 1 || always_layered) return -1;
  // With fewer than these for addresses, ptxas 13.0 spills.
  const Signature& signature = blueprint.signature;
  int reserved =
      24 + (signature.find(PortKind::PerElement) >= 0 ? 8 : 0) + (config.partition != Partition::Whole ? 16 : 0);
  for (int i = 0; i < signature.port_count; ++i) reserved += signature.ports[i].kind == PortKind::PerMatrix ? 0 : 8;
  return blueprint.consumer_registers - blueprint.sum_registers - reserved;
}

/// The chunks of a lone output wait in registers, as far as there are some to spare. The first does not, so that a
/// block's last tile starts on its way no later.
constexpr int count_held_chunks(const Blueprint& blueprint) {
  const int most_registers = blueprint.elastic() ? 48 : 64;
  const Signature& signature = blueprint.signature;
  const EpilogueLayout& epilogue = blueprint.epilogue;
  const int port = signature.find(PortKind::Store);
  if (port < 0 || !signature.ports[port].is_staged() || port + 1 < signature.port_count ||
      (port > 0 && signature.ports[port - 1].is_output()))
    return 0;
  const int registers = smaller(most_registers, blueprint.spare_registers - 8 * (epilogue.fragment.atoms.m - 1));
  const int per_chunk = ceil_div(epilogue.buffers[port].layout.bytes(), 32 * 4);
  return larger(0, smaller(epilogue.chunks - 1, registers / per_chunk));
}

/// A lone matrix among the inputs fits the registers of the held chunks if its elements are the size of the output's.
constexpr int find_early_input(const Blueprint& blueprint) {
  const Signature& signature = blueprint.signature;
  const EpilogueLayout& epilogue = blueprint.epilogue;
  if (blueprint.config.partition != Partition::Whole) return -1;
  if (epilogue.held == 0 || epilogue.sets > epilogue.chunks - epilogue.held) return -1;
  int early = -1;
  for (int i = 0; i + 1 < signature.port_count; ++i) {
    if (!signature.ports[i].is_staged()) continue;
    if (early >= 0 || size_of(signature.ports[i].matrix.element) != size_of(signature.d().element)) return -1;
    early = i;
  }
  return early;
}

}  // namespace detail

/// Derives the blueprint of a complete Config whose shapes are legal. Whether it fits an SM is for `check()` to say.
constexpr Blueprint make_blueprint(const Config& config, const Signature& signature) {
  using namespace detail;
  if (config.mainloop == Loop::Direct) return DirectRules::blueprint(config, signature);
  const FragmentLayout fragment = accumulator_layout(config, signature);
  Blueprint blueprint{.config = config,
                      .signature = signature,
                      .a = operand_tile(Operand::A, config, signature, fragment),
                      .b = operand_tile(Operand::B, config, signature, fragment),
                      .accumulators = fragment,
                      .team_warps = config.warps.m * config.warps.n,
                      .cluster_size = config.cluster.m * config.cluster.n * config.cluster.k,
                      .arithmetic = arithmetic_of(config, signature.a.element),
                      .epilogue = epilogue_layout(fragment, config, signature),
                      .decodes = signature.needs(first_operand(config.swap)).encoded()};
  blueprint.threads = 32 * ((blueprint.specialized() ? kWarpgroupWarps : 0) + config.teams * blueprint.team_warps);
  // The producer's first warp drives TMA.
  blueprint.copy_threads = blueprint.specialized() ? 32 * (kWarpgroupWarps - 1) : blueprint.threads;
  blueprint.warp_partial_bytes = warp_bytes(fragment, blueprint.arithmetic);
  add_up_needs(blueprint);
  divide_registers(blueprint);
  trim_tiles(blueprint);
  map_shared_memory(blueprint);
  blueprint.spare_registers = count_spare_registers(blueprint);
  blueprint.epilogue.held = count_held_chunks(blueprint);
  blueprint.epilogue.early_input = find_early_input(blueprint);
  return blueprint;
}

}  // namespace kukri
