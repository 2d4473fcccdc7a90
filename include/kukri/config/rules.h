/// @file
/// Which Configs are legal, and why the others are not.
#pragma once

#include <kukri/config/fit.h>

namespace kukri {
namespace detail {

inline constexpr int kMaxStages = 32;

constexpr bool within(int value, int least, int most) { return least <= value && value <= most; }

constexpr bool can_multiply(Instruction instruction, DataType operand, Math math) {
  return ask_mma(instruction, [&](auto mma) { return mma.multiplies(operand, math); });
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

/// The rules that an operand brings, and those that follow from its needs.
constexpr Verdict check_operand(Operand operand, const Config& config, const Signature& signature) {
  const OperandNeeds& needs = signature.needs(operand);
  for (const Aspect& aspect : needs) {
    if (!aspect.allows(aspect, config, signature, operand)) return {Rule::OfAnOperand, config.tile.k, aspect.rule};
  }
  const bool alone = (operand == Operand::A ? config.cluster.n : config.cluster.m) == 1;
  if (needs.filler != Filler::Library && needs.filler != Filler::Derived && !alone) return {Rule::OwnIterator};
  if (needs.own() || needs.filler == Filler::Derived) {
    const bool as_it_is = !includes(config.transpose, operand) && !arithmetic_of(config, signature.a.element).split;
    return as_it_is && (needs.filler != Filler::Tma || config.copy == Copy::Tma) ? Verdict{}
                                                                                 : Verdict{Rule::OwnIterator};
  }
  const bool cuts_lines = signature.is_cut(operand, read_k_major(operand, config, signature));
  return cuts_lines && config.copy != Copy::Registers ? Verdict{Rule::DividedLines} : Verdict{};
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
  if (blocks > 8 && config.width_step == 0) return {Rule::ClusterSize, blocks};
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
  if (m % ask_mma(config.instruction, [](auto mma) { return mma.kWarps; }) != 0) return {Rule::WgmmaWarps, m};
  const bool fit =
      config.mainloop == Loop::Multistage ? m * n <= 32 : m * n % kWarpgroupWarps == 0 && config.teams * m * n <= 16;
  return fit ? Verdict{} : Verdict{Rule::Warps, config.teams * m * n};
}

/// Whether the tile divides into instructions.
constexpr Verdict check_shapes(const Config& config, const Signature& signature) {
  const Arithmetic arithmetic = arithmetic_of(config, signature.a.element);
  if (config.tile.k % 8 != 0 || config.tile.k * size_of(signature.a.element) % (arithmetic.split ? 64 : 32) != 0) {
    return {Rule::TileDepth, config.tile.k};
  }
  const Verdict verdict = ask_mma(config.instruction, [&](auto mma) { return mma.check(config, signature); });
  if (!verdict.legal()) return verdict;
  const FragmentLayout fragment = accumulator_layout(config, signature);
  const int atoms = fragment.transposed ? fragment.atoms.m : fragment.atoms.n;
  if (atoms % signature.sums() != 0) return {Rule::Interleaving, config.tile.n};
  // The kernel that adds up slices holds several of each patch at once.
  const int block = signature.row_block();
  const bool in_one_warp = !fragment.transposed &&
                           (fragment.strip_columns() / signature.sums() | config.width_step) % block == 0 &&
                           (config.partition == Partition::Whole || block <= 16);
  return block == 1 || in_one_warp ? Verdict{} : Verdict{Rule::RowBlock, block};
}

constexpr Verdict check_elastic(const Config& config, const Signature& signature) {
  if (config.width_step == 0) return {};
  const Arithmetic arithmetic = arithmetic_of(config, signature.a.element);
  const int depth_bytes = config.tile.k * size_of(signature.a.element);
  const bool by_wgmma = config.instruction == Instruction::Wgmma && size_of(arithmetic.accumulator) == 4 &&
                        !arithmetic.split && depth_bytes % 128 == 0;
  const bool by_library = !signature.a_needs.own() && !signature.b_needs.own();
  const bool whole =
      oriented(config.warps, config.swap).n == 1 && signature.needs(second_operand(config.swap)).matrices == 1;
  const bool divides = config.width_step > 0 && config.width_step % (is_integer(signature.a.element) ? 16 : 8) == 0 &&
                       oriented(config.tile, config.swap).n % config.width_step == 0;
  return by_wgmma && by_library && whole && divides && config.cluster.m <= 2 && config.cluster.n <= 2
             ? Verdict{}
             : Verdict{Rule::Elastic, config.width_step};
}

/// Some launch must have the fields that are set.
constexpr Verdict check_fit(const Blueprint& blueprint) {
  const Config& config = blueprint.config;
  if (config.width == 0 && config.launch_cluster == TileShape{} && config.launch_stages == 0) return {};
  if (!blueprint.elastic()) return {Rule::Fit, config.width};
  TileShape cluster = config.launch_cluster;
  set_default(cluster, {1, 1, 1});
  const int width = config.width != 0 ? config.width : width_granule(blueprint, cluster);
  return can_fit(blueprint, width, cluster, config.launch_stages) ? Verdict{} : Verdict{Rule::Fit, width};
}

/// Registers that a consumer needs besides its accumulators.
inline constexpr int kWorkingRegisters = 32;

constexpr Verdict check_resources(const Config& config, const Signature& signature) {
  const Blueprint blueprint = make_blueprint(config, signature);
  for (int i = 0; i < 2; ++i) {
    OperandTile tile = i == 0 ? blueprint.a : blueprint.b;
    if (blueprint.narrows(static_cast<Operand>(i)) && tile.k_major) tile.sharers = 1;  // See `width_granule()`.
    const bool packed = signature.needs(static_cast<Operand>(i)).encoded();
    if ((tile.part_lines() % 8 != 0 && !packed) || tile.layout.panel_bytes % 16 != 0)
      return {Rule::TileLines, tile.extent()};
    if (!blueprint.specialized() || signature.needs(static_cast<Operand>(i)).by_threads()) continue;
    const int lines = tile.box_lines();
    if (blueprint.elastic() && tile.part_lines() > 256) return {Rule::Multicast, tile.part_lines()};
    if (lines == 0 || (packed ? lines * tile.layout.panel_bytes % 128 : lines % 8) != 0 ||
        tile.part_lines() % (lines * tile.sharers) != 0 || lines > 256 || (tile.k_major && tile.run % lines != 0) ||
        tile.layout.panel_length() * tile.layout.map_words() > 256) {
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
  return check_fit(blueprint);
}

}  // namespace detail

/// Says whether a complete Config (see `complete()`) is legal for these types. Every legal Config compiles and
/// computes the right answer.
constexpr Verdict check(const Config& config, const Signature& signature) {
  using namespace detail;
  // Each step relies on those before it.
  Verdict verdict = check_kinds(config, signature);
  if (verdict.legal() && config.mainloop == Loop::Direct) return DirectRules::check(config, signature);
  if (verdict.legal() && config.spread != 0) return {Rule::Direct, config.spread};
  if (verdict.legal()) verdict = check_operand(Operand::A, config, signature);
  if (verdict.legal()) verdict = check_operand(Operand::B, config, signature);
  if (verdict.legal()) verdict = check_ranges(config);
  if (verdict.legal()) verdict = check_warps(config);
  if (verdict.legal()) verdict = check_shapes(config, signature);
  if (verdict.legal()) verdict = check_elastic(config, signature);
  return verdict.legal() ? check_resources(config, signature) : verdict;
}

}  // namespace kukri
