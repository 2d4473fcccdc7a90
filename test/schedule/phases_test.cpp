// The units of strided data gradients.
#include <gtest/gtest.h>
#include <kukri/conv/phases.h>

#include <set>

namespace kukri::test::phases_test {
namespace {

TEST(PhaseSet, VisitsEachTileOfEachPhaseOnceWithThatPhasesTaps) {
  using Set = detail::PhaseSet<2>;
  // Three taps with a stride of 2 and a padding of 1, and two taps with a stride of 3.
  const Set::Params params{{6, {{2, 2, 1, 2, 1, 1, 3}, {3, 3, 1, 3, 1, 0, 2}}}, 64};
  const int taps[] = {1, 2, 1, 2, 0, 0};
  for (const int groups : {1, 3}) {
    for (const int tiles : {1, 100}) {
      Schedule schedule = Schedule::in_tiles({128 * tiles, 64, 128, 6 * groups}, detail::ProblemParams::of(params),
                                             {.tile = {128, 64, 64}, .cluster = {1, 1}});
      schedule.units = static_cast<int>(Set::count_units(schedule));
      std::set<std::pair<int, int>> found;
      Set set;
      Region region;
      u32 unit = 0;
      for (; set.locate(schedule, unit, region); ++unit) {
        ASSERT_TRUE(region.batch < 6 * groups && region.index >= 0 && region.index < tiles);
        ASSERT_EQ(region.k_end, 64 * taps[region.batch % 6]);
        found.emplace(region.batch, region.index);
      }
      EXPECT_EQ(unit, 6 * groups * tiles);
      EXPECT_EQ(found.size(), unit);
    }
  }
}

}  // namespace
}  // namespace kukri::test::phases_test
