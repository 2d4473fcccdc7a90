// What the arithmetic promises, on each instruction that can do it.
#include <kukri/library/gemm.h>

#include <climits>
#include <cmath>

#include "support/gemm_check.h"
#include "support/platform.h"

namespace kukri::test::numerics_test {
namespace {

constexpr MatrixType rows(DataType type) { return {type, RowMajor}; }
constexpr MatrixType columns(DataType type) { return {type, ColumnMajor}; }

template <class Function>
Values of_k(Function value, Operand operand) {
  return [=](s64 row, s64 column, s64) {
    return cf64{static_cast<double>(value(operand == Operand::A ? column : row)), 0};
  };
}

Status multiply(const Matrix& a, const Matrix& b, const Matrix& d, Config config) {
  config.tile = {64, config.instruction == Instruction::Fma ? 16 : 32};
  return library::gemm(library::make_operation(a.view(), b.view(), d.view()), {}, config);
}

/// Adds the products to C, and clamps after each `group` of them.
Values saturating_sum(const Matrix& a, const Matrix& b, const Values& c, s64 group) {
  return [&a, &b, c, group](s64 i, s64 j, s64) {
    double sum = c(i, j, 0).x;
    for (s64 k = 0; k < a.view().columns; ++k) {
      sum += a.at(i, k).x * b.at(k, j).x;
      if ((k + 1) % group == 0 || k + 1 == a.view().columns) sum = std::clamp<double>(sum, INT_MIN, INT_MAX);
    }
    return cf64{sum, 0};
  };
}

struct IntegerKernel {
  DataType a;
  DataType b;
  Instruction instruction;
};

class Saturation : public testing::TestWithParam<IntegerKernel> {};

TEST_P(Saturation, ClampsAfterEach32BytesOfKStartingFromC) {
  const auto [first, second, instruction] = GetParam();
  const double deviation = size_of(first) == 1 ? 100 : 20000;
  const Matrix a(rows(first), 40, 203, normal(1, deviation));
  const Matrix b(columns(second), 203, 24, normal(2, deviation));
  // From next to either limit, about half the sums saturate, and most of those come back.
  const Values c = [](s64 i, s64, s64) { return cf64{i % 2 == 0 ? INT_MAX - 1.0 : INT_MIN + 1.0, 0}; };
  Matrix d(rows(DataType::S32), 40, 24, c);
  const auto view = d.as<s32, RowMajor>();
  const Config config{
      .math = Math::Saturating, .instruction = instruction, .tile = {64, instruction == Instruction::Fma ? 16 : 32}};
  ASSERT_TRUE(
      succeeded(library::gemm(library::make_operation(a.view(), b.view(), accumulate(view, view)), {}, config)));
  EXPECT_TRUE(d.holds(saturating_sum(a, b, c, 32 / size_of(first))));
  EXPECT_FALSE(d.holds(saturating_sum(a, b, c, 1)));
  EXPECT_FALSE(d.holds(saturating_sum(a, b, c, 203)));
}

INSTANTIATE_TEST_SUITE_P(Kernels, Saturation,
                         testing::Values(IntegerKernel{DataType::U8, DataType::S8, Instruction::Wgmma},
                                         IntegerKernel{DataType::S8, DataType::S8, Instruction::MmaSync},
                                         IntegerKernel{DataType::U8, DataType::S8, Instruction::Fma},
                                         IntegerKernel{DataType::S16, DataType::S16, Instruction::Fma}));

TEST(Saturating, NeverSplitsKUnasked) {
  const Matrix a(rows(DataType::S8), 16, 65536);
  const Matrix b(columns(DataType::S8), 65536, 16);
  const Matrix d(rows(DataType::S32), 16, 16);
  std::vector<Config> configs;
  ASSERT_TRUE(succeeded(
      library::rank(library::make_operation(a.view(), b.view(), d.view()), {}, {.math = Math::Saturating}, configs)));
  ASSERT_FALSE(configs.empty());
  for (const Config& config : configs) EXPECT_EQ(config.slices * config.cluster.k, 1);
}

TEST(Integers, NothingPassesThroughFloatAndSumsWrap) {
  const auto bytes = [](s64 k) { return k < 259 ? 255 : 0; };
  const Matrix a(rows(DataType::U8), 16, 272, of_k(bytes, Operand::A));
  const Matrix b(columns(DataType::U8), 272, 16, of_k(bytes, Operand::B));
  Matrix d(rows(DataType::S32), 16, 16, constant(2));
  const Config config{.tile = {64, 32}};
  ASSERT_TRUE(succeeded(
      library::gemm(library::make_operation(a.view(), b.view(), d.view(), {3, 0}, {1, 0}, d.view()), {}, config)));
  EXPECT_TRUE(d.holds(constant(3 * 16841475 + 2)));

  Matrix full(rows(DataType::S32), 16, 16, constant(INT_MAX - 1));
  const auto view = full.as<s32, RowMajor>();
  ASSERT_TRUE(
      succeeded(library::gemm(library::make_operation(a.view(), b.view(), accumulate(view, view)), {}, config)));
  EXPECT_TRUE(full.holds(constant(INT_MIN + 16841473.0)));
}

TEST(Fp8, PromotionKeepsSmallTermsAfterALargeOne) {
  const auto terms = [](s64 k) { return k == 0 ? 256 : k < 128 ? 0 : 1; };
  const Matrix a(rows(DataType::E4M3), 64, 4096, of_k(terms, Operand::A));
  const Matrix b(columns(DataType::E4M3), 4096, 16, of_k(terms, Operand::B));
  Matrix d(rows(DataType::F32), 64, 16);
  for (const Instruction instruction : {Instruction::Wgmma, Instruction::MmaSync}) {
    ASSERT_TRUE(succeeded(multiply(a, b, d, {.instruction = instruction})));
    EXPECT_TRUE(d.holds(constant(69504)));
  }
  ASSERT_TRUE(succeeded(multiply(a, b, d, {.math = Math::FastAccumulation})));
  EXPECT_TRUE(d.holds(constant(65536)));
}

TEST(Fp8, PromotedSumsHaveTheSameBitsOnEveryRun) {
  if (emulated()) GTEST_SKIP() << "A thousand runs need a GPU.";
  const Matrix a(rows(DataType::E4M3), 256, 1024, pattern_a);
  const Matrix b(columns(DataType::E4M3), 1024, 512, pattern_b);
  Matrix d(rows(DataType::F32), 256, 512);
  const library::Operation operation = library::make_operation(a.view(), b.view(), d.view());
  ASSERT_TRUE(succeeded(library::gemm(operation)));
  ASSERT_TRUE(d.holds(product(a, b)));
  EXPECT_EQ(d.at(0, 0).x, 19);
  EXPECT_EQ(d.at(255, 511).x, 3);
  const std::vector<u8> first = d.bytes();
  for (int run = 1; run < 1000; ++run) {
    ASSERT_TRUE(succeeded(library::gemm(operation)));
    d.download();
    ASSERT_TRUE(d.bytes() == first) << "run " << run;
  }
}

TEST(F32, LosesNoBitsUnlessTf32IsAskedForWhichRoundsToNearestEven) {
  const Matrix a(rows(DataType::F32), 46, 46, [](s64 i, s64 k, s64) { return cf64{i == k ? 1.0 : 0.0, 0}; });
  const Values numbers = [](s64 k, s64 j, s64) { return cf64{static_cast<double>(46 * k + j), 0}; };
  const Matrix b(rows(DataType::F32), 46, 46, numbers);
  Matrix d(rows(DataType::F32), 46, 46);
  ASSERT_TRUE(succeeded(library::gemm(library::make_operation(a.view(), b.view(), d.view()))));
  EXPECT_TRUE(d.holds(numbers));
  for (const Instruction instruction : {Instruction::Wgmma, Instruction::MmaSync}) {
    ASSERT_TRUE(succeeded(multiply(a, b, d, {.math = Math::Tf32, .instruction = instruction})));
    // f16 has as many fraction bits.
    EXPECT_TRUE(d.holds([&](s64 k, s64 j, s64) { return convert<cf64>(convert<f16>(numbers(k, j, 0).x)); }));
  }
}

/// The RMS error of split f32 over that of a sequential f32 sum. Each row and column has a scale of its own, up to
/// `decades` powers of ten from 1, and errors count relative to those scales.
double split_error_ratio(s64 depth, double decades) {
  constexpr s64 kSide = 32;
  const auto scale = [=](s64 i) {
    return std::pow(10, decades * (2.0 * static_cast<double>(i) / (kSide - 1) - 1)) / 16;
  };
  const Matrix a(rows(DataType::F32), kSide, depth, [&, draw = normal(1)](s64 i, s64, s64) {
    return cf64{draw(0, 0, 0).x * std::max(scale(i), 1e-18), 0};
  });
  const Matrix b(columns(DataType::F32), depth, kSide, [&, draw = normal(2)](s64, s64 j, s64) {
    return cf64{draw(0, 0, 0).x * std::max(scale(j), 1e-18), 0};
  });
  Matrix d(rows(DataType::F32), kSide, kSide);
  EXPECT_TRUE(succeeded(multiply(a, b, d, {.math = Math::SplitF32})));
  d.download();
  const Values exact = product(a, b);
  double ours = 0;
  double sequential = 0;
  for (s64 i = 0; i < kSide * kSide; ++i) {
    const s64 row = i / kSide;
    const s64 column = i % kSide;
    float sum = 0;
    for (s64 k = 0; k < depth; ++k)
      sum = std::fma(static_cast<float>(a.at(row, k).x), static_cast<float>(b.at(k, column).x), sum);
    const double unit = std::max(scale(row), 1e-18) * std::max(scale(column), 1e-18);
    ours += std::pow((d.at(row, column).x - exact(row, column, 0).x) / unit, 2);
    sequential += std::pow((sum - exact(row, column, 0).x) / unit, 2);
  }
  return std::sqrt(ours / sequential);
}

TEST(SplitF32, IsAboutAsAccurateAsF32) {
  for (const s64 depth : {1, 3, 8, 16, 100, 1024, emulated() ? 4096 : 65536}) {
    for (const double decades : {0, 19})
      EXPECT_LE(split_error_ratio(depth, decades), depth < 1024 ? 4 : 2) << depth << ", " << decades;
  }
}

TEST(SplitF32, KeepsLargeValuesFiniteAndOthersNot) {
  const double largest = std::numeric_limits<float>::max();
  const Matrix a(rows(DataType::F32), 3, 1,
                 [&](s64 i, s64, s64) { return cf64{std::array<double, 3>{largest, INFINITY, NAN}[i], 0}; });
  const Matrix b(columns(DataType::F32), 1, 1, constant(0.25));
  Matrix d(rows(DataType::F32), 3, 1);
  ASSERT_TRUE(succeeded(multiply(a, b, d, {.math = Math::SplitF32})));
  d.download();
  EXPECT_NEAR(d.at(0, 0).x / largest, 0.25, 1e-7);
  EXPECT_FALSE(std::isfinite(d.at(1, 0).x));
  EXPECT_TRUE(std::isnan(d.at(2, 0).x));
}

TEST(BatchInvariance, ARowsBitsDoNotDependOnM) {
  const s64 n = emulated() ? 64 : 2048;
  const Matrix a(rows(DataType::BF16), emulated() ? 128 : 1024, 2048, normal(1));
  const Matrix b(columns(DataType::BF16), 2048, n, normal(2));
  std::vector<double> first;
  for (const s64 m : emulated() ? std::vector<s64>{1, 128} : std::vector<s64>{1, 2, 17, 33, 128, 257, 1024}) {
    Matrix d(rows(DataType::F32), m, n);
    const AnyView top = a.as<bf16, RowMajor>().block(0, 0, m, 2048);
    ASSERT_TRUE(succeeded(library::gemm(library::make_operation(top, b.view(), d.view()), {.batch_invariant = true})));
    d.download();
    std::vector<double> row(n);
    for (s64 j = 0; j < n; ++j) row[j] = d.at(0, j).x;
    if (first.empty()) first = row;
    EXPECT_TRUE(row == first) << m;
  }
}

}  // namespace
}  // namespace kukri::test::numerics_test
