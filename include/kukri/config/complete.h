/// @file
/// Derives the fields that a Config leaves unset.
#pragma once

#include <kukri/config/rules.h>

namespace kukri {
namespace detail {

/// The fastest instruction that suits the types and the fields that are set.
constexpr Instruction default_instruction(const Config& config, const Signature& signature) {
  const DataType operand = signature.a.element;
  if (config.thread_tile != GridShape{} || config.unroll != 0) return Instruction::Fma;
  const bool multistage =
      config.mainloop == Loop::Multistage || config.copy == Copy::Async || config.copy == Copy::Registers;
  // Where K is cut anywhere, lines must run across it.
  const bool is_cut = signature.is_cut(Operand::A, true) || signature.is_cut(Operand::B, true);
  const auto stays_across = [&](Operand x) {
    return !signature.k_major(x) && signature.needs(x).filler == Filler::Derived;
  };
  const bool readable = !(is_cut || (stays_across(Operand::A) && stays_across(Operand::B))) || size_of(operand) == 2;
  if (!multistage && readable && can_multiply(Instruction::Wgmma, operand, config.math)) return Instruction::Wgmma;
  return can_multiply(Instruction::MmaSync, operand, config.math) ? Instruction::MmaSync : Instruction::Fma;
}

/// The mainloop that runs on every GPU, unless a part of the Config needs the other.
constexpr Loop default_mainloop(const Config& config) {
  const bool specialized = config.instruction == Instruction::Wgmma || config.copy == Copy::Tma || config.teams > 1 ||
                           config.cluster.m > 1 || config.cluster.n > 1;
  return specialized ? Loop::WarpSpecialized : Loop::Multistage;
}

/// Whether only copies of single elements can fetch an operand, whichever way its lines run.
constexpr bool is_cut_both_ways(Operand operand, const Signature& signature) {
  return !signature.needs(operand).own() && signature.is_cut(operand, true) && signature.is_cut(operand, false);
}

constexpr Toggle default_swap(const Config& config, const Signature& signature) {
  const bool swaps = signature.b_needs.encoded() ||
                     (!signature.a_needs.encoded() && signature.row_block() == 1 &&
                      ask_mma(config.instruction, [&](auto mma) { return mma.swaps(config, signature); }));
  return swaps ? Toggle::On : Toggle::Off;
}

constexpr TileShape default_tile(const Config& config, const Signature& signature) {
  const TileShape tile = ask_mma(config.instruction, [&](auto mma) { return mma.tile(config, signature); });
  const auto [m, n] = oriented(tile, config.swap);
  const int record = larger(signature.a_needs.encoding.depth, signature.b_needs.encoding.depth);
  return {m, larger(n, signature.row_block() * signature.sums()), record > 0 ? record : tile.k};
}

/// Whether an operand must be read the other way, or is read much faster so.
constexpr bool needs_transposing(Operand operand, const Config& config, const Signature& signature) {
  if (config.copy == Copy::Registers || !signature.needs(operand).repackable()) return false;
  const bool k_major = signature.k_major(operand);
  if (signature.is_cut(operand, k_major)) return true;
  return !k_major && !signature.is_cut(operand, true) &&
         ask_mma(config.instruction, [&](auto mma) { return mma.transposes(operand, config, signature); });
}

/// What a launch asks of an elastic kernel has no say in the kernel's own defaults.
constexpr Config without_fit(Config config) {
  config.width = config.launch_stages = 0;
  config.launch_cluster = {};
  return config;
}

/// The first arrangement of warps that can hold the tile, or else the one that gives the clearest refusal.
template <class Rules>
constexpr GridShape default_warps(const Config& config, const Signature& signature) {
  const GridShape tile = oriented(config.tile, config.swap);
  const auto with = [&](GridShape warps) {
    Config trial = without_fit(config);
    set_default(trial.warps.m, oriented(warps, config.swap).m);
    set_default(trial.warps.n, oriented(warps, config.swap).n);
    trial.stages = 2;
    Rules::complete(trial, signature);
    return trial;
  };
  for (const GridShape warps : Rules::kArrangements) {
    if (config.teams > 1 && warps.m * warps.n > kWarpgroupWarps) continue;
    if (warps == GridShape{2, 4} && tile.m > tile.n && tile.m % 64 == 0) continue;
    const Config trial = with(warps);
    const Rule broken = check(trial, signature).broken;
    if (broken != Rule::None && broken != Rule::SharedMemory) continue;
    if (make_blueprint(trial, signature).sum_registers <= Rules::most_sum_registers(config)) return trial.warps;
  }
  return with(Rules::kPlainestWarps).warps;
}

/// As many stages as fit, up to the number that hides the latency of DRAM. The multistage mainloop keeps to the
/// shared memory that every GPU has.
constexpr int default_stages(Config config, const Signature& signature) {
  constexpr int kPortableBytes = 99 * 1024;
  const bool multistage = config.mainloop == Loop::Multistage;
  if (config.copy == Copy::Registers) return 2;
  config = without_fit(config);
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
  if (config.mainloop == Loop::Direct) return DirectRules::complete(config, signature);
  if (is_cut_both_ways(Operand::A, signature) || is_cut_both_ways(Operand::B, signature) ||
      signature.a_needs.unknown_extents)
    set_default(config.copy, Copy::Registers);
  set_default(config.instruction, default_instruction(config, signature));
  set_default(config.mainloop, default_mainloop(config));
  set_default(config.copy, config.mainloop == Loop::Multistage ? Copy::Async : Copy::Tma);
  set_default(config.teams, 1);
  set_default(config.blocks_per_sm, 1);
  set_default(config.cluster, {1, 1, 1});
  set_default(config.partition, config.slices > 1 ? Partition::SplitK : Partition::Whole);
  set_default(config.swizzle, Swizzle::Banded);
  set_default(config.swap, default_swap(config, signature));
  set_default(config.tile, default_tile(config, signature));
  set_default(config.transpose, transposing(needs_transposing(Operand::A, config, signature),
                                            needs_transposing(Operand::B, config, signature)));
  ask_mma(config.instruction, [&](auto mma) {
    mma.complete(config, signature);
    if (config.warps.m == 0 || config.warps.n == 0) config.warps = default_warps<decltype(mma)>(config, signature);
    mma.complete(config, signature);
  });
  if (config.stages == 0) config.stages = default_stages(config, signature);
  return config;
}

}  // namespace kukri
