// The units of structured products.
#include <gtest/gtest.h>
#include <kukri/structured/tiles.h>

#include <algorithm>
#include <set>

namespace kukri::test::triangle_test {
namespace {

using detail::Staircase;
using detail::TriangleSet;

Schedule schedule_of(TriangleSet::Params params, int extent, TileShape tile, int clusters, int batch_count = 1) {
  Schedule schedule = Schedule::in_tiles({extent, extent, extent, batch_count}, {}, {.tile = tile, .cluster = {1, 1}});
  params.order = Staircase::of(Staircase::unit_of(schedule, params.d.uplo));
  schedule.problem_params = detail::ProblemParams::of(params);
  schedule.units = static_cast<int>(TriangleSet::count_units(schedule));
  schedule.clusters = clusters;
  return schedule;
}

TEST(TriangleSet, VisitsEachTileThatTouchesTheTriangleOnce) {
  for (const Uplo uplo : {Uplo::Lower, Uplo::Upper}) {
    for (const TileShape tile : {TileShape{128, 128, 64}, {256, 128, 64}, {128, 208, 64}, {192, 40, 64}}) {
      for (const int extent : {1, 129, 2048, 2049, 3333, 7000}) {
        const Schedule schedule = schedule_of({.d = {true, uplo}}, extent, tile, 132, 2);
        std::multiset<std::array<int, 3>> expected;
        std::multiset<std::array<int, 3>> found;
        for (int row = 0; row < extent; row += tile.m) {
          for (int column = 0; column < extent; column += tile.n) {
            if (uplo == Uplo::Lower ? column < row + tile.m : row < column + tile.n)
              expected.insert({{0, row, column}, {1, row, column}});
          }
        }
        Region region;
        for (u32 unit = 0; TriangleSet::locate(schedule, unit, region); ++unit)
          found.insert({region.batch, region.row_begin, region.column_begin});
        ASSERT_EQ(found, expected) << extent << " in " << tile.m << " x " << tile.n;
      }
    }
  }
}

TEST(TriangleSet, HalvesTheStepsOfATriangularOperandAndSharesThemEvenly) {
  for (const TriangleSet::Half half : {TriangleSet::Half{true, Uplo::Lower}, {true, Uplo::Upper}}) {
    for (const TriangleSet::Params& params : {TriangleSet::Params{.a = half}, {.b = half}}) {
      const Schedule schedule = schedule_of(params, 4096, {128, 128, 32}, 132);
      std::vector<int> steps(schedule.clusters);
      int total = 0;
      Region region;
      for (u32 unit = 0; TriangleSet::locate(schedule, unit, region); ++unit) {
        steps[unit % schedule.clusters] += region.k_steps;
        total += region.k_steps;
      }
      EXPECT_EQ(total, 32 * (4 * 32 * 33 / 2));
      EXPECT_LE(std::ranges::max(steps), 1.03 * total / schedule.clusters);
    }
  }
}

}  // namespace
}  // namespace kukri::test::triangle_test
