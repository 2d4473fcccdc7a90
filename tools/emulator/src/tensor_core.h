/// @file
/// The arithmetic of one warp's share of a tensor-core instruction.
#pragma once

#include <kukri/core/types.h>

#include <array>
#include <cstddef>
#include <span>

namespace kukri::emulator {

/// The elements of one row of A or one column of B, in the order of K.
using Line = std::array<std::byte, 32>;

struct ProductTypes {
  DataType a;
  DataType b;
  DataType accumulator;
};

/// D += A B with the H100's rounding. `d` holds `a.size()` rows of `b.size()` accumulators each.
void multiply(const ProductTypes& types, std::span<const Line> a, std::span<const Line> b, void* d);

/// Where value `index` of a lane's accumulators is in such a `d` of `columns` columns.
constexpr int accumulator_position(int lane, int index, int columns) {
  return (lane / 4 + 8 * (index / 2 % 2)) * columns + 8 * (index / 4) + 2 * (lane % 4) + index % 2;
}

}  // namespace kukri::emulator
