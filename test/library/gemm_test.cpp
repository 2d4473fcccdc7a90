#include <kukri/config/rules.h>
#include <kukri/library/gemm.h>

#include "support/gemm_check.h"
#include "support/platform.h"
#include "support/through_library.h"

namespace kukri::test::library_test {
namespace {

const Subject kNamed{"named", Columns<f16>::kType, Rows<f16>::kType, Rows<f32>::kType,
                     [](const Arguments& x) { return through_library(x, {.tile = {64, 128}, .cluster = {1, 2}}); }};

INSTANTIATE_TEST_SUITE_P(Library, AnyScalars, testing::Values(kNamed), testing::PrintToStringParamName());

class Library : public testing::Test {
 protected:
  template <class Functor>
  library::Operation with_bias(Functor state, library::FunctorSource source) const {
    return library::make_operation(
        a.view(), b.view(),
        Fused{state, inputs(PerColumn{bias.as<bf16, RowMajor>().data}), outputs(Store{d.as<f32, RowMajor>()})},
        std::move(source));
  }

  Matrix a{Rows<bf16>::kType, 70, 40, pattern_a};
  Matrix b{Columns<bf16>::kType, 40, 90, pattern_b};
  Matrix bias{Rows<bf16>::kType, 1, 90, pattern_c};
  Matrix d{Rows<f32>::kType, 70, 90};
  library::Operation plain = library::make_operation(a.view(), b.view(), d.view());
};

const library::FunctorSource kBiasLeak{"BiasLeak", R"(struct BiasLeak {
  float slope;
  __device__ float operator()(float sum, float bias) const { return fmaxf(sum + bias, slope * (sum + bias)); }
};)"};

TEST_F(Library, ChoosesAKernel) {
  Plan plan;
  std::vector<Config> ranking;
  ASSERT_TRUE(succeeded(library::prepare(plain, {}, {}, plan)));
  ASSERT_TRUE(succeeded(library::rank(plain, {}, {}, ranking)));
  ASSERT_GE(ranking.size(), 60);
  EXPECT_EQ(ranking[0], plan.config);
  EXPECT_TRUE(check(plan.config, plain.signature()).legal());
  ASSERT_TRUE(succeeded(library::gemm(plain)));
  EXPECT_TRUE(d.holds(product(a, b)));
}

TEST_F(Library, RunsAFunctorGivenAsText) {
  ASSERT_TRUE(succeeded(library::gemm(with_bias(0.25F, kBiasLeak))));
  EXPECT_TRUE(d.holds([&, sums = product(a, b)](s64 i, s64 j, s64) {
    const double x = sums(i, j, 0).x + bias.at(0, j).x;
    return cf64{x > 0 ? x : x / 4, 0};
  }));
}

TEST_F(Library, FillsTheCacheForAnArchitecture) {
  EXPECT_TRUE(succeeded(library::prepare_all(plain, {.tile = {64, 64}}, 90)));
  EXPECT_EQ(library::prepare_all(plain, {}, 70).code(), StatusCode::InvalidArgument);
  EXPECT_FALSE(library::prepare_all(plain, {.tile = {64, 64}, .teams = 2}, 80).ok());
}

TEST_F(Library, ReportsOnTheRealKernel) {
  library::Resources resources;
  ASSERT_TRUE(succeeded(library::inspect(with_bias(0.25F, kBiasLeak), {.tile = {128, 256, 64}}, resources)));
  EXPECT_EQ(resources.registers, 168);
  EXPECT_GT(resources.shared_bytes, 4 * 48 * 1024);
  EXPECT_EQ(resources.spilled_bytes, 0);
  EXPECT_FALSE(resources.serialized);
}

TEST_F(Library, QuotesTheCompilersError) {
  const Status status = library::gemm(with_bias(NoParams{}, {"Broken", "struct Broken { no_such_type x; };"}));
  EXPECT_TRUE(refused(status, StatusCode::CompileError, "no_such_type"));
}

TEST_F(Library, RefusesFunctorBytesOfTheWrongSize) {
  EXPECT_TRUE(refused(library::gemm(with_bias(0.25, kBiasLeak)), StatusCode::CompileError, "differ in size"));
}

TEST_F(Library, RefusesAnIllegalConfigWithItsRule) {
  EXPECT_TRUE(refused(library::gemm(plain, {}, {.tile = {128, 100}}), StatusCode::IllegalConfig, "(got 100)"));
}

TEST(Stages, AreNotRefilledWhileLoadsFromThemAreQueued) {
  if (emulated()) GTEST_SKIP() << "Its loads are never queued.";
  const s64 side = 2048;
  const Matrix a(Columns<f64>::kType, side, side,
                 [](s64 i, s64 k, s64) { return cf64{static_cast<double>(i + k), 0}; });
  const Matrix b(Columns<f64>::kType, side, side, constant(1));
  Matrix d(Columns<f64>::kType, side, side);
  constexpr Config kConfig{
      .mainloop = Loop::WarpSpecialized, .tile = {128, 128, 16}, .partition = Partition::StreamK, .slices = 2};
  for (int run = 0; run < 10; ++run) {
    ASSERT_TRUE(succeeded(library::gemm(library::make_operation(a.view(), b.view(), d.view()), {}, kConfig)));
    ASSERT_TRUE(d.holds([](s64 i, s64, s64) { return cf64{2048.0 * static_cast<double>(i) + 1024 * 2047, 0}; }));
  }
}

TEST(ConfigText, NamesTheFieldsThatAreSet) {
  EXPECT_EQ(library::to_string({}), "Config{}");
  EXPECT_EQ(library::to_string({.tile = {128, 256, 64}, .stages = 4, .raster = Raster::AlongN}),
            "Config{.tile = {128, 256, 64}, .stages = 4, .raster = Raster::AlongN}");
}

}  // namespace
}  // namespace kukri::test::library_test
