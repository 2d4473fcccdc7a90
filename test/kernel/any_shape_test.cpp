// What every kernel must compute. The other files of this folder name the kernels.
#include <cmath>

#include "support/gemm_check.h"

namespace kukri::test {
namespace {

TEST_P(AnyShape, RaggedEdges) { EXPECT_TRUE(computes(GetParam(), {.m = 261, .n = 267, .k = 75})); }

TEST_P(AnyShape, OneElement) { EXPECT_TRUE(computes(GetParam(), {.m = 1, .n = 1, .k = 1})); }

TEST_P(AnyShape, EmptySumIsZero) { EXPECT_TRUE(computes(GetParam(), {.m = 70, .n = 40, .k = 0})); }

TEST_P(AnyShape, SumLongerThanThePipeline) { EXPECT_TRUE(computes(GetParam(), {.m = 20, .n = 24, .k = 900})); }

TEST_P(AnyShape, BlocksTakeSeveralTilesOfABatch) {
  EXPECT_TRUE(computes(GetParam(), {.m = 72, .n = 40, .k = 136, .batch_count = 11, .options = {.max_sms = 8}}));
}

TEST_P(AnyShape, UnalignedOutput) {
  EXPECT_TRUE(computes(GetParam(), {.m = 67, .n = 131, .k = 16, .d = {.offset = 1, .padding = 2}}));
}

TEST_P(AnyShape, UnalignedOperandsInABatch) {
  EXPECT_TRUE(computes(GetParam(), {.m = 33, .n = 75, .k = 37, .batch_count = 2, .a = {.offset = 1}, .b = {3, 2, 1}}));
}

TEST_P(AnyShape, ZeroStridesRepeatALineAndAMatrix) {
  const Subject& subject = GetParam();
  const Matrix a(subject.a, 64, 64, constant(1));
  const Matrix b(subject.b, 64, 24, constant(1));
  Matrix d(subject.d, 64, 24, {}, {}, 2);
  AnyView repeated = a.view();
  repeated.ld = repeated.batch_stride = 0;
  repeated.batch_count = 2;
  ASSERT_TRUE(succeeded(subject.run({repeated, b.view(), d.view(), d.view(), {}})));
  EXPECT_TRUE(d.holds(constant(64)));
}

TEST_P(AnyScalars, AlphaAndBeta) {
  EXPECT_TRUE(computes(GetParam(), {.m = 200, .n = 273, .k = 40, .alpha = 2, .beta = -3, .options = {.max_sms = 2}}));
}

TEST_P(AnyScalars, CMayBeD) {
  EXPECT_TRUE(computes(GetParam(), {.m = 136, .n = 264, .k = 24, .batch_count = 2, .beta = 1, .in_place = true}));
}

TEST_P(AnyScalars, UnalignedC) {
  EXPECT_TRUE(computes(GetParam(), {.m = 64, .n = 64, .k = 64, .beta = 1, .c = {.offset = 1}}));
}

TEST_P(AnyScalars, EmptySumLeavesBetaC) {
  EXPECT_TRUE(computes(GetParam(), {.m = 33, .n = 70, .k = 0, .alpha = 5, .beta = 2}));
}

TEST_P(AnyScalars, BetaZeroNeverReadsC) {
  const Subject& subject = GetParam();
  const Matrix a(subject.a, 129, 16, constant(1), kAligned);
  const Matrix b(subject.b, 16, 129, constant(1), kAligned);
  for (const bool null_c : {false, true}) {
    Matrix d(subject.d, 129, 129);
    ASSERT_TRUE(succeeded(subject.run({a.view(), b.view(), null_c ? AnyView{subject.d} : d.view(), d.view(), {}})));
    EXPECT_TRUE(d.holds(constant(16)));
  }
}

TEST_P(AnyScalars, AlphaZeroNeverReadsAOrB) {
  const Subject& subject = GetParam();
  const Matrix nans(subject.a, 16, 16);
  const AnyView null_b{subject.b, nullptr, 16, 16, 16};
  Matrix d(subject.d, 16, 16, constant(3));
  ASSERT_TRUE(succeeded(subject.run({nans.view(), null_b, d.view(), d.view(), {.alpha = 0, .beta = 2}})));
  EXPECT_TRUE(d.holds(constant(6)));
}

}  // namespace
}  // namespace kukri::test
