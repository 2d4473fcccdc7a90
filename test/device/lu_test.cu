#include "support/subjects.h"

namespace kukri::test::lu_test {
namespace {

TEST(BlockedLu, UpdatesATrailingBlockInPlace) {
  constexpr s64 kSide = 131;
  constexpr s64 kFirst = 7;
  constexpr s64 kRest = 40;
  Matrix whole(Columns<f64>::kType, kSide, kSide, pattern_a);
  const auto view = whole.as<f64, ColumnMajor>();
  const auto trailing = view.block(kRest, kRest, kSide - kRest, kSide - kRest);
  ASSERT_TRUE(succeeded(gemm<Config{.tile = {64, 32}}>(view.block(kRest, kFirst, kSide - kRest, kRest - kFirst),
                                                       view.block(kFirst, kRest, kRest - kFirst, kSide - kRest),
                                                       linear_combination(trailing, -1, 1, trailing))));
  EXPECT_TRUE(whole.holds([](s64 i, s64 j, s64) {
    cf64 value = pattern_a(i, j, 0);
    for (s64 k = kFirst; k < kRest && i >= kRest && j >= kRest; ++k)
      value.x -= pattern_a(i, k, 0).x * pattern_a(k, j, 0).x;
    return value;
  }));
}

}  // namespace
}  // namespace kukri::test::lu_test
