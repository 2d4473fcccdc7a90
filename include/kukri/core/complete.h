/// @file
/// Derives the fields that a Config leaves unset.
#pragma once

#include <kukri/core/rules.h>

namespace kukri {
namespace detail {

template <class T>
constexpr void set_default(T& field, T value) {
  if (field == T{}) field = value;
}

/// The fastest instruction that suits the types and the fields that are set.
constexpr Instruction default_instruction(const Config& config, const Signature& signature) {
  const DataType operand = signature.a.element;
  if (config.thread_tile != GridShape{} || config.unroll != 0) return Instruction::Fma;
  const bool multistage =
      config.mainloop == Loop::Multistage || config.copy == Copy::Async || config.copy == Copy::Registers;
  const bool groups_allow = signature.grouping() != Grouping::AlongK || size_of(operand) == 2;
  if (!multistage && groups_allow && can_multiply(Instruction::Wgmma, operand, config.math)) return Instruction::Wgmma;
  return can_multiply(Instruction::MmaSync, operand, config.math) ? Instruction::MmaSync : Instruction::Fma;
}

/// The mainloop that runs on every GPU, unless a part of the Config needs the other.
constexpr Loop default_mainloop(const Config& config) {
  const bool specialized = config.instruction == Instruction::Wgmma || config.copy == Copy::Tma || config.teams > 1 ||
                           config.cluster.m > 1 || config.cluster.n > 1;
  return specialized ? Loop::WarpSpecialized : Loop::Multistage;
}

/// Swaps if the tile does not divide otherwise. If it divides either way, a lone tf32 operand whose lines run across K
/// comes first, where `wgmma` can take it from registers; and else a column-major D gets to be stored in long lines.
constexpr Toggle default_swap(const Config& config, const Signature& signature) {
  const auto [m, n, k] = config.tile;
  const auto toggle = [](bool on) { return on ? Toggle::On : Toggle::Off; };
  if (signature.quantized()) return Toggle::On;
  const bool long_lines = signature.d().layout == ColumnMajor && (m == 0 || m >= n);
  if (config.instruction != Instruction::Wgmma) {
    return toggle(long_lines && config.warps == GridShape{} && config.thread_tile == GridShape{});
  }
  if (config.warps.n % kWarpgroupWarps != 0) return Toggle::Off;
  if (config.warps.m % kWarpgroupWarps != 0) return Toggle::On;
  if (n % 64 != 0) return Toggle::Off;
  if (m % 64 != 0) return Toggle::On;
  const bool a = read_k_major(Operand::A, config, signature);
  const bool b = read_k_major(Operand::B, config, signature);
  return toggle(size_of(signature.a.element) != 2 && a != b ? a : long_lines && n != 192);
}

/// In the instruction's orientation.
constexpr GridShape default_tile(const Config& config, const Signature& signature) {
  const Arithmetic arithmetic = arithmetic_of(config, signature.a.element);
  if (config.instruction == Instruction::Wgmma)
    return {128, config.teams > 1 || arithmetic.promoted || signature.quantized() ? 128 : 256};
  const bool wide = size_of(arithmetic.sum) > 4 || (config.instruction == Instruction::Fma && arithmetic.saturating);
  return wide ? GridShape{64, 64} : GridShape{128, 128};
}

constexpr int default_depth(const Config& config, const Signature& signature) {
  const int bytes = size_of(signature.a.element);
  if (signature.quantized()) return WeightRecord(signature.b_form.weights).depth;
  // Releasing a stage makes a warp wait for its loads, so those that read it into registers take deep ones.
  if (config.mainloop == Loop::WarpSpecialized && config.instruction != Instruction::Wgmma)
    return larger(bytes > 8 ? 16 : 32, 32 / bytes);
  if (config.instruction == Instruction::Fma) return larger(bytes > 4 ? 8 : 16, 32 / bytes);
  return (config.mainloop == Loop::Multistage && bytes <= 4 ? 64 : 128) / bytes;
}

/// Whether an operand must be read the other way, or is read much faster so.
constexpr bool needs_transposing(Operand operand, const Config& config, const Signature& signature) {
  const bool k_major = stored_k_major(operand, signature);
  if (config.copy == Copy::Registers || (operand == Operand::B && signature.quantized())) return false;
  if (signature.grouping() == Grouping::AlongK) return k_major;
  if (k_major) return false;
  if (signature.grouping() == Grouping::AlongM && operand == Operand::A) return true;
  const int bytes = size_of(signature.a.element);
  if (config.instruction != Instruction::Wgmma || bytes == 2) return false;
  // Gathering single bytes into registers keeps up with narrow instructions only.
  return operand == second_operand(config.swap) || config.math == Math::SplitF32 ||
         (bytes == 1 && oriented(config.tile, config.swap).n > 64);
}

constexpr Transpose transposing(bool a, bool b) {
  if (a) return b ? Transpose::Both : Transpose::A;
  return b ? Transpose::B : Transpose::None;
}

/// The inner loop of the FMA kernels is unrolled in full up to this many multiply-adds. Much longer code would not
/// stay in the instruction cache.
inline constexpr int kMostUnrolled = 2048;

/// Derives those of `warps`, `thread_tile` and `unroll` that follow from the others.
constexpr void complete_fma(Config& config, const Signature& signature) {
  if (config.instruction != Instruction::Fma) return;
  const auto derive = [](int tile, int lanes, int& warps, int& each) {
    if (warps == 0 && each > 0) warps = larger(1, tile / lanes / each);
    if (each == 0 && warps > 0) each = tile / lanes / warps;
  };
  const GridShape lanes = oriented(kLaneGrid, config.swap);
  derive(config.tile.m, lanes.m, config.warps.m, config.thread_tile.m);
  derive(config.tile.n, lanes.n, config.warps.n, config.thread_tile.n);
  const s64 per_step = s64{config.thread_tile.m} * config.thread_tile.n;
  if (per_step <= 0 || config.tile.k <= 0) return;
  const auto most = static_cast<int>(kMostUnrolled / (is_complex(signature.a.element) ? 4 : 1) / per_step);
  set_default(config.unroll,
              config.tile.k <= most ? config.tile.k : smaller(lowest_bit(config.tile.k), floor_power_of_two(most)));
}

/// The first arrangement of warps that can hold the tile. For `wgmma`, stacking warpgroups along the instruction's
/// rows comes first, since wide instructions read the least shared memory. The others want square parts.
constexpr GridShape default_warps(const Config& config, const Signature& signature) {
  constexpr GridShape kForWgmma[] = {{8, 1}, {12, 1}, {4, 1}, {4, 2}, {8, 2}};
  constexpr GridShape kForOthers[] = {{2, 2}, {2, 4}, {4, 2}, {4, 1}, {1, 4}, {4, 4}, {2, 1}, {1, 2}, {1, 1}};
  const bool wgmma = config.instruction == Instruction::Wgmma;
  const GridShape tile = oriented(config.tile, config.swap);
  const auto with = [&](GridShape warps) {
    Config trial = config;
    set_default(trial.warps.m, oriented(warps, config.swap).m);
    set_default(trial.warps.n, oriented(warps, config.swap).n);
    trial.stages = 2;
    complete_fma(trial, signature);
    return trial;
  };
  for (int i = 0; i < (wgmma ? 5 : 9); ++i) {
    const GridShape warps = wgmma ? kForWgmma[i] : kForOthers[i];
    if (config.teams > 1 && warps.m * warps.n > kWarpgroupWarps) continue;
    if (warps == GridShape{2, 4} && tile.m > tile.n && tile.m % 64 == 0) continue;
    const Config trial = with(warps);
    const Rule broken = check(trial, signature).broken;
    if (broken != Rule::None && broken != Rule::SharedMemory) continue;
    // Other instructions hold their operands in registers too.
    const int most = config.instruction == Instruction::Fma && config.mainloop == Loop::Multistage ? 96 : 128;
    if (wgmma || make_blueprint(trial, signature).sum_registers <= most) return trial.warps;
  }
  return with(wgmma ? GridShape{4, 1} : GridShape{2, 2}).warps;  // The plainest one gives the clearest refusal.
}

/// As many stages as fit, up to the number that hides the latency of DRAM. The multistage mainloop keeps to the
/// shared memory that every GPU has.
constexpr int default_stages(Config config, const Signature& signature) {
  constexpr int kPortableBytes = 99 * 1024;
  const bool multistage = config.mainloop == Loop::Multistage;
  if (config.copy == Copy::Registers) return 2;
  for (config.stages = multistage ? 4 : 12; config.stages > 2; --config.stages) {
    if (!check(config, signature).legal()) continue;
    if (!multistage || make_blueprint(config, signature).shared_bytes <= kPortableBytes) break;
  }
  return config.stages;
}

}  // namespace detail

/// Fills in the unset fields of a Config, except those that are chosen per problem. Fields that are set stay as they
/// are, legal or not.
constexpr Config complete(Config config, const Signature& signature) {
  using namespace detail;
  set_default(config.instruction, default_instruction(config, signature));
  set_default(config.mainloop, default_mainloop(config));
  set_default(config.copy, config.mainloop == Loop::Multistage ? Copy::Async : Copy::Tma);
  set_default(config.teams, 1);
  set_default(config.blocks_per_sm, 1);
  set_default(config.cluster.m, 1);
  set_default(config.cluster.n, 1);
  set_default(config.cluster.k, 1);
  set_default(config.partition, config.slices > 1 ? Partition::SplitK : Partition::Whole);
  set_default(config.swizzle, Swizzle::Banded);
  set_default(config.swap, default_swap(config, signature));

  const GridShape tile = oriented(default_tile(config, signature), config.swap);
  set_default(config.tile.m, tile.m);
  set_default(config.tile.n, tile.n);
  set_default(config.tile.k, default_depth(config, signature));
  set_default(config.transpose, transposing(needs_transposing(Operand::A, config, signature),
                                            needs_transposing(Operand::B, config, signature)));

  complete_fma(config, signature);
  if (config.warps.m == 0 || config.warps.n == 0) config.warps = default_warps(config, signature);
  complete_fma(config, signature);
  if (config.stages == 0) config.stages = default_stages(config, signature);
  return config;
}

}  // namespace kukri
