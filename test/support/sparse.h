/// @file
/// 2:4 matrices for tests.
#pragma once

#include "support/matrix.h"

namespace kukri::test {

/// `pattern_a` in one of the six pairs of each four along a row, which changes from group to group and row to row.
inline cf64 pattern_2_of_4(s64 line, s64 k, s64 batch) {
  constexpr int kPairs[] = {0b0011, 0b0101, 0b1001, 0b0110, 0b1010, 0b1100};
  return (kPairs[(line + k / 4) % 6] >> k % 4 & 1) != 0 ? pattern_a(line, k, batch) : cf64{};
}

}  // namespace kukri::test
