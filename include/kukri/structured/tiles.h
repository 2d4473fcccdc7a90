/// @file
/// The problem set of structured products: it leaves out the tiles and the terms that a triangle lacks.
#pragma once

#include <kukri/arch/math.h>
#include <kukri/schedule/problem_set.h>
#include <kukri/structured/triangle.h>

namespace kukri::detail {

/// The units that touch one triangle of a square matrix. A *line* is a row of units of the lower triangle, or a column
/// of the upper. Lines form bands, in each of which a rectangle is swept across, and then the stairs at its end.
struct Staircase {
  int lines = 0;   ///< Of a band. Bands start where a corner of a unit lies on the diagonal.
  int length = 0;  ///< By which each band's rectangle is longer than the one before.
  int stairs = 0;  ///< The units at the end of a whole band.

  /// A unit's extents across a line and along it.
  KUKRI_HOST_DEVICE static constexpr GridShape unit_of(const Schedule& schedule, Uplo uplo) {
    const GridShape unit{schedule.tile.m * schedule.cluster.m, schedule.tile.n * schedule.cluster.n};
    return uplo == Uplo::Lower ? unit : GridShape{unit.n, unit.m};
  }

  /// Of the first `count` lines of a matrix of `extent`.
  KUKRI_HOST_DEVICE static constexpr s64 count_units(GridShape unit, s64 count, s64 extent) {
    s64 units = 0;
    for (s64 line = 1; line <= count; ++line) units += ceil_div<s64>(smaller(extent, line * unit.m), unit.n);
    return units;
  }

  static constexpr Staircase of(GridShape unit) {
    constexpr int kBandElements = 2048;  // About the side of what one wave covers.
    int side = unit.m;
    while (side % unit.n != 0) side += unit.m;
    side *= larger(1, kBandElements / side);
    return {side / unit.m, side / unit.n, static_cast<int>(count_units(unit, side / unit.m, side))};
  }

  /// The line of a unit, and its place in that.
  KUKRI_HOST_DEVICE Coord find(u32 index, GridShape unit, int all_lines, int extent) const {
    int first = 0;
    int swept = 0;
    for (; first + lines < all_lines && index >= static_cast<u32>(lines * swept + stairs); swept += length) {
      index -= lines * swept + stairs;
      first += lines;
    }
    const u32 height = smaller(lines, all_lines - first);
    if (index < height * swept) {
      const u32 place = arch::quotient(index, height);
      return {static_cast<int>(first + index - place * height), static_cast<int>(place)};
    }
    index -= height * swept;
    for (int line = 0;; ++line) {
      const u32 count = arch::quotient(smaller(extent - first * unit.m, (line + 1) * unit.m) + unit.n - 1, unit.n);
      if (index < count) return {first + line, static_cast<int>(swept + index)};
      index -= count;
    }
  }
};

/// The `ProblemSetPolicy` of a batch of products in which D, A or B may be a triangle.
class TriangleSet {
 public:
  struct Half {
    bool given = false;
    Uplo uplo = Uplo::Lower;

    KUKRI_HOST_DEVICE constexpr bool is(Uplo which) const { return given && uplo == which; }
  };

  struct Params {
    Half a{};
    Half b{};
    Half d{};
    bool mirrored = false;
    bool hermitian = false;
    bool crossed = false;
    bool in_place = false;
    s16 stretch = 1;  ///< The places along the kernel's K for each of the operands'.
    Staircase order{};
  };

  KUKRI_HOST_DEVICE static double count_units(const Schedule& schedule) {
    const Half d = schedule.params<Params>().d;
    const double count = schedule.problem.batch_count;
    if (!d.given) return count * schedule.grid.m * schedule.grid.n;
    const int lines = d.uplo == Uplo::Lower ? schedule.grid.m : schedule.grid.n;
    const s64 each = Staircase::count_units(Staircase::unit_of(schedule, d.uplo), lines, schedule.problem.m);
    return count * static_cast<double>(each);
  }

  /// A line of units takes the terms up to its far end.
  KUKRI_HOST_DEVICE static ExpectedWork expect(const Schedule& schedule) {
    const Params& params = schedule.params<Params>();
    const auto share = [](Half half, int lines) { return half.given ? 0.5 + 0.5 / lines : 1; };
    return {1.0 * schedule.units,
            schedule.k_steps * share(params.a, schedule.grid.m) * share(params.b, schedule.grid.n)};
  }

