#include <gtest/gtest.h>
#include <kukri/operand/any_operand.h>
#include <kukri/schedule/scheduler.h>
#include <algorithm>

#include <map>
#include <random>
#include <set>

namespace kukri::test::scheduler_test {
namespace {

/// What the blocks of a grid do between them.
struct Coverage {
  using Tile = std::tuple<int, int, int>;  // Batch, row, column.
  std::map<Tile, std::multiset<std::pair<int, int>>> ranges;
  std::map<Tile, std::vector<Slice>> slices;
};

template <class Scheduler>
Coverage walk(const Schedule& schedule, const typename Scheduler::Swizzle& swizzle, int clusters, int layers) {
  Coverage coverage;
  const auto [m, n] = schedule.cluster;
  for (int block = 0; block < clusters * m * n * layers; ++block) {
    const int rank = block / clusters;
    for (const Work& work :
         Scheduler(schedule, swizzle, {block % clusters, clusters, {rank % m, rank / m % n}, rank / m / n, layers})) {
      EXPECT_EQ(work.k_steps, std::max(1, detail::ceil_div(work.k_end - work.k_begin, schedule.tile.k)));
      if (work.row >= work.row_end || work.column >= schedule.problem.n) continue;
      auto& ranges = coverage.ranges[{work.batch, work.row, work.column}];
      if (work.k_begin < work.k_end) ranges.emplace(work.k_begin, work.k_end);
      if (rank == 0 && work.slice.count > 1) coverage.slices[{work.batch, work.row, work.column}].push_back(work.slice);
    }
  }
  return coverage;
}

/// The slices of a tile agree, and each has a place in the workspace of its own.
void expect_distinct_partials(const Coverage& coverage, const Schedule& schedule) {
  std::set<int> places;
  for (const auto& [tile, slices] : coverage.slices) {
    for (const Slice& slice : slices) {
      EXPECT_TRUE(slice.count == std::ssize(slices) && slice.index < slice.count &&
                  slice.first_partial == slices[0].first_partial);
      const int place = slice.first_partial + slice.index;
      EXPECT_TRUE(place < schedule.shares + schedule.shared_units && places.insert(place).second);
    }
  }
}

void expect_each_step_once(Coverage coverage, const Schedule& schedule, Grouping grouping) {
  expect_distinct_partials(coverage, schedule);
  const ProblemShape& problem = schedule.problem;
  for (int batch = 0; batch < problem.batch_count; ++batch) {
    const std::pair group{batch == 0 ? 0 : schedule.params<Groups>().values[batch - 1],
                          schedule.params<Groups>().values[batch]};
    const auto [row_begin, row_end] = grouping == Grouping::AlongM ? group : std::pair{0, problem.m};
    const auto [k_begin, k_end] = grouping == Grouping::AlongK ? group : std::pair{0, problem.k};
    for (int row = row_begin; row < row_end; row += schedule.tile.m) {
      for (int column = 0; column < problem.n; column += schedule.tile.n) {
        const auto visited = coverage.ranges.extract({batch, row, column});
        ASSERT_FALSE(visited.empty());
        int k = k_begin;
        for (const auto& [begin, end] : visited.mapped()) EXPECT_EQ(std::exchange(k, end), begin);
        EXPECT_EQ(k, k_end);
      }
    }
  }
  EXPECT_TRUE(coverage.ranges.empty());
}

template <class KPartition, class ProblemSet>
void try_random_problems(Partition partition, Grouping grouping) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (int trial = 0; trial < 60; ++trial) {
    const Config config{
        .tile = {64, 32, 16}, .cluster = {up_to(2), up_to(3), up_to(2)}, .partition = partition, .slices = up_to(6)};
    const ProblemShape problem{up_to(600), up_to(300), up_to(200) - 1, up_to(4)};
    std::vector<int> ends(problem.batch_count);
    for (int& end : ends) end = up_to(1 + (grouping == Grouping::AlongK ? problem.k : problem.m)) - 1;
    std::ranges::sort(ends);
    Schedule schedule =
        Schedule::in_tiles(problem, detail::ProblemParams::of(group_ends(ends.data(), problem.batch_count)), config);
    schedule.units = static_cast<int>(ProblemSet::count_units(schedule));
    schedule.share(partition, config.slices, up_to(20));
    const bool along_m = trial % 2 == 0;
    expect_each_step_once(
        walk<Scheduler<LinearSwizzle, KPartition, ProblemSet>>(schedule, {along_m}, up_to(20), config.cluster.k),
        schedule, grouping);
    expect_each_step_once(walk<Scheduler<BandedSwizzle, KPartition, ProblemSet>>(schedule, {along_m, up_to(9)},
                                                                                 up_to(20), config.cluster.k),
                          schedule, grouping);
  }
}

template <class KPartition>
void try_every_problem_set(Partition partition) {
  try_random_problems<KPartition, BatchSet>(partition, Grouping::None);
  try_random_problems<KPartition, detail::GroupSet<detail::Axis::M>>(partition, Grouping::AlongM);
  try_random_problems<KPartition, detail::GroupSet<detail::Axis::K>>(partition, Grouping::AlongK);
}

TEST(Scheduler, WholeKVisitsEachStepOnce) { try_every_problem_set<WholeK>(Partition::Whole); }
TEST(Scheduler, SplitKVisitsEachStepOnce) { try_every_problem_set<SplitK>(Partition::SplitK); }
TEST(Scheduler, StreamKVisitsEachStepOnce) { try_every_problem_set<StreamK>(Partition::StreamK); }

TEST(BandedSwizzle, TurnsAtTheEndOfABand) {
  const BandedSwizzle swizzle{.along_m = true, .band = 2};
  const Coord path[] = {{0, 0}, {1, 0}, {0, 1}, {1, 1}, {2, 1}, {2, 0}};
  for (int i = 0; i < 6; ++i) EXPECT_EQ(swizzle(i, {3, 2}), path[i]);
}

}  // namespace
}  // namespace kukri::test::scheduler_test
