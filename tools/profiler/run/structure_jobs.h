/// @file
/// Work on single elements of sparse, symmetric and triangular products.
#pragma once

#include "run/element_jobs.h"

namespace kukri::profiler {

/// Clears two of every four elements along K, which two changing from group to group.
struct Thin {
  AnyView dense;
  bool is_a;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    const Place at(dense, index);
    const s64 k = is_a ? at.column : at.row;
    const u64 group = static_cast<u64>(is_a ? at.row : at.column) << 32 | k / 4;
    const u64 pair = (group * 0x9E3779B97F4A7C15ULL >> 40) % 6;
    if ((0xCA6953 >> (4 * pair + k % 4) & 1) == 0) at.write(dense, {});
  }
};

/// Writes out the matrix that one half of a source stands for.
struct CompleteHalf {
  AnyView dense;
  AnyView source;
  Structuring structure;
  bool is_triangular;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    const Place at(dense, index);
    const bool is_stored = structure.uplo == Uplo::Lower ? at.row >= at.column : at.row <= at.column;
    AnyView stored = is_stored ? source : source.transposed();
    stored.type.conjugate = !is_stored && structure.hermitian;
    cf64 value = util::load_element(stored, at.row, at.column, at.batch);
    if (is_triangular && !is_stored) value = {};
    if (at.row == at.column && structure.diag == Diag::Unit) value = {1, 0};
    if (at.row == at.column && structure.hermitian) value.y = 0;
    at.write(dense, value);
  }
};

/// Works on each pair of expected values that lie across the diagonal from each other.
struct Reflect {
  enum class Step { AddTranspose, KeepTriangle };

  Expected* expected;
  s64 extent;
  Structuring structure;
  Step step;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    const Place at({.rows = extent, .columns = extent}, index);
    if (structure.uplo == Uplo::Lower ? at.row < at.column : at.row > at.column) return;
    Expected& own = expected[index];
    Expected& other = expected[(at.batch * extent + at.column) * extent + at.row];
    const double sign = structure.hermitian ? -1 : 1;
    if (step == Step::AddTranspose) {
      // The kernel's one sum is twice as long, and may grow as large as both together.
      own = {{own.value.x + other.value.x, own.value.y + sign * other.value.y}, 2 * (own.tolerance + other.tolerance)};
    } else if (at.row == at.column) {
      if (structure.hermitian) own.value.y = 0;
    } else {
      other = {{own.value.x, sign * own.value.y}, structure.mirrored ? own.tolerance : INFINITY};
    }
  }
};

}  // namespace kukri::profiler
