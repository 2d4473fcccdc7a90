/// @file
/// Matrix layouts.
#pragma once

#include <cutlass/coord.h>

namespace cutlass::layout {

/// A layout whose elements are adjacent along dimension `kAlong`.
template <int kAlong>
class Strided {
 public:
  using Index = int;
  using LongIndex = std::int64_t;
  using TensorCoord = MatrixCoord;
  using Stride = Coord<1, LongIndex>;
  static constexpr int kRank = 2;
  static constexpr int kStrideRank = 1;

  KUKRI_HOST_DEVICE Strided(LongIndex ld = 0) : stride_(ld) {}

  template <class AnyIndex>
  KUKRI_HOST_DEVICE Strided(Coord<1, AnyIndex> stride) : Strided(stride[0]) {}

  KUKRI_HOST_DEVICE static Strided packed(const MatrixCoord& extent) { return extent[kAlong]; }

  KUKRI_HOST_DEVICE LongIndex operator()(const MatrixCoord& at) const {
    return at[1 - kAlong] * stride_[0] + at[kAlong];
  }
  KUKRI_HOST_DEVICE LongIndex capacity(const MatrixCoord& extent) const { return extent[1 - kAlong] * stride_[0]; }
  KUKRI_HOST_DEVICE Stride& stride() { return stride_; }
  KUKRI_HOST_DEVICE Stride stride() const { return stride_; }
  KUKRI_HOST_DEVICE LongIndex& stride(int i) { return stride_[i]; }
  KUKRI_HOST_DEVICE LongIndex stride(int i) const { return stride_[i]; }

 private:
  Stride stride_;
};

using RowMajor = Strided<1>;
using ColumnMajor = Strided<0>;

template <class Layout>
struct LayoutTranspose;

template <int kAlong>
struct LayoutTranspose<Strided<kAlong>> {
  using type = Strided<1 - kAlong>;
};

struct NoPermute {};

template <int kInterleave>
struct RowMajorInterleaved {
  static_assert(kInterleave < 0, "kukri: the CUTLASS 2.x layer does not cover interleaved layouts");
};

template <int kInterleave>
struct ColumnMajorInterleaved : RowMajorInterleaved<kInterleave> {};

}  // namespace cutlass::layout
