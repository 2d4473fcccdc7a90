/// @file
/// Threadblock swizzles: the order in which the tiles of one matrix are computed.
#pragma once

#include <kukri/arch/math.h>
#include <kukri/core/part.h>

namespace kukri {
namespace detail {

template <class T, bool kLoud>
constexpr bool is_swizzle() {
  KUKRI_NEEDS("a swizzle", "a const operator()(index, grid) that returns a Coord",
              { fixed(0, GridShape{}) } -> Gives<Coord>)
  return true;
}

}  // namespace detail

/// Maps each index below `grid.m * grid.n` to a different position in `grid`. A position is one cluster's tiles, and
/// neighbouring indices run at the same time. The object is a kernel parameter.
///
/// @code
/// struct Backwards {
///   __host__ __device__ Coord operator()(int index, GridShape grid) const {
///     return LinearSwizzle{}(grid.m * grid.n - 1 - index, grid);
///   }
/// };
/// using Kernel = KernelFor<Traits>::WithSwizzle<Backwards>;
/// @endcode
template <class T>
concept ThreadblockSwizzle = detail::is_swizzle<T, false>();

/// Whole columns of tiles one after another, or whole rows.
struct LinearSwizzle {
  bool along_m = true;

  KUKRI_HOST_DEVICE Coord operator()(int index, GridShape grid) const {
    return along_m ? Coord{index % grid.m, index / grid.m} : Coord{index / grid.n, index % grid.n};
  }
};

/// Cuts the grid into bands and sweeps each in the opposite direction to the one before. The tiles that run together
/// then form a near square, which needs the fewest operand bytes, and a band starts on operands that are still in L2.
struct BandedSwizzle {
  bool along_m = true;  ///< Whether consecutive indices step along M, across a band that extends along N.
  int band = 8;         ///< Positions across a band. At least 1.

  KUKRI_HOST_DEVICE Coord operator()(int index, GridShape grid) const {
    const u32 across = along_m ? grid.m : grid.n;
    const u32 along = along_m ? grid.n : grid.m;
    const u32 full_width = detail::smaller<u32>(band, across);
    const u32 number = arch::quotient(index, full_width * along);
    const u32 within = index - number * full_width * along;
    const u32 width = detail::smaller(full_width, across - number * full_width);
    const u32 step = arch::quotient(within, width);
    const auto fast = static_cast<int>(number * full_width + within - step * width);
    const auto slow = static_cast<int>(number % 2 == 0 ? step : along - 1 - step);
    return along_m ? Coord{fast, slow} : Coord{slow, fast};
  }
};

}  // namespace kukri
