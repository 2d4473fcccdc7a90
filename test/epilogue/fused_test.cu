#include <cmath>

#include "support/subjects.h"

namespace kukri::test::fused_test {

struct AddBias {
  __host__ __device__ float operator()(float sum, float bias) const { return sum + bias; }
};

struct ScaleBiasGeluResidual {
  float gain;

  __host__ __device__ float operator()(float sum, float scale, float bias, float skip) const {
    return gain * gelu(sum * scale + bias) + skip;
  }
};

namespace {

template <class Epilogue>
Status run(const Matrix& a, const Matrix& b, const Epilogue& epilogue) {
  using Kernel = Gemm<Rows<f16>, Columns<f16>, Epilogue, Config{.tile = {128, 128, 64}}>;
  return Kernel{}(a.as<f16, RowMajor>(), b.as<f16, ColumnMajor>(), epilogue);
}

cf64 column_number(s64 /*row*/, s64 column, s64 /*batch*/) { return {static_cast<double>(column), 0}; }

TEST(Fused, PerColumnInputMayBeUnaligned) {
  const Matrix a(Rows<f16>::kType, 64, 64, constant(1));
  const Matrix b(Columns<f16>::kType, 64, 64, constant(1));
  const Matrix bias(Rows<f16>::kType, 1, 64, column_number, {.offset = 1});
  Matrix d(Rows<f32>::kType, 64, 64);
  ASSERT_TRUE(succeeded(
      run(a, b,
          Fused{AddBias{}, inputs(PerColumn{bias.as<f16, RowMajor>().data}), outputs(Store{d.as<f32, RowMajor>()})})));
  EXPECT_TRUE(d.holds([](s64, s64 j, s64) { return cf64{64.0 + static_cast<double>(j), 0}; }));
}

TEST(Fused, IntegerSumsTakeAFractionalAlpha) {
  const Matrix ones(Rows<s8>::kType, 16, 16, constant(1));
  Matrix d(Rows<f32>::kType, 16, 16);
  const auto a = ones.as<s8, RowMajor>();
  ASSERT_TRUE(succeeded(
      gemm<Config{.tile = {64, 16}}>(a, a.transposed(), linear_combination(d.as<f32, RowMajor>(), 1.0 / 32))));
  EXPECT_TRUE(d.holds(constant(0.5)));
}

TEST(Fused, EveryKindOfPortAtOnce) {
  const s64 m = 139;
  const s64 n = 150;
  const Matrix a(Rows<f16>::kType, m, 24, pattern_a, kAligned, 2);
  const Matrix b(Columns<f16>::kType, 24, n, pattern_b, kAligned);
  const Matrix scale(Rows<f32>::kType, 1, m, normal(1, 0.1), {}, 2);
  const Matrix bias(Rows<bf16>::kType, 1, n, normal(2));
  const Matrix skip(Columns<f16>::kType, m, n, normal(3), kAligned, 2);
  Matrix wide(Rows<f32>::kType, m, n, {}, kAligned, 2);
  Matrix narrow(Columns<bf16>::kType, m, n, {}, kAligned, 2);
  ASSERT_TRUE(
      succeeded(run(a, b,
                    Fused{ScaleBiasGeluResidual{0.5F},
                          inputs(PerRow{scale.as<f32, RowMajor>().data, m}, PerColumn{bias.as<bf16, RowMajor>().data},
                                 PerElement{skip.as<f16, ColumnMajor>()}),
                          outputs(Store{wide.as<f32, RowMajor>()}, Store{narrow.as<bf16, ColumnMajor>()})})));
  const Values sums = product(a, b);
  EXPECT_TRUE(wide.holds(
      [&](s64 i, s64 j, s64 batch) {
        const double x = sums(i, j, batch).x * scale.at(0, i, batch).x + bias.at(0, j).x;
        return cf64{0.25 * x * (1 + std::erf(x / std::sqrt(2.0))) + skip.at(i, j, batch).x, 0};
      },
      1e-5));
  EXPECT_TRUE(narrow.holds([&](s64 i, s64 j, s64 batch) { return wide.at(i, j, batch); }));
}

}  // namespace
}  // namespace kukri::test::fused_test
