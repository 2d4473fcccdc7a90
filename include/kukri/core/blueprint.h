/// @file
/// What follows from a Config and a Signature: threads, registers, layouts and the map of shared memory. Kernels read
/// it at compile time and the launch planner at run time, so the two cannot disagree.
#pragma once

#include <kukri/core/tiling.h>

namespace kukri {

/// All that is fixed about a kernel. `make_blueprint()` derives it, and components find it as `Traits::kBlueprint`.
struct Blueprint {
  Config config{};
  Signature signature{};
  Arithmetic arithmetic{};
  OperandTile a{};
  OperandTile b{};
  ScaleTile scales[3]{};  ///< In the order of `Operand`.
  FragmentLayout accumulators{};
  EpilogueLayout epilogue{};
  bool feeds_registers = false;   ///< Whether `wgmma` takes its first operand from registers.
  bool multiplies_ahead = false;  ///< Whether a step's instructions still run when the next begins.
  int cluster_size = 1;
  int team_warps = 0;
  int threads = 0;
  int launch_registers = 0;
  int producer_registers = 0;  ///< 0 if the warps keep the registers that they were launched with.
  int consumer_registers = 0;
  int sum_registers = 0;       ///< What a consumer needs for its sums, and for scaling them or the weights.
  int spare_registers = -1;    ///< What it can spare to shorten the pause between two of its tiles, unless negative.
  int warp_partial_bytes = 0;  ///< One warp's sums, as they travel to another block.

  // Shared memory, in this order. In the multistage mainloop, the epilogue's buffers take the stages' place.
  int stage_bytes = 0;
  int epilogue_offset = 0;
  int partials_offset = 0;
  int barrier_offset = 0;  ///< The pipeline's.
  int partial_barrier_offset = 0;
  int shared_bytes = 0;

  /// Whether the mainloop is the warp-specialised one.
  constexpr bool specialized() const { return config.mainloop == Loop::WarpSpecialized; }

  /// The tile of A or B in a stage.
  KUKRI_HOST_DEVICE constexpr const OperandTile& tile(Operand operand) const { return operand == Operand::A ? a : b; }

  /// Whether an operand is one matrix of elements, which an iterator reads with no adaptor.
  constexpr bool is_plain(Operand operand) const {
    return operand == Operand::A || (!signature.gated() && !signature.quantized());
  }

  /// The type of A or B.
  constexpr const MatrixType& type(Operand operand) const { return operand == Operand::A ? signature.a : signature.b; }

  /// The Config with the tile of outputs, which is half as wide if B is gated.
  constexpr Config output_config() const {
    Config halved = config;
    halved.tile.n /= signature.parts();
    return halved;
  }

