// Nothing between the sums and the store is narrower than the sums.
#include "support/subjects.h"

namespace kukri::test::width_test {
namespace {

constexpr double kTiny = 0x1p-30;
constexpr Config kSmall{.copy = Copy::Registers, .tile = {32, 32}, .stages = 1};

TEST(Width, ALinearCombinationOfDoublesIntoFloats) {
  const Matrix a(Rows<f64>::kType, 1, 1, constant(1 + kTiny));
  const Matrix one(Rows<f64>::kType, 1, 1, constant(1));
  const Matrix c(Rows<f32>::kType, 1, 1, constant(1));
  for (const bool in_alpha : {false, true}) {
    Matrix d(Rows<f32>::kType, 1, 1);
    const auto epilogue =
        linear_combination(d.as<f32, RowMajor>(), in_alpha ? 1 + kTiny : 1, -1.0, c.as<f32, RowMajor>());
    ASSERT_TRUE(succeeded(gemm<kSmall>((in_alpha ? one : a).as<f64, RowMajor>(), one.as<f64, RowMajor>(), epilogue)));
    EXPECT_TRUE(d.holds(constant(kTiny)));
  }
}

TEST(Width, Functors) {
  constexpr s32 kOdd = (1 << 24) + 1;
  const Rows<f32> d{};
  const auto combination = linear_combination(d, 1.0F, -1.0F, d).functor;
  EXPECT_EQ(combination(1 + kTiny, 1.0F), kTiny);
  EXPECT_EQ(combination(1.0F, 1 - kTiny), kTiny);
  EXPECT_EQ(combination(kOdd, 0x1p24F), 1);
  EXPECT_EQ(combination(-kOdd, -0x1p24F), -1);
  EXPECT_EQ(linear_combination(d, kOdd).functor(1.0), kOdd);
  EXPECT_EQ(linear_combination(Rows<s8>{}, 0.5F).functor(1 + kTiny), 0.5 + kTiny / 2);
  EXPECT_EQ(linear_combination(Rows<cf32>{}, 1, -1, d).functor(cf64{1 + kTiny, 0}, 1.0F).x, kTiny);
  EXPECT_EQ(linear_combination(d, PerMatrix{0.0}, PerMatrix{0.0}, d).functor(1.0, 1 + kTiny, -1.0, 1.0F), kTiny);
  EXPECT_EQ(op::Add{}(kOdd, -0x1p24F), 1);
  EXPECT_EQ((op::Clamp{0.0F, 1e9F}(kOdd)), kOdd);
  // Doubles are slow, so a scalar alone does not bring them in.
  EXPECT_EQ(sizeof(linear_combination(d, 0.5).functor(1.0F)), sizeof(f32));
}

TEST(Width, AReductionOfDoublesIntoFloatsWithNoStore) {
  const Matrix a(Rows<f64>::kType, 3, 1, constant(1));
  const Matrix b(Rows<f64>::kType, 1, 100, [](s64, s64 j, s64) { return cf64{j % 2 == 0 ? 1 + kTiny : -1, 0}; });
  for (const s64 depth : {1, 0}) {
    Matrix sums(Rows<f32>::kType, 1, 3);
    const Fused epilogue{Identity{}, inputs(), outputs(per_row<Reduce::Sum>(sums.as<f32, RowMajor>().data))};
    ASSERT_TRUE(succeeded(gemm<kSmall>(a.as<f64, RowMajor>().block(0, 0, 3, depth),
                                       b.as<f64, RowMajor>().block(0, 0, depth, 100), epilogue)));
    EXPECT_TRUE(sums.holds(constant(50 * kTiny * static_cast<double>(depth))));
  }
}

TEST(Reductions, NeedNoStoreOnTheHopperMainloopOrWithSplitSums) {
  const Matrix a(Rows<f16>::kType, 70, 200, constant(1));
  const Matrix b(Columns<f16>::kType, 200, 90, constant(1));
  for (const s64 depth : {200, 8, 0}) {
    Matrix sums(Rows<f32>::kType, 1, 70);
    const Fused epilogue{Identity{}, inputs(), outputs(per_row<Reduce::Sum>(sums.as<f32, RowMajor>().data))};
    ASSERT_TRUE(succeeded(gemm<Config{.tile = {64, 32}, .slices = 2}>(
        a.as<f16, RowMajor>().block(0, 0, 70, depth), b.as<f16, ColumnMajor>().block(0, 0, depth, 90), epilogue)));
    EXPECT_TRUE(sums.holds(constant(90 * static_cast<double>(depth))));
  }
}

}  // namespace
}  // namespace kukri::test::width_test
