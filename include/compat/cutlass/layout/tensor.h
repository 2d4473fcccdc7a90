/// @file
/// The layout of images.
#pragma once

#include <cutlass/tensor_coord.h>

namespace cutlass::layout {

/// Its strides are those of a pixel, a row and an image.
class TensorNHWC {
 public:
  using Index = int;
  using LongIndex = std::int64_t;
  using TensorCoord = Tensor4DCoord;
  using Stride = Coord<3>;
  static constexpr int kRank = 4;
  static constexpr int kStrideRank = 3;

  KUKRI_HOST_DEVICE TensorNHWC(const Stride& stride = {}) : stride_(stride) {}
  KUKRI_HOST_DEVICE TensorNHWC(Index pixel, Index row, Index image) : stride_(make_Coord(pixel, row, image)) {}

  KUKRI_HOST_DEVICE static TensorNHWC packed(const TensorCoord& extent) {
    return {extent.c(), extent.w() * extent.c(), extent.h() * extent.w() * extent.c()};
  }

  KUKRI_HOST_DEVICE LongIndex operator()(const TensorCoord& at) const {
    return at.c() + LongIndex{at.w()} * stride_[0] + LongIndex{at.h()} * stride_[1] + LongIndex{at.n()} * stride_[2];
  }
  KUKRI_HOST_DEVICE LongIndex capacity(const TensorCoord& extent) const { return LongIndex{extent.n()} * stride_[2]; }
  KUKRI_HOST_DEVICE Stride& stride() { return stride_; }
  KUKRI_HOST_DEVICE Stride stride() const { return stride_; }
  KUKRI_HOST_DEVICE Index& stride(int i) { return stride_[i]; }
  KUKRI_HOST_DEVICE Index stride(int i) const { return stride_[i]; }

 private:
  Stride stride_;
};

}  // namespace cutlass::layout
