/// @file
/// Positions and extents.
#pragma once

#include <cutlass/cutlass.h>

namespace cutlass {

template <int kDimensions, class IndexType = int, class LongIndexType = std::int64_t>
struct Coord {
  using Index = IndexType;
  using LongIndex = LongIndexType;
  static constexpr int kRank = kDimensions;

  Index idx[kRank]{};

  Coord() = default;

  /// The same along every dimension.
  KUKRI_HOST_DEVICE explicit Coord(Index value) {
    for (Index& index : idx) index = value;
  }

  KUKRI_HOST_DEVICE Coord(const Index (&values)[kRank]) {
    for (int i = 0; i < kRank; ++i) idx[i] = values[i];
  }

  KUKRI_HOST_DEVICE Index& operator[](int i) { return idx[i]; }
  KUKRI_HOST_DEVICE const Index& operator[](int i) const { return idx[i]; }
  KUKRI_HOST_DEVICE Index& at(int i) { return idx[i]; }
  KUKRI_HOST_DEVICE const Index& at(int i) const { return idx[i]; }

  KUKRI_HOST_DEVICE LongIndex product() const {
    LongIndex result = 1;
    for (const Index index : idx) result *= index;
    return result;
  }

  bool operator==(const Coord&) const = default;
};

template <class Index, class... Rest>
KUKRI_HOST_DEVICE Coord<1 + sizeof...(Rest), Index> make_Coord(Index first, Rest... rest) {
  const Index values[] = {first, static_cast<Index>(rest)...};
  return values;
}

struct MatrixCoord : Coord<2> {
  MatrixCoord() = default;
  KUKRI_HOST_DEVICE MatrixCoord(const Coord<2>& coord) : Coord(coord) {}
  KUKRI_HOST_DEVICE MatrixCoord(LongIndex row, LongIndex column) : Coord(make_Coord(static_cast<Index>(row), column)) {}

  KUKRI_HOST_DEVICE Index& row() { return idx[0]; }
  KUKRI_HOST_DEVICE const Index& row() const { return idx[0]; }
  KUKRI_HOST_DEVICE Index& column() { return idx[1]; }
  KUKRI_HOST_DEVICE const Index& column() const { return idx[1]; }
};

template <int kRows, int kColumns>
struct MatrixShape {
  static constexpr int kRow = kRows;
  static constexpr int kColumn = kColumns;
  static constexpr int kCount = kRows * kColumns;
};

}  // namespace cutlass
