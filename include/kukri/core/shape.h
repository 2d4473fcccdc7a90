/// @file
/// Extents and positions in the M, N and K dimensions of a GEMM.
#pragma once

namespace kukri {

/// The extents of a tile, in elements.
struct TileShape {
  int m = 0;
  int n = 0;
  int k = 0;

  bool operator==(const TileShape&) const = default;
};

/// How many of something stand along M and along N.
struct GridShape {
  int m = 0;
  int n = 0;

  bool operator==(const GridShape&) const = default;
};

/// A position: `m` is the row and `n` the column.
struct Coord {
  int m = 0;
  int n = 0;

  bool operator==(const Coord&) const = default;
};

/// A factor of a product.
enum class Operand { A, B };

namespace detail {

/// A dimension of a product.
enum class Axis { None, M, N, K };

}  // namespace detail

}  // namespace kukri
