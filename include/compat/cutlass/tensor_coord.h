/// @file
/// Positions and extents in images.
#pragma once

#include <cutlass/coord.h>

namespace cutlass {

struct Tensor4DCoord : Coord<4> {
  Tensor4DCoord() = default;
  KUKRI_HOST_DEVICE Tensor4DCoord(const Coord<4>& coord) : Coord(coord) {}
  KUKRI_HOST_DEVICE Tensor4DCoord(LongIndex n, LongIndex h, LongIndex w, LongIndex c)
      : Coord(make_Coord(static_cast<Index>(n), h, w, c)) {}

  KUKRI_HOST_DEVICE Index& n() { return idx[0]; }
  KUKRI_HOST_DEVICE const Index& n() const { return idx[0]; }
  KUKRI_HOST_DEVICE Index& h() { return idx[1]; }
  KUKRI_HOST_DEVICE const Index& h() const { return idx[1]; }
  KUKRI_HOST_DEVICE Index& w() { return idx[2]; }
  KUKRI_HOST_DEVICE const Index& w() const { return idx[2]; }
  KUKRI_HOST_DEVICE Index& c() { return idx[3]; }
  KUKRI_HOST_DEVICE const Index& c() const { return idx[3]; }
};

}  // namespace cutlass
