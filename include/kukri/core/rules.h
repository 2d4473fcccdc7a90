/// @file
/// Which Configs are legal, and why the others are not.
#pragma once

#include <kukri/core/blueprint.h>

/// Calls `X(name, message)` for every rule. One list serves `static_assert`, which takes only literals, and Status.
#define KUKRI_CONFIG_RULES(X)                                                                                          \
  X(OperandTypes, "A and B must have the same type, other than s32, or both be fp8, or both be 8-bit integers")        \
  X(OperandForms, "only A can be grouped, and only B gated or quantised; a gated B takes no Seed")                     \
  X(BlockScales,                                                                                                       \
    "block scales go on both operands, which are fp8 and not grouped along K, in blocks of 1 or 128; they need the "   \
    "default Math, tensor cores and a tile.k that divides 128")                                                        \
  X(Weights,                                                                                                           \
    "quantised weights need a valid format and an f16 or bf16 A that is not grouped along K; also tensor cores, "      \
    "swap, no transposed B and a tile.k of whole records (128 for 4 bits, 64 for 8)")                                  \
  X(MathTypes, "this Math does not apply to the type of A and B")                                                      \
  X(InstructionTypes, "the instruction cannot multiply these types with this Math; leave it unset")                    \
  X(MainloopParts,                                                                                                     \
    "wgmma, TMA, teams and multicast belong to the warp-specialised mainloop, which copies in no other way")           \
  X(TileRange, "tile.m, tile.n and tile.k must each be from 1 to 512")                                                 \
  X(ClusterSize, "cluster.m, cluster.n and cluster.k must be positive, with a product of at most 8")                   \
  X(Teams, "teams must be 1 (cooperative) or 2 (ping-pong)")                                                           \
  X(BlocksPerSm, "blocks_per_sm must be from 1 to 8")                                                                  \
  X(Band, "band must not be negative; 0 lets the library choose")                                                      \
  X(Slices, "slices must be from 0 to 4096, and above 1 only with a partition")                                        \
  X(Warps,                                                                                                             \
    "a block has 1 to 32 warps; in the warp-specialised mainloop, teams have whole warpgroups, 4 at most in all")      \
  X(WgmmaWarps, "for wgmma, warps.m (warps.n with swap) must be a multiple of 4")                                      \
  X(TileRows,                                                                                                          \
    "tile.m (tile.n with swap) must give each warp along it a multiple of 16, or of 8 for FMA; for wgmma try 64, 128 " \
    "or 256")                                                                                                          \
  X(TileColumns,                                                                                                       \
    "tile.n (tile.m with swap) must give each warp along it a multiple of 8, up to 256; or of 16 for mma.sync, for "   \
    "f16 sums and for integers above 24")                                                                              \
  X(ThreadTile,                                                                                                        \
    "thread_tile is for FMA alone; the tile must be it times the warps times 8 x 4 lanes (4 x 8 with swap), with one " \
    "column or an even number")                                                                                        \
  X(GatedTile,                                                                                                         \
    "a gated B needs an even number of the instruction's tiles along N in each warp; widen tile.n or use fewer warps " \
    "along it")                                                                                                        \
  X(TileDepth,                                                                                                         \
    "tile.k must be a multiple of 8 that spans a multiple of 32 bytes, or of 64 for split f32; try 128 bytes")         \
  X(Unroll, "unroll is for FMA alone, and must be tile.k or a power of two that divides it")                           \
  X(Orientation,                                                                                                       \
    "wgmma reads its second operand, unless that is 16-bit, and both operands of split f32, only along K; leave "      \
    "transpose unset")                                                                                                 \
  X(GroupOrientation,                                                                                                  \
    "groups must not start in the middle of the lines that TMA or cp.async reads; leave transpose and copy unset")     \
  X(TileLines, "an operand tile must have a multiple of 8 lines, each a multiple of 16 bytes long")                    \
  X(Multicast,                                                                                                         \
    "each block of a cluster must fetch a multiple of 8 lines of an operand tile, and TMA at most 256 x 256; change "  \
    "the tile or the cluster")                                                                                         \
  X(Registers, "the accumulators do not fit in a thread's registers; use a smaller tile or more warps")                \
  X(Stages, "stages must be from 1 to 32, and at least 2 in the warp-specialised mainloop")                            \
  X(SharedMemory, "the stages do not fit in shared memory; use fewer stages or a smaller tile")

