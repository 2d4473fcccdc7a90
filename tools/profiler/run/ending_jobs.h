/// @file
/// The reference's work for an `Ending`. Each job takes expected values that are numbered by batch, row and column.
#pragma once

#include "run/conv_reference.h"
#include "run/element_jobs.h"
#include "run/structure_jobs.h"

namespace kukri::profiler {

inline constexpr int kRotaryHead = 128;

/// Of the f32 in which the kernels do these steps, with some room.
inline constexpr double kEndingError = 0x1p-21;

/// Turns the halves of each whole head.
struct Turn {
  const Expected* values;
  Expected* turned;
  s64 rows;
  s64 columns;
  AnyView positions;
  AnyView frequencies;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    const s64 column = index % columns;
    turned[index] = values[index];
    if (column / kRotaryHead >= columns / kRotaryHead) return;
    const Expected& own = values[index];
    const Expected& other = values[index - column + (column ^ kRotaryHead / 2)];
    const double angle = util::load_element(positions, 0, index / columns % rows, 0).x *
                         util::load_element(frequencies, 0, column % (kRotaryHead / 2), 0).x;
    const double sign = column % kRotaryHead < kRotaryHead / 2 ? -1 : 1;
    turned[index] = {
        {own.value.x * cos(angle) + sign * other.value.x * sin(angle), 0},
        own.tolerance + other.tolerance + kEndingError * (4 + angle / 4) * (fabs(own.value.x) + fabs(other.value.x))};
  }
};

/// Adds up the weighted rows that a chain leads to each element of the result.
struct AddRows {
  const Expected* values;
  Expected* sums;
  AnyView result;
  AnyView weights;
  const int* first;
  const int* next;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    const Place at(result, index);
    Expected sum{};
    double magnitude = 0;
    int count = 0;
    for (int row = first[at.row]; row >= 0; row = next[row], ++count) {
      const Expected& term = values[(at.batch * weights.columns + row) * result.columns + at.column];
      const double weight = util::load_element(weights, 0, row, 0).x;
      sum = {{sum.value.x + weight * term.value.x, 0}, sum.tolerance + weight * term.tolerance};
      magnitude += fabs(weight * term.value.x);
    }
    sums[index] = {sum.value, sum.tolerance + kEndingError * count * magnitude};
  }
};

/// Expects each block over the scale that the kernel has given it, and NaN if that is not the right one.
struct DivideByScales {
  const Expected* values;
  Expected* quotients;
  AnyView scales;
  s64 columns;
  double most;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    const Place at(scales, index);
    const s64 first = (at.batch * scales.rows + at.row) * columns + 128 * at.column;
    const s64 end = first + detail::smaller<s64>(128, columns - 128 * at.column);
    double largest = 0;
    double tolerance = 0;
    for (s64 i = first; i < end; ++i) {
      largest = fmax(largest, fabs(values[i].value.x));
      tolerance = fmax(tolerance, values[i].tolerance);
    }
    const double scale = util::load_element(scales, at.row, at.column, at.batch).x;
    const bool right = fabs(scale * most - largest) <= tolerance + kEndingError * largest + 0x1p-100;
    for (s64 i = first; i < end; ++i)
      quotients[i] = right ? Expected{{values[i].value.x / scale, 0}, values[i].tolerance / scale + kEndingError * most}
                           : Expected{{NAN, 0}, 0};
  }
};

/// Reduces a row, a column or a matrix. The kernel's choice of an index stands if its value may be the best.
struct ReduceValues {
  const Expected* values;
  Expected* expected;
  AnyView result;
  AnyView picked;
  s64 rows;
  s64 columns;
  PortKind kind;
  Reduce reduce;

  KUKRI_HOST_DEVICE void operator()(s64 index) const {
    const bool whole = kind == PortKind::PerMatrix;
    const s64 per_matrix = whole ? 1 : kind == PortKind::PerRow ? rows : columns;
    const s64 batch = index / per_matrix;
    const Terms terms{values + batch * rows * columns + index % per_matrix * (kind == PortKind::PerRow ? columns : 1),
                      kind == PortKind::PerColumn ? columns : 1, rows * columns / per_matrix};
    if (reduce == Reduce::Pick) {
      expected[index] = terms[static_cast<s64>(util::load_element(picked, 0, index % rows, 0).x)];
    } else if (!detail::gives_index(reduce)) {
      expected[index] = total(terms);
    } else if (const auto* const found = static_cast<const int*>(result.data); !whole) {
      expected[index] = exactly(best(terms, found[index]));
    } else {
      const s64 place = best(terms, found[3 * index] * columns + found[3 * index + 1]);
      expected[3 * index] = exactly(place / columns);
      expected[3 * index + 1] = exactly(place % columns);
      expected[3 * index + 2] = exactly(batch);
    }
  }

 private:
  struct Terms {
    const Expected* first;
    s64 stride;
    s64 count;

    KUKRI_HOST_DEVICE const Expected& operator[](s64 i) const { return first[i * stride]; }
  };

  KUKRI_HOST_DEVICE static Expected exactly(s64 value) { return {{static_cast<double>(value), 0}, 0}; }

  KUKRI_HOST_DEVICE double signed_value(const Expected& term) const {
    return reduce == Reduce::AbsMax                            ? fabs(term.value.x)
           : reduce == Reduce::Min || reduce == Reduce::ArgMin ? -term.value.x
                                                               : term.value.x;
  }

  KUKRI_HOST_DEVICE s64 best(const Terms& terms, s64 found) const {
    s64 place = 0;
    for (s64 i = 1; i < terms.count; ++i) place = signed_value(terms[i]) > signed_value(terms[place]) ? i : place;
    if (found < 0 || found >= terms.count) return place;
    const double gap = signed_value(terms[place]) - signed_value(terms[found]);
    return gap <= terms[place].tolerance + terms[found].tolerance ? found : place;
  }

  KUKRI_HOST_DEVICE Expected total(const Terms& terms) const {
    const double extreme = signed_value(terms[best(terms, -1)]);
    const bool adds = reduce == Reduce::Sum;
    double sum = 0;
    double tolerance = 0;
    for (s64 i = 0; i < terms.count; ++i) {
      const double value = terms[i].value.x;
      sum += adds ? value : exp(value - extreme);
      tolerance =
          adds ? tolerance + terms[i].tolerance + 4 * kEndingError * fabs(value) : fmax(tolerance, terms[i].tolerance);
    }
    if (adds) return {{sum, 0}, tolerance};
    if (reduce == Reduce::LogSumExp) return {{extreme + log(sum), 0}, tolerance + kEndingError * (32 + fabs(extreme))};
    return {{reduce == Reduce::Min ? -extreme : extreme, 0}, tolerance};
  }
};

// clang-format off
#define KUKRI_ELEMENT_JOBS(X)                                                                                \
  X(Fill) X(Dequantize) X(MakeOperand) X(AddTerms) X(TakeSide) X(Envelop) X(Turn) X(AddRows) X(DivideByScales) \
  X(ReduceValues) X(Convolve) X(JoinSlices) X(Thin) X(CompleteHalf) X(Reflect) X(LeaveOut)
// clang-format on

}  // namespace kukri::profiler
