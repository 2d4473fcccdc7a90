/// @file
/// Joins the values of a warp's lanes.
#pragma once

#include <kukri/reduction/monoid.h>

namespace kukri::detail {

/// A value in whole words.
template <class T>
struct alignas(larger(alignof(T), alignof(u32))) Padded {
  T value;
};

/// See kukri/warp/shuffle.h. Host code reads functors too, and cannot include that.
template <class T>
KUKRI_HOST_DEVICE T shuffle_value(const T& value, int source);

/// Gives each lane the join of its value and those of the lanes that differ from it in the bits of `kLanes`.
template <class Monoid, int kLanes>
KUKRI_HOST_DEVICE typename Monoid::Value join_lanes(typename Monoid::Value total, int lane) {
  KUKRI_UNROLL
  for (int bit = 1; bit < 32; bit *= 2) {
    if ((kLanes & bit) == 0) continue;
    const auto other = shuffle_value(total, lane ^ bit);
    const bool second = !kCommutes<Monoid> && (lane & bit) != 0;
    total = Monoid::join(second ? other : total, second ? total : other);
  }
  return total;
}

}  // namespace kukri::detail
