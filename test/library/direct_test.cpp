// The direct kernel, with every spread and every port that it takes.
#include <kukri/config/complete.h>
#include <kukri/library/gemm.h>

#include "support/gemm_check.h"
#include "support/through_library.h"

namespace kukri::test::direct_test {
namespace {

Subject direct(std::string name, MatrixType a, MatrixType b, MatrixType d, int spread = 0, int slices = 0) {
  return {std::move(name), a, b, d, [=](const Arguments& x) {
            return through_library(x, {.mainloop = Loop::Direct, .slices = slices, .spread = spread});
          }};
}

const Subject kSubjects[] = {
    direct("bf16", Rows<bf16>::kType, Rows<bf16>::kType, Columns<f32>::kType),
    direct("s8", Columns<s8>::kType, Columns<u8>::kType, Rows<s32>::kType),
    direct("conjugated_cf64", Conjugate<Rows<cf64>>::kType, Columns<cf64>::kType, Rows<cf64>::kType),
};

INSTANTIATE_TEST_SUITE_P(Direct, AnyShape, testing::ValuesIn(kSubjects), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Direct, AnyScalars, testing::Values(kSubjects[0]), testing::PrintToStringParamName());

TEST(Direct, IsRightWithEverySpread) {
  const Problem problems[] = {{5, 3, 37, 7}, {41, 6, 9, 2}, {1, 70, 300}, {2, 2, 1100}, {3, 1, 3, 90}};
  for (int spread = 1; spread <= detail::DirectRules::kSpreads; ++spread) {
    Problem problem = problems[spread % std::size(problems)];
    problem.beta = 2;
    problem.options.max_sms = 3;
    const auto [name, a, b, d, run] = kSubjects[0];
    EXPECT_TRUE(computes(direct(name, a, b, d, spread, 1 + spread % 3), problem)) << spread;
  }
}

TEST(Direct, AddsUpManySlices) {
  const auto [name, a, b, d, run] = kSubjects[0];
  EXPECT_TRUE(computes(direct(name, a, b, d, 1, 70), {3, 5, 333, 2}));
}

TEST(Direct, ServesEachPortThatItTakes) {
  const Matrix a(Rows<f32>::kType, 3, 2, pattern_a, {}, 50);
  const Matrix b(Rows<f32>::kType, 2, 5, pattern_b, {}, 50);
  const Matrix rows(Rows<f16>::kType, 1, 3, pattern_c);
  const Matrix columns(Rows<s8>::kType, 1, 5, pattern_b);
  Matrix d(Rows<f32>::kType, 3, 5, {}, {}, 50);
  Matrix places(Columns<s32>::kType, 3, 5, {}, {}, 50);
  const library::FunctorSource source{"Mix", R"(struct Mix {
    auto operator()(float sum, float row, int column, float scale, ElementIndex at) const {
      return Results{scale * sum + row * column, 100 * at.batch + 10 * at.row + at.column};
    }
  };)"};
  const Fused epilogue{NoParams{},
                       inputs(PerRow{rows.as<f16, RowMajor>().data}, PerColumn{columns.as<s8, RowMajor>().data},
                              PerMatrix{3.0F}, Coordinates{}),
                       outputs(Store{d.as<f32, RowMajor>()}, Store{places.as<s32, ColumnMajor>()})};
  ASSERT_TRUE(succeeded(
      library::gemm(library::make_operation(a.view(), b.view(), epilogue, source), {}, {.mainloop = Loop::Direct})));
  const Values sums = product(a, b);
  EXPECT_TRUE(d.holds([&](s64 i, s64 j, s64 batch) {
    return cf64{3 * sums(i, j, batch).x + rows.at(0, i, 0).x * columns.at(0, j, 0).x, 0};
  }));
  EXPECT_TRUE(
      places.holds([](s64 i, s64 j, s64 batch) { return cf64{static_cast<double>(100 * batch + 10 * i + j), 0}; }));
}

TEST(Direct, IsRefusedWhatItCannotDo) {
  const auto broken = [](const Config& config, const Signature& signature) {
    return check(complete(config, signature), signature).broken;
  };
  const Signature plain = kSignatureOf<Rows<s8>, Rows<s8>, Rows<s32>>;
  EXPECT_EQ(broken({.mainloop = Loop::Direct}, plain), Rule::None);
  EXPECT_EQ(broken({.math = Math::Saturating, .mainloop = Loop::Direct}, plain), Rule::Direct);
  EXPECT_EQ(broken({.mainloop = Loop::Direct, .tile = {64, 64}}, plain), Rule::Direct);
  EXPECT_EQ(broken({.mainloop = Loop::Direct, .spread = 145}, plain), Rule::Direct);
  EXPECT_EQ(broken({.tile = {64, 64}, .spread = 1}, plain), Rule::Direct);
  EXPECT_EQ(broken({.mainloop = Loop::Direct}, kSignatureOf<Rows<s8>, Gated<Rows<s8>>, Rows<s32>>), Rule::Direct);
}

}  // namespace
}  // namespace kukri::test::direct_test
