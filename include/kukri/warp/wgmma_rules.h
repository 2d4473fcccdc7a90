/// @file
/// What `Wgmma` asks of a Config, and what it makes of one.
#pragma once

#include <kukri/warp/mma_sync_rules.h>

namespace kukri::detail {

/// The instruction transposes only 16-bit operands itself. Any other first operand can go through registers.
struct WgmmaRules : MmaSyncRules {
  static constexpr int kWarps = kWarpgroupWarps;

  static constexpr bool multiplies(DataType operand, Math math) {
    if (operand == DataType::F32) return math == Math::Tf32 || math == Math::SplitF32;
    return size_of(operand) <= 2 && operand != DataType::S16;
  }

  static constexpr Verdict check(const Config& config, const Signature& signature) {
    const DataType sums = arithmetic_of(config, signature.a.element).accumulator;
    const bool wide = oriented(config.tile, config.swap).n > 24 * oriented(config.warps, config.swap).n;
    const bool in_pairs = sums == DataType::F16 || (sums == DataType::S32 && wide);
    const Verdict verdict = MmaSyncRules::check(config, signature, in_pairs ? 16 : 8);
    if (!verdict.legal() || size_of(signature.a.element) == 2) return verdict;
    const bool readable =
        read_k_major(second_operand(config.swap), config, signature) &&
        (config.math != Math::SplitF32 || read_k_major(first_operand(config.swap), config, signature));
    return readable ? Verdict{} : Verdict{Rule::Orientation};
  }

  /// Swaps if the tile does not divide otherwise. If it divides either way, a lone tf32 or 8-bit operand whose lines
  /// run across K comes first.
  static constexpr bool swaps(const Config& config, const Signature& signature) {
    if (config.warps.n % kWarps != 0) return false;
    if (config.warps.m % kWarps != 0) return true;
    if (config.tile.n % 64 != 0) return false;
    if (config.tile.m % 64 != 0) return true;
    const bool a = read_k_major(Operand::A, config, signature);
    if (size_of(signature.a.element) != 2 && a != read_k_major(Operand::B, config, signature)) return a;
    return swapping_lengthens_lines(config, signature) && config.tile.n != 192;
  }

  static constexpr TileShape tile(const Config& config, const Signature& signature) {
    const bool crowded =
        config.teams > 1 || arithmetic_of(config, signature.a.element).promoted || signature.b_needs.decoded();
    return {128, crowded ? 128 : 256, 128 / size_of(signature.a.element)};
  }

  static constexpr bool transposes(Operand operand, const Config& config, const Signature& signature) {
    const int bytes = size_of(signature.a.element);
    // Gathering single bytes into registers keeps up with narrow instructions only.
    return bytes != 2 && (operand == second_operand(config.swap) || config.math == Math::SplitF32 ||
                          (bytes == 1 && oriented(config.tile, config.swap).n > 64));
  }

  /// Stacking warpgroups along the rows comes first, since wide instructions read the least shared memory.
  static constexpr GridShape kArrangements[] = {{8, 1}, {12, 1}, {4, 1}, {4, 2}, {8, 2}};
  static constexpr GridShape kPlainestWarps{4, 1};
  static constexpr int most_sum_registers(const Config& /*config*/) { return 256; }

  static constexpr int adjacent_rows(const FragmentLayout& /*fragment*/) { return 64; }

  /// The instructions that lie side by side in a strip. Halves start on whole groups of eight lines.
  static constexpr int sections(const Config& config, DataType operand) {
    const int columns = oriented(config.tile, config.swap).n / oriented(config.warps, config.swap).n;
    return arithmetic_of(config, operand).promoted && columns > 208 && columns % 16 == 0 && config.width_step == 0 ? 2
                                                                                                                   : 1;
  }

  /// It runs ahead on operands in shared memory, with nothing to promote.
  static constexpr void budget(Blueprint& blueprint) {
    const bool k_major = blueprint.tile(first_operand(blueprint.config.swap)).k_major;
    blueprint.feeds_registers = blueprint.decodes || (!k_major && size_of(blueprint.signature.a.element) != 2);
    blueprint.multiplies_ahead = !blueprint.arithmetic.promoted && !blueprint.feeds_registers;
    if (!blueprint.arithmetic.promoted) return;
    blueprint.sections = sections(blueprint.config, blueprint.signature.a.element);
    blueprint.sum_registers += blueprint.accumulators.strip_values() / blueprint.sections;
  }

  static constexpr double rate(DataType operand, const Arithmetic& arithmetic) {
    return 4096.0 / size_of(operand) / (arithmetic.split ? 1.5 : 1);
  }
};

}  // namespace kukri::detail
