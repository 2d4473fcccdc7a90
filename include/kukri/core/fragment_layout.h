/// @file
/// Which thread holds which accumulator.
#pragma once

#include <kukri/core/shape.h>
#include <kukri/core/utility.h>

namespace kukri {

/// Maps (thread, value) to (row, column) for the accumulators of a team.
///
/// The unit is an *atom*, a small dense block that one warp holds: 16 x 8 for the tensor cores. A warp holds
/// `atoms.m` *strips* of `atoms.n` adjacent atoms each, and the strips of the team's warps interleave. Values are
/// numbered by strip, then atom, then row, then column.
///
/// All of this is in the instruction's orientation. If `transposed`, its rows are the tile's columns.
struct FragmentLayout {
  GridShape lanes{};   ///< The lanes of a warp within an atom.
  GridShape values{};  ///< The values of a lane within an atom.
  GridShape atoms{};   ///< The atoms of a warp.
  GridShape warps{};   ///< The warps of a team, numbered down the rows first.
  bool transposed = false;
  bool adjacent_rows = false;  ///< Whether a lane's rows in an atom are neighbours, as its columns always are.

  /// The height of an atom.
  KUKRI_HOST_DEVICE constexpr int atom_rows() const { return lanes.m * values.m; }

  /// The width of an atom.
  KUKRI_HOST_DEVICE constexpr int atom_columns() const { return lanes.n * values.n; }

  /// What a lane holds of an atom.
  KUKRI_HOST_DEVICE constexpr int atom_values() const { return values.m * values.n; }

  /// The width of a strip.
  KUKRI_HOST_DEVICE constexpr int strip_columns() const { return atoms.n * atom_columns(); }

  /// What a lane holds of a strip.
  KUKRI_HOST_DEVICE constexpr int strip_values() const { return atoms.n * atom_values(); }

  /// Accumulators per thread.
  KUKRI_HOST_DEVICE constexpr int size() const { return atoms.m * strip_values(); }

  /// The first element of a warp's strip.
  KUKRI_HOST_DEVICE constexpr Coord strip_origin(int warp, int strip) const {
    return {(strip * warps.m + warp % warps.m) * atom_rows(), warp / warps.m * strip_columns()};
  }

  /// The position of a lane's value within a strip.
  KUKRI_HOST_DEVICE constexpr Coord within_strip(int lane, int value) const {
    const int atom = value / atom_values();
    const int row = value % atom_values() / values.n;
    return {adjacent_rows ? lane / lanes.n * values.m + row : row * lanes.m + lane / lanes.n,
            atom * atom_columns() + lane % lanes.n * values.n + value % values.n};
  }

  /// The number of the value at a thread's row `i` and column `j`.
  KUKRI_HOST_DEVICE constexpr int value_index(int i, int j) const {
    return i / values.m * strip_values() + j / values.n * atom_values() + i % values.m * values.n + j % values.n;
  }

  /// Converts between the instruction's orientation and the tile's, either way.
  KUKRI_HOST_DEVICE constexpr Coord orient(Coord at) const { return transposed ? Coord{at.n, at.m} : at; }

  /// The position in the tile of one value of one thread of the team.
  KUKRI_HOST_DEVICE constexpr Coord coord(int thread, int value) const {
    const Coord origin = strip_origin(thread / 32, value / strip_values());
    const Coord within = within_strip(thread % 32, value % strip_values());
    return orient({origin.m + within.m, origin.n + within.n});
  }
};

/// The calling thread's place in the team that computes a tile.
struct TeamMember {
  int team = 0;
  int warp = 0;  ///< Within the team. The compiler knows it to be the same for all lanes.
  int lane = 0;
};

}  // namespace kukri