  KUKRI_HOST_DEVICE static bool locate(const Schedule& whole, u32 unit, Region& region) {
    if (unit >= static_cast<u32>(whole.units)) return false;
    // The index is 0, which the compiler cannot tell. It would keep every divisor's reciprocal from unit to unit, and
    // the producer has no registers for them.
    const Schedule& schedule = (&whole)[unit >> 31];
    const Params& params = schedule.params<Params>();
    const bool sloped = params.a.given || params.b.given;
    if (!sloped && !params.d.given) return BatchSet::locate(schedule, unit, region);

    if (sloped) unit = there_and_back(schedule, unit);
    const u32 per_matrix = arch::quotient(schedule.units, schedule.problem.batch_count);
    const u32 batch = arch::quotient(unit, per_matrix);
    const u32 index = unit - batch * per_matrix;
    const Coord at = params.d.given ? in_triangle(schedule, index) : longest_first(schedule, index);
    const GridShape size = Staircase::unit_of(schedule, Uplo::Lower);
    region = {.grid = {1, 1},
              .batch = static_cast<int>(batch),
              .row_begin = at.m * size.m,
              .row_end = schedule.problem.m,
              .k_end = schedule.problem.k,
              .k_steps = schedule.k_steps,
              .column_begin = at.n * size.n};
    if (sloped) skip_zeros(schedule, size, region);
    return true;
  }

 private:
  /// Turns every other wave round, so that a cluster with a long unit of one gets a short one of the next.
  KUKRI_HOST_DEVICE static u32 there_and_back(const Schedule& schedule, u32 unit) {
    if (unit < static_cast<u32>(schedule.shared_units)) return unit;
    const u32 wave = arch::quotient(unit - schedule.shared_units, schedule.clusters);
    const u32 first = schedule.shared_units + wave * schedule.clusters;
    const u32 last = smaller<u32>(first + schedule.clusters, schedule.units) - 1;
    return wave % 2 == 0 ? unit : first + (last - unit);
  }

  KUKRI_HOST_DEVICE static Coord in_triangle(const Schedule& schedule, u32 index) {
    const Params& params = schedule.params<Params>();
    const bool lower = params.d.uplo == Uplo::Lower;
    const Coord at = params.order.find(index, Staircase::unit_of(schedule, params.d.uplo),
                                       lower ? schedule.grid.m : schedule.grid.n, schedule.problem.m);
    return lower ? at : Coord{at.n, at.m};
  }

  KUKRI_HOST_DEVICE static Coord longest_first(const Schedule& schedule, u32 index) {
    const Params& params = schedule.params<Params>();
    const auto [rows, columns] = schedule.grid;
    const u32 length = params.a.given ? columns : rows;
    const auto line = static_cast<int>(arch::quotient(index, length));
    const auto place = static_cast<int>(index - line * length);
    if (params.a.given) return {params.a.uplo == Uplo::Lower ? rows - 1 - line : line, place};
    return {place, params.b.uplo == Uplo::Upper ? columns - 1 - line : line};
  }

  /// Narrows K to the steps in which both operands have something for the unit.
  KUKRI_HOST_DEVICE static void skip_zeros(const Schedule& schedule, GridShape size, Region& region) {
    const Params& params = schedule.params<Params>();
    const u32 depth = schedule.tile.k / params.stretch;
    u32 first = 0;
    u32 end = schedule.k_steps;
    const auto from = [&](u32 k) { first = larger(first, arch::quotient(k, depth)); };
    const auto before = [&](u32 k) { end = smaller(end, arch::quotient(k + depth - 1, depth)); };
    if (params.a.is(Uplo::Upper)) from(region.row_begin);
    if (params.b.is(Uplo::Lower)) from(region.column_begin);
    if (params.a.is(Uplo::Lower)) before(region.row_begin + size.m);
    if (params.b.is(Uplo::Upper)) before(region.column_begin + size.n);
    if (first >= end) first = end = 0;
    region.k_begin = static_cast<int>(first * schedule.tile.k);
    region.k_end = static_cast<int>(smaller<u32>(schedule.problem.k, end * schedule.tile.k));
    region.k_steps = static_cast<int>(end - first);
  }
};

}  // namespace kukri::detail
