// The search, on a made-up GPU whose fastest kernel the first guess is far from.
#include "run/explorer.h"

#include <gtest/gtest.h>
#include <kukri/config/complete.h>
#include <kukri/library/config_text.h>

#include <algorithm>

namespace kukri::test::explorer_test {
namespace {

using namespace profiler;

constexpr Signature kSignature{.a = {DataType::BF16, RowMajor},
                               .b = {DataType::BF16, ColumnMajor},
                               .port_count = 1,
                               .ports = {{PortKind::Store, {DataType::BF16}}}};

double made_up_time(const Config& config) {
  return 100 + std::abs(config.tile.m - 128) + std::abs(config.tile.n - 176) + std::abs(config.stages - 4) +
         (config.cluster.k == 2 ? 0 : 20);
}

/// All that it tries, the fastest first.
std::vector<Config> explore(const Config& request, bool keeps_k_whole) {
  Explorer explorer(kSignature, {{complete({.tile = {64, 64}, .stages = request.stages}, kSignature)}}, {request},
                    keeps_k_whole);
  std::vector<Config> tried;
  for (int round = 0; round < 40; ++round) {
    for (const Guess& guess : explorer.next(16)) {
      EXPECT_TRUE(check(guess.config, kSignature).legal());
      EXPECT_EQ(std::ranges::count(tried, guess.config), 0);
      explorer.record(guess, made_up_time(tried.emplace_back(guess.config)));
    }
  }
  std::ranges::sort(tried, {}, made_up_time);
  return tried;
}

TEST(Explorer, ClimbsToTheFastestKernel) { EXPECT_EQ(made_up_time(explore({}, false)[0]), 100); }

TEST(Explorer, KeepsToItsRequestAndLeavesKWhole) {
  const std::vector<Config> tried = explore({.stages = 3}, true);
  EXPECT_EQ(made_up_time(tried[0]), 121);
  for (const Config& config : tried)
    EXPECT_TRUE(config.stages == 3 && config.cluster.k == 1 && config.partition == Partition::Whole);
}

TEST(Explorer, PrintsAWinnerBriefly) {
  const Config config =
      complete({.tile = {128, 256}, .cluster = {2, 1}, .stages = 3, .slices = 1, .band = 8}, kSignature);
  EXPECT_EQ(library::to_string(shortest_form(config, kSignature)),
            "Config{.tile = {128, 256, 64}, .cluster = {2, 1, 1}, .stages = 3, .band = 8}");
}

}  // namespace
}  // namespace kukri::test::explorer_test
