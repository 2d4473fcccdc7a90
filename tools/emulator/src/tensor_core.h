/// @file
/// The arithmetic of one warp's share of a tensor-core instruction.
#pragma once

#include <kukri/core/mma_operation.h>

#include <array>
#include <cstddef>
#include <span>

namespace kukri::emulator {

inline constexpr int kWarpRows = 16;

/// The elements of one row of A or one column of B, in the order of K. A sparse row has 32 bytes of values,
/// and then their places.
using Line = std::array<std::byte, 64>;

/// D += A B with the H100's rounding. `d` holds `a.size()` rows of `b.size()` accumulators each.
void multiply(const MmaOperation& operation, std::span<const Line> a, std::span<const Line> b, void* d);

/// Copies a lane's registers of an operand into its 16 rows or 8 columns. Returns whether any places ascend.
bool place_fragment(const MmaOperation& operation, int lane, const void* registers, std::span<Line> lines);

/// As `multiply()`, for accumulators in the registers of a warp's lanes.
void multiply_fragments(const MmaOperation& operation, std::span<const Line> a, std::span<const Line> b,
                        std::span<void* const, 32> accumulators, bool accumulate);

}  // namespace kukri::emulator
