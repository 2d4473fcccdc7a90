/// @file
/// What `MmaSync` asks of a Config, and what it makes of one. The other MMAs' rules say where they differ from these.
#pragma once

#include <kukri/config/verdict.h>
#include <kukri/core/blueprint.h>

namespace kukri::detail {

/// The lanes of a warp, in the instruction's orientation.
inline constexpr GridShape kLaneGrid{8, 4};

/// Whether the lines that the kernel reads run along K.
constexpr bool read_k_major(Operand operand, const Config& config, const Signature& signature) {
  return signature.k_major(operand) != includes(config.transpose, operand);
}

/// Whether swapping gets a column-major D stored in long lines.
constexpr bool swapping_lengthens_lines(const Config& config, const Signature& signature) {
  return signature.d().layout == ColumnMajor && (config.tile.m == 0 || config.tile.m >= config.tile.n);
}

/// Shapes are in the instruction's orientation.
struct MmaSyncRules {
  static constexpr int kWarps = 1;  ///< That run one instruction together.

  static constexpr bool multiplies(DataType operand, Math math) {
    return operand != DataType::S16 && operand != DataType::CF32 && (operand != DataType::F32 || math == Math::Tf32);
  }

  /// Whether the tile divides into instructions, which come `columns` at a time.
  static constexpr Verdict check(const Config& config, const Signature& /*signature*/, int columns = 16) {
    if (config.thread_tile != GridShape{}) return {Rule::ThreadTile, config.thread_tile.m};
    if (config.unroll != 0) return {Rule::Unroll, config.unroll};
    const GridShape tile = oriented(config.tile, config.swap);
    const GridShape warps = oriented(config.warps, config.swap);
    if (tile.m % (16 * warps.m) != 0) return {Rule::TileRows, tile.m};
    if (tile.n % (columns * warps.n) != 0 || tile.n > 256 * warps.n) return {Rule::TileColumns, tile.n};
    return {};
  }

  // The defaults of a Config, in the order in which they are derived.

  static constexpr bool swaps(const Config& config, const Signature& signature) {
    return swapping_lengthens_lines(config, signature) && config.warps == GridShape{} &&
           config.thread_tile == GridShape{};
  }

  static constexpr TileShape tile(const Config& config, const Signature& signature) {
    const int bytes = size_of(signature.a.element);
    const int side = size_of(sum_type(signature.a.element)) > 4 ? 64 : 128;
    // Releasing a stage makes a warp wait for its loads, so those that read it into registers take deep ones.
    if (config.mainloop == Loop::WarpSpecialized) return {side, side, 32};
    return {side, side, (bytes <= 4 ? 64 : 128) / bytes};
  }

  /// Whether an operand whose lines run across K must be read the other way, or is read much faster so.
  static constexpr bool transposes(Operand /*operand*/, const Config& /*config*/, const Signature& /*signature*/) {
    return false;
  }

  /// The arrangements of warps to try. Each warp loads the least if its part is square.
  static constexpr GridShape kArrangements[] = {{2, 2}, {2, 4}, {4, 2}, {4, 1}, {1, 4}, {4, 4},
                                                {2, 1}, {1, 2}, {1, 1}, {8, 1}, {16, 1}};
  static constexpr GridShape kPlainestWarps{2, 2};

  /// That a default arrangement gives a thread. Its operands need registers too.
  static constexpr int most_sum_registers(const Config& /*config*/) { return 128; }

  /// Derives the fields that only this instruction has.
  static constexpr void complete(Config& /*config*/, const Signature& /*signature*/) {}

  // Layouts and needs.

  /// Sets a lane's values within an atom, if it has `each` in all.
  static constexpr void shape_atom(FragmentLayout& layout, GridShape /*each*/, const Config& /*config*/,
                                   const Signature& /*signature*/) {
    layout.values = {2, 2};
  }

  /// The rows of the first operand that the warps of one instruction find side by side.
  static constexpr int adjacent_rows(const FragmentLayout& fragment) {
    const int warps = lowest_bit(fragment.warps.m);
    return 16 * (warps == fragment.warps.m ? warps * fragment.atoms.m : warps);
  }

  /// For a tile whose lines run across K. A warp's part of it, `granule` long, must not straddle panels unevenly.
  static constexpr TileLayout across_k(const OperandTile& tile, int granule) {
    return TileLayout::make(tile.layout.element_bytes, tile.layout.length, tile.layout.lines, granule | tile.run);
  }

  /// Adjusts `sum_registers`, and decides how the instruction is fed.
  static constexpr void budget(Blueprint& /*blueprint*/) {}

  /// An H100 SM's peak rate, in real multiply-adds a cycle.
  static constexpr double rate(DataType operand, const Arithmetic& /*arithmetic*/) {
    return size_of(operand) >= 8 ? 128 : 4096.0 / size_of(operand) * (is_fp8(operand) ? 0.25 : 0.6);
  }
};

}  // namespace kukri::detail
