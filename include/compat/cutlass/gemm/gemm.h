/// @file
/// The extents of a GEMM.
#pragma once

#include <cutlass/coord.h>

namespace cutlass::gemm {

template <int kRows = 1, int kColumns = 1, int kDepth = 1>
struct GemmShape {
  static constexpr int kM = kRows;
  static constexpr int kN = kColumns;
  static constexpr int kK = kDepth;
  static constexpr int kMN = kM * kN;
  static constexpr int kMK = kM * kK;
  static constexpr int kKN = kK * kN;
  static constexpr int kMNK = kMN * kK;
  static constexpr int kCount = kMNK;
};

struct GemmCoord : Coord<3> {
  GemmCoord() = default;
  KUKRI_HOST_DEVICE GemmCoord(const Coord<3>& coord) : Coord(coord) {}
  KUKRI_HOST_DEVICE GemmCoord(LongIndex m, LongIndex n, LongIndex k)
      : Coord(make_Coord(checked(m), checked(n), checked(k))) {}

  KUKRI_HOST_DEVICE Index& m() { return idx[0]; }
  KUKRI_HOST_DEVICE const Index& m() const { return idx[0]; }
  KUKRI_HOST_DEVICE Index& n() { return idx[1]; }
  KUKRI_HOST_DEVICE const Index& n() const { return idx[1]; }
  KUKRI_HOST_DEVICE Index& k() { return idx[2]; }
  KUKRI_HOST_DEVICE const Index& k() const { return idx[2]; }

  KUKRI_HOST_DEVICE Coord<3> mnk() const { return *this; }
  KUKRI_HOST_DEVICE Coord<2> mn() const { return make_Coord(m(), n()); }
  KUKRI_HOST_DEVICE Coord<2> mk() const { return make_Coord(m(), k()); }
  KUKRI_HOST_DEVICE Coord<2> nm() const { return make_Coord(n(), m()); }
  KUKRI_HOST_DEVICE Coord<2> nk() const { return make_Coord(n(), k()); }
  KUKRI_HOST_DEVICE Coord<2> km() const { return make_Coord(k(), m()); }
  KUKRI_HOST_DEVICE Coord<2> kn() const { return make_Coord(k(), n()); }

 private:
  /// An extent that does not fit becomes one that every GEMM refuses.
  KUKRI_HOST_DEVICE static Index checked(LongIndex extent) {
    return extent == static_cast<Index>(extent) ? static_cast<Index>(extent) : -1;
  }
};

enum class SharedMemoryClearOption { kNone, kZfill, kClearLastStage };

enum class GemmUniversalMode { kGemm, kGemmSplitKParallel, kBatched, kArray, kInvalid };

}  // namespace cutlass::gemm