namespace kukri {

/// The rules of `KUKRI_CONFIG_RULES`.
enum class Rule {
  None,
#define KUKRI_X(name, message) name,
  KUKRI_CONFIG_RULES(KUKRI_X)
#undef KUKRI_X
};

/// The first rule that a Config breaks, if any, and the value that breaks it.
struct Verdict {
  Rule broken = Rule::None;
  int value = 0;

  /// Whether no rule is broken.
  constexpr bool legal() const { return broken == Rule::None; }

  /// The rule in words, with a remedy.
  constexpr const char* message() const {
#define KUKRI_X(name, message) message,
    constexpr const char* kMessages[] = {"legal", KUKRI_CONFIG_RULES(KUKRI_X)};
#undef KUKRI_X
    return kMessages[static_cast<int>(broken)];
  }
};

namespace detail {

constexpr bool within(int value, int least, int most) { return least <= value && value <= most; }

/// The rules for operands that are more than a matrix.
constexpr Verdict check_forms(const Config& config, const Signature& signature) {
  const OperandForm& a = signature.a_form;
  const OperandForm& b = signature.b_form;
  if (a.gated || a.weights.type != WeightType::None || b.grouping != Grouping::None ||
      (b.gated && signature.find(PortKind::Seed) >= 0)) {
    return {Rule::OperandForms};
  }
  const bool suits = config.instruction != Instruction::Fma && a.grouping != Grouping::AlongK;
  if (a.scaled || b.scaled) {
    const auto is_block = [](int block) { return block == 0 || block == 1 || block == 128; };
    if (!suits || a.scaled != b.scaled || !is_fp8(signature.a.element) || !is_block(a.scale_block) ||
        !is_block(b.scale_block) || config.math != Math::Default || kScaleDepth % larger(1, config.tile.k) != 0) {
      return {Rule::BlockScales, config.tile.k};
    }
  }
  if (signature.quantized()) {
    const bool halves = signature.a.element == DataType::F16 || signature.a.element == DataType::BF16;
    if (!suits || !halves || !is_valid(b.weights) || config.swap != Toggle::On ||
        includes(config.transpose, Operand::B) || config.tile.k % WeightRecord(b.weights).depth != 0) {
      return {Rule::Weights, config.tile.k};
    }
  }
  return {};
}

constexpr Verdict check_kinds(const Config& config, const Signature& signature) {
  const DataType operand = signature.a.element;
  if (!can_pair(operand, signature.b.element)) return {Rule::OperandTypes};
  if (!applies_to(config.math, operand)) return {Rule::MathTypes};
  if (!can_multiply(config.instruction, operand, config.math)) return {Rule::InstructionTypes};
  const bool specialized = config.mainloop == Loop::WarpSpecialized;
  const bool needs_specialized =
      config.instruction == Instruction::Wgmma || config.teams > 1 || config.cluster.m > 1 || config.cluster.n > 1;
  if (specialized != (config.copy == Copy::Tma) || (needs_specialized && !specialized)) return {Rule::MainloopParts};
  return {};
}

constexpr Verdict check_ranges(const Config& config) {
  const int extents[] = {config.tile.m, config.tile.n, config.tile.k};
  for (const int extent : extents) {
    if (!within(extent, 1, 512)) return {Rule::TileRange, extent};
  }
  const int sides[] = {config.cluster.m, config.cluster.n, config.cluster.k};
  int blocks = 1;
  for (const int side : sides) {
    if (!within(side, 1, 8)) return {Rule::ClusterSize, side};
    blocks *= side;
  }
  if (blocks > 8) return {Rule::ClusterSize, blocks};
  if (!within(config.teams, 1, 2)) return {Rule::Teams, config.teams};
  if (!within(config.blocks_per_sm, 1, 8)) return {Rule::BlocksPerSm, config.blocks_per_sm};
  if (config.band < 0) return {Rule::Band, config.band};
  if (!within(config.slices, 0, config.partition == Partition::Whole ? 1 : 4096)) return {Rule::Slices, config.slices};
  if (!within(config.stages, config.mainloop == Loop::Multistage ? 1 : 2, kMaxStages))
    return {Rule::Stages, config.stages};
  return {};
}

constexpr Verdict check_warps(const Config& config) {
  const auto [m, n] = oriented(config.warps, config.swap);
  if (!within(m, 1, 32)) return {Rule::Warps, m};
  if (!within(n, 1, 32)) return {Rule::Warps, n};
  if (config.instruction == Instruction::Wgmma && m % kWarpgroupWarps != 0) return {Rule::WgmmaWarps, m};
  const bool fit =
      config.mainloop == Loop::Multistage ? m * n <= 32 : m * n % kWarpgroupWarps == 0 && config.teams * m * n <= 16;
  return fit ? Verdict{} : Verdict{Rule::Warps, config.teams * m * n};
}

constexpr Verdict check_fma_shapes(const Config& config) {
  const GridShape tile = oriented(config.tile, config.swap);
  const GridShape warps = oriented(config.warps, config.swap);
  const GridShape each = oriented(config.thread_tile, config.swap);
  if (tile.m % (kLaneGrid.m * warps.m) != 0 || tile.m / (kLaneGrid.m * warps.m) != each.m)
    return {Rule::ThreadTile, each.m};
  if (tile.n % (kLaneGrid.n * warps.n) != 0 || tile.n / (kLaneGrid.n * warps.n) != each.n ||
      (each.n > 1 && each.n % 2 != 0)) {
    return {Rule::ThreadTile, each.n};
  }
  const int unroll = config.unroll;
  const bool divides = unroll > 0 && unroll == lowest_bit(unroll) && config.tile.k % unroll == 0;
  return divides || unroll == config.tile.k ? Verdict{} : Verdict{Rule::Unroll, unroll};
}

/// Whether the tile divides into instructions.
constexpr Verdict check_shapes(const Config& config, const Signature& signature) {
  const Arithmetic arithmetic = arithmetic_of(config, signature.a.element);
  if (config.tile.k % 8 != 0 || config.tile.k * size_of(signature.a.element) % (arithmetic.split ? 64 : 32) != 0) {
    return {Rule::TileDepth, config.tile.k};
  }
  if (config.instruction == Instruction::Fma) return check_fma_shapes(config);
  if (config.thread_tile != GridShape{}) return {Rule::ThreadTile, config.thread_tile.m};
  if (config.unroll != 0) return {Rule::Unroll, config.unroll};
  const GridShape tile = oriented(config.tile, config.swap);
  const GridShape warps = oriented(config.warps, config.swap);
  if (tile.m % (16 * warps.m) != 0) return {Rule::TileRows, tile.m};
  const bool in_pairs = config.instruction == Instruction::MmaSync || arithmetic.accumulator == DataType::F16 ||
                        (arithmetic.accumulator == DataType::S32 && tile.n > 24 * warps.n);
  if (tile.n % ((in_pairs ? 16 : 8) * warps.n) != 0 || tile.n > 256 * warps.n) return {Rule::TileColumns, tile.n};
  return {};
}

constexpr Verdict check_gating(const Config& config, const Signature& signature) {
  const FragmentLayout fragment = accumulator_layout(config, signature);
  const int atoms = fragment.transposed ? fragment.atoms.m : fragment.atoms.n;
  return atoms % signature.parts() == 0 ? Verdict{} : Verdict{Rule::GatedTile, config.tile.n};
}

/// Whether the instruction and the copies can take the operands' lines as they run.
constexpr Verdict check_orientations(const Config& config, const Signature& signature) {
  const bool a = read_k_major(Operand::A, config, signature);
  const bool b = read_k_major(Operand::B, config, signature);
  if (config.instruction == Instruction::Wgmma && size_of(signature.a.element) != 2) {
    const bool readable = config.math == Math::SplitF32 ? a && b : config.swap == Toggle::On ? a : b;
    if (!readable) return {Rule::Orientation};
  }
  const bool cuts_lines =
      (signature.grouping() == Grouping::AlongM && !a) || (signature.grouping() == Grouping::AlongK && (a || b));
  return cuts_lines && config.copy != Copy::Registers ? Verdict{Rule::GroupOrientation} : Verdict{};
}

/// Registers that a consumer needs besides its accumulators.
inline constexpr int kWorkingRegisters = 32;

constexpr Verdict check_resources(const Config& config, const Signature& signature) {
  const Blueprint blueprint = make_blueprint(config, signature);
  for (int i = 0; i < 2; ++i) {
    const OperandTile& tile = i == 0 ? blueprint.a : blueprint.b;
    const bool packed = i == 1 && signature.quantized();
    if ((tile.part_lines() % 8 != 0 && !packed) || tile.layout.panel_bytes % 16 != 0)
      return {Rule::TileLines, tile.extent()};
    if (!blueprint.specialized()) continue;
    const int lines = tile.box_lines();
    if (lines == 0 || lines % (packed ? 4 : 8) != 0 || tile.part_lines() % (lines * tile.sharers) != 0 || lines > 256 ||
        (tile.k_major && tile.run % lines != 0) || tile.layout.panel_length() * tile.layout.map_words() > 256) {
      return {Rule::Multicast, tile.lines_per_sharer()};
    }
  }
  // The assembler holds a single instruction to the registers at launch, whatever a warpgroup gains later.
  const int per_instruction = config.instruction == Instruction::Wgmma ? blueprint.accumulators.strip_values() : 0;
  if (blueprint.sum_registers + kWorkingRegisters > blueprint.consumer_registers ||
      per_instruction + kWorkingRegisters > blueprint.launch_registers) {
    return {Rule::Registers, blueprint.sum_registers};
  }
  if (blueprint.shared_bytes > shared_capacity(config.blocks_per_sm))
    return {Rule::SharedMemory, blueprint.shared_bytes};
  return {};
}

/// Instantiating this fails with the message of `kBroken`; the compiler's next lines show the offending value.
template <Rule kBroken, int kOffendingValue>
struct Require {
#define KUKRI_X(name, message) static_assert(kBroken != Rule::name, "kukri: illegal Config: " message);
  KUKRI_CONFIG_RULES(KUKRI_X)
#undef KUKRI_X
  static constexpr bool kLegal = kBroken == Rule::None;
};

}  // namespace detail

/// Says whether a complete Config (see `complete()`) is legal for these types. Every legal Config compiles and
/// computes the right answer.
constexpr Verdict check(const Config& config, const Signature& signature) {
  using namespace detail;
  // Each step relies on those before it.
  Verdict verdict = check_kinds(config, signature);
  if (verdict.legal()) verdict = check_forms(config, signature);
  if (verdict.legal()) verdict = check_ranges(config);
  if (verdict.legal()) verdict = check_warps(config);
  if (verdict.legal()) verdict = check_shapes(config, signature);
  if (verdict.legal()) verdict = check_gating(config, signature);
  if (verdict.legal()) verdict = check_orientations(config, signature);
  return verdict.legal() ? check_resources(config, signature) : verdict;
}

}  // namespace kukri
