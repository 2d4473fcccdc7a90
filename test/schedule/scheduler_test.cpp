#include <gtest/gtest.h>
#include <kukri/schedule/scheduler.h>

#include <map>
#include <random>

namespace kukri::test {
namespace {

template <class Swizzle>
void expect_each_tile_once(const Schedule& schedule, const Swizzle& swizzle, int clusters) {
  const auto [m, n, k, batch_count] = schedule.problem;
  std::map<std::tuple<int, int, int>, int> visits;
  for (int block = 0; block < clusters * schedule.cluster.m * schedule.cluster.n; ++block) {
    const int rank = block / clusters;
    const BlockPlace place{block % clusters, clusters, {rank % schedule.cluster.m, rank / schedule.cluster.m}};
    for (const Work& work : Scheduler<Swizzle>(schedule, swizzle, place)) {
      if (work.row < m && work.column < n) ++visits[{work.batch, work.row, work.column}];
    }
  }
  EXPECT_EQ(visits.size(), batch_count * detail::ceil_div(m, schedule.tile.m) * detail::ceil_div(n, schedule.tile.n));
  for (const auto& [tile, count] : visits) EXPECT_EQ(count, 1);
}

TEST(Scheduler, VisitsEachTileOnce) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (int trial = 0; trial < 200; ++trial) {
    const Config config{.tile = {64, 32, 16}, .cluster = {up_to(2), up_to(3)}};
    const Schedule schedule = Schedule::make({up_to(1500), up_to(700), up_to(99), up_to(3)}, config);
    expect_each_tile_once(schedule, LinearSwizzle{trial % 2 == 0}, up_to(20));
    expect_each_tile_once(schedule, BandedSwizzle{trial % 2 == 0, up_to(30)}, up_to(20));
  }
}

TEST(BandedSwizzle, TurnsAtTheEndOfABand) {
  const BandedSwizzle swizzle{.along_m = true, .band = 2};
  const Coord path[] = {{0, 0}, {1, 0}, {0, 1}, {1, 1}, {2, 1}, {2, 0}};
  for (int i = 0; i < 6; ++i) EXPECT_EQ(swizzle(i, {3, 2}), path[i]);
}

}  // namespace
}  // namespace kukri::test