  /// The oldest compute capability that has the kernel's instructions. The warp-specialised mainloop needs exactly 90.
  constexpr int least_arch() const {
    if (specialized() || cluster_size > 1) return 90;
    return config.instruction == Instruction::MmaSync && is_fp8(signature.a.element) ? 89 : 80;
  }
};

namespace detail {

inline constexpr int kWarpgroupWarps = 4;
inline constexpr int kMaxStages = 32;
inline constexpr int kTileAlignment = 1024;

// A block's set-up is spread over its first warps, which do their parts at once.
inline constexpr int kEdgeMapThread = 0;
inline constexpr int kBarrierThread = 32;
inline constexpr int kOperandMapThread = 64;
inline constexpr int kOutputMapThread = 96;

/// Shared memory available to each of `blocks` blocks on an H100's SM. The system keeps 1 KiB per block.
constexpr int shared_capacity(int blocks) { return 228 * 1024 / blocks / 128 * 128 - 1024; }

/// `wgmma` can transpose only 16-bit operands itself. It runs ahead on those in shared memory, with nothing to promote.
constexpr void feed_wgmma(Blueprint& blueprint) {
  if (blueprint.config.instruction != Instruction::Wgmma) return;
  const Signature& signature = blueprint.signature;
  const bool k_major = blueprint.tile(first_operand(blueprint.config.swap)).k_major;
  blueprint.feeds_registers = signature.quantized() || (!k_major && size_of(signature.a.element) != 2);
  blueprint.multiplies_ahead = !blueprint.arithmetic.promoted && !blueprint.feeds_registers;
}

constexpr int count_sum_registers(const Blueprint& blueprint) {
  const FragmentLayout& fragment = blueprint.accumulators;
  const Arithmetic& arithmetic = blueprint.arithmetic;
  const Signature& signature = blueprint.signature;
  int registers = fragment.size() * size_of(arithmetic.accumulator) / 4;
  if (signature.quantized()) registers += 24;
  if (signature.scaled()) {
    registers += scale_count(Operand::A, blueprint.epilogue.fragment, signature) +
                 scale_count(Operand::B, blueprint.epilogue.fragment, signature) * signature.parts();
  }
  if (blueprint.config.instruction == Instruction::Fma && arithmetic.saturating) return 3 * registers;
  if (blueprint.config.instruction == Instruction::Wgmma && arithmetic.promoted)
    return registers + fragment.strip_values();
  return registers;
}

/// Moves registers from the producer warpgroup, which needs few, to the consumers.
constexpr void divide_registers(Blueprint& blueprint) {
  const int at_launch = 65536 / (round_up(blueprint.threads, 128) * blueprint.config.blocks_per_sm) / 8 * 8;
  blueprint.launch_registers = blueprint.consumer_registers = smaller(at_launch, 255);
  if (!blueprint.specialized() || at_launch - blueprint.sum_registers >= 96) return;
  const int consumers = blueprint.threads / 128 - 1;
  const int pool = at_launch * (consumers + 1);
  const int roomy = smaller((pool - 40) / consumers / 8 * 8, 248);
  const int most = smaller((pool - 24) / consumers / 8 * 8, 248);
  if (most <= at_launch) return;
  blueprint.consumer_registers = roomy - blueprint.sum_registers >= 64 || blueprint.signature.scaled() ? roomy : most;
  blueprint.producer_registers = smaller(pool - consumers * blueprint.consumer_registers, 40);
}

/// A box can lose lines but not part of each. The producer would spill if it had the fewest registers or walked groups.
constexpr void trim_tiles(Blueprint& blueprint) {
  const bool can =
      blueprint.specialized() && blueprint.producer_registers != 24 && blueprint.signature.grouping() == Grouping::None;
  blueprint.a.trimmed = can && blueprint.a.k_major;
  blueprint.b.trimmed = can && blueprint.b.k_major;
}

constexpr void map_stage(Blueprint& blueprint) {
  const Signature& signature = blueprint.signature;
  const TileShape outputs = blueprint.output_config().tile;
  blueprint.b.stage_offset = round_up(blueprint.a.layout.bytes(), kTileAlignment);
  int end = blueprint.b.stage_offset + blueprint.b.layout.bytes();
  for (int i = 0; signature.scaled() && i <= signature.parts(); ++i) {
    const int run = scale_run(static_cast<Operand>(i), blueprint.epilogue.fragment, signature);
    blueprint.scales[i] = {run, (i == 0 ? outputs.m : outputs.n) / run, end};
    end += 4 * blueprint.scales[i].count;
  }
  blueprint.stage_bytes = round_up(end, kTileAlignment);
}

constexpr void map_shared_memory(Blueprint& blueprint) {
  const Config& config = blueprint.config;
  const int stages_end = config.stages * blueprint.stage_bytes;
  const int consumer_warps = config.teams * blueprint.team_warps;
  const int partial_bytes = config.teams * ceil_div(blueprint.team_warps, config.cluster.k) * (config.cluster.k - 1) *
                            blueprint.warp_partial_bytes;
  const int barrier_bytes = blueprint.specialized() ? 8 * (2 * config.stages + config.teams) : 0;
  const int tail_bytes = partial_bytes + barrier_bytes + (config.cluster.k > 1 ? 8 * consumer_warps : 0);

  // The epilogue needs one set of buffers per warp and takes more where there is room.
  EpilogueLayout& epilogue = blueprint.epilogue;
  blueprint.epilogue_offset = blueprint.specialized() ? stages_end : 0;
  const int room =
      blueprint.specialized() ? shared_capacity(config.blocks_per_sm) - stages_end - tail_bytes : stages_end;
  const bool has_buffers = epilogue.set_bytes > 0;
  epilogue.sets = has_buffers ? larger(1, smaller(epilogue.chunks, room / (consumer_warps * epilogue.set_bytes))) : 1;
  blueprint.partials_offset =
      larger(stages_end, blueprint.epilogue_offset + consumer_warps * epilogue.sets * epilogue.set_bytes);
  blueprint.barrier_offset = blueprint.partials_offset + partial_bytes;
  blueprint.partial_barrier_offset = blueprint.barrier_offset + barrier_bytes;
  blueprint.shared_bytes = blueprint.partials_offset + tail_bytes;
}

/// Negative if there are none, or if others use the tensor cores between a consumer's tiles.
constexpr int count_spare_registers(const Blueprint& blueprint) {
  const Config& config = blueprint.config;
  if (!blueprint.multiplies_ahead || config.teams * config.blocks_per_sm > 1 || config.cluster.k > 1) return -1;
  // With fewer than these for addresses, ptxas 13.0 spills.
  const int reserved = 24 + 8 * blueprint.signature.port_count +
                       (blueprint.signature.find(PortKind::PerElement) >= 0 ? 8 : 0) +
                       (config.partition != Partition::Whole ? 16 : 0);
  return blueprint.consumer_registers - blueprint.sum_registers - reserved;
}

/// The chunks of a lone output wait in registers, as far as there are some to spare. The first does not, so that a
/// block's last tile starts on its way no later.
constexpr int count_held_chunks(const Blueprint& blueprint) {
  constexpr int kMostRegisters = 64;
  const Signature& signature = blueprint.signature;
  const EpilogueLayout& epilogue = blueprint.epilogue;
  const int port = signature.find(PortKind::Store);
  if (port < 0 || port + 1 < signature.port_count || (port > 0 && signature.ports[port - 1].is_output())) return 0;
  const int registers = smaller(kMostRegisters, blueprint.spare_registers - 8 * (epilogue.fragment.atoms.m - 1));
  const int per_chunk = ceil_div(epilogue.buffers[port].layout.bytes(), 32 * 4);
  return larger(0, smaller(epilogue.chunks - 1, registers / per_chunk));
}

}  // namespace detail

/// Derives the blueprint of a complete Config whose shapes are legal. Whether it fits an SM is for `check()` to say.
constexpr Blueprint make_blueprint(const Config& config, const Signature& signature) {
  using namespace detail;
  Blueprint blueprint{.config = config,
                      .signature = signature,
                      .arithmetic = arithmetic_of(config, signature.a.element),
                      .a = operand_tile(Operand::A, config, signature),
                      .b = operand_tile(Operand::B, config, signature),
                      .accumulators = accumulator_layout(config, signature),
                      .cluster_size = config.cluster.m * config.cluster.n * config.cluster.k,
                      .team_warps = config.warps.m * config.warps.n};
  blueprint.epilogue = epilogue_layout(blueprint.accumulators, config, signature);
  blueprint.threads = 32 * ((blueprint.specialized() ? kWarpgroupWarps : 0) + config.teams * blueprint.team_warps);
  blueprint.sum_registers = count_sum_registers(blueprint);
  blueprint.warp_partial_bytes = 32 * round_up(blueprint.accumulators.size() * size_of(blueprint.arithmetic.sum), 16);
  feed_wgmma(blueprint);
  divide_registers(blueprint);
  trim_tiles(blueprint);
  map_stage(blueprint);
  map_shared_memory(blueprint);
  blueprint.spare_registers = count_spare_registers(blueprint);
  blueprint.epilogue.held = count_held_chunks(blueprint);
  return blueprint;
}

}  // namespace kukri
