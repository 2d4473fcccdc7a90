/// @file
/// What `Fma` asks of a Config, and what it makes of one.
#pragma once

#include <kukri/warp/mma_sync_rules.h>

namespace kukri::detail {

struct FmaRules : MmaSyncRules {
  /// The inner loop is unrolled in full up to this many multiply-adds. Much longer code would not stay in the
  /// instruction cache.
  static constexpr int kMostUnrolled = 2048;

  static constexpr bool multiplies(DataType /*operand*/, Math /*math*/) { return true; }

  static constexpr Verdict check(const Config& config, const Signature& /*signature*/) {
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

  static constexpr TileShape tile(const Config& config, const Signature& signature) {
    const int bytes = size_of(signature.a.element);
    TileShape tile = MmaSyncRules::tile(config, signature);
    if (config.math == Math::Saturating) tile.m = tile.n = 64;
    if (config.mainloop != Loop::WarpSpecialized) tile.k = larger(bytes > 4 ? 8 : 16, 32 / bytes);
    return tile;
  }

  static constexpr int most_sum_registers(const Config& config) {
    return config.mainloop == Loop::Multistage ? 96 : 128;
  }

  /// Derives those of `warps`, `thread_tile` and `unroll` that follow from the others.
  static constexpr void complete(Config& config, const Signature& signature) {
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

  /// A lane takes neighbours from a line that runs across K, in one load. Lines that run along K go to the lanes in
  /// turn, which the swizzle then spreads over the banks.
  static constexpr void shape_atom(FragmentLayout& layout, GridShape each, const Config& config,
                                   const Signature& signature) {
    const int vector = smaller(4, 16 / size_of(signature.a.element));
    layout.adjacent_rows = !read_k_major(first_operand(config.swap), config, signature);
    const bool apart = read_k_major(second_operand(config.swap), config, signature);
    layout.values = {smaller(vector, lowest_bit(each.m)), apart ? 1 : smaller(vector, lowest_bit(each.n))};
  }

  static constexpr TileLayout across_k(const OperandTile& tile, int /*granule*/) {
    const auto [bytes, extent, depth, panel_bytes, permuted] = tile.layout;
    return {bytes, depth, extent, (tile.run > 0 ? tile.run : extent) * bytes, false};
  }

  /// Saturating sums are first made exactly, in a wider type.
  static constexpr void budget(Blueprint& blueprint) {
    blueprint.sum_registers *= blueprint.arithmetic.saturating ? 3 : 1;
  }

  static constexpr double rate(DataType operand, const Arithmetic& /*arithmetic*/) {
    return operand == DataType::F64 || operand == DataType::CF64 || is_integer(operand) ? 56 : 112;
  }
};

}  // namespace kukri::detail
