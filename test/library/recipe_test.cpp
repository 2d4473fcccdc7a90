#include <kukri/library/gemm.h>

#include <numeric>

#include "support/activations.h"
#include "support/gemm_check.h"
#include "support/platform.h"

namespace kukri::test::recipe_test {
namespace {

using library::Activation;
using library::Input;
using library::Recipe;

Status run(const AnyOperand& a, const AnyOperand& b, const Recipe& recipe, const Config& config = {.tile = {64, 32}}) {
  library::Operation operation;
  KUKRI_TRY(library::make_operation(a, b, recipe, operation));
  return library::gemm(operation, {}, config);
}

Input input(PortKind kind, const Matrix& matrix) {
  AnyView view = matrix.view();
  view.batch_stride = 0;
  return {kind, view};
}

/// A = B = 1.
struct Ones {
  Matrix a;
  Matrix b;

  Ones(DataType type, s64 m, s64 n, s64 k)
      : a({type, RowMajor}, m, k, constant(1)), b({type, ColumnMajor}, k, n, constant(1)) {}
};

TEST(Recipe, ScalarsAreAsWideAsTheSums) {
  const Ones ones(DataType::F64, 1, 1, 1);
  Matrix d(Rows<f32>::kType, 1, 1, constant(1));
  ASSERT_TRUE(succeeded(
      run(ones.a.view(), ones.b.view(), {.alpha = {1 + 0x1p-30, 0}, .beta = {-1, 0}, .c = d.view(), .d = d.view()})));
  EXPECT_TRUE(d.holds(constant(0x1p-30)));
}

TEST(Recipe, TextWithANulIsRefused) {
  const Ones ones(DataType::F16, 1, 1, 1);
  const Matrix d(Rows<f32>::kType, 1, 1);
  const std::string text("x // \0 + 1", 10);
  for (const Recipe& recipe :
       {Recipe{.expression = text, .d = d.view()}, {.expression = "x", .definitions = text.substr(2), .d = d.view()}})
    EXPECT_TRUE(refused(run(ones.a.view(), ones.b.view(), recipe), StatusCode::InvalidArgument, "NUL"));
}

TEST(Recipe, AppliesEveryStepInOrder) {
  const Matrix a(Rows<f16>::kType, 70, 24, pattern_a);
  const Matrix b(Columns<f16>::kType, 24, 41, pattern_b);
  const Matrix c(Rows<f16>::kType, 70, 41, normal(1));
  const Matrix rows(Rows<f32>::kType, 1, 70, normal(2));
  const Matrix columns(Rows<bf16>::kType, 1, 41, normal(3));
  Matrix before(Columns<f32>::kType, 70, 41);
  Matrix d(Rows<f32>::kType, 70, 41);
  Matrix largest(Rows<f32>::kType, 1, 1);
  ASSERT_TRUE(succeeded(run(a.view(), b.view(),
                            {.alpha = {0.25, 0},
                             .beta = {3, 0},
                             .c = c.view(),
                             .a_scale = input(PortKind::PerRow, rows),
                             .b_scale = PerMatrix{0.5F},
                             .bias = input(PortKind::PerColumn, columns),
                             .before_activation = before.view(),
                             .activation = Activation::Silu,
                             .expression = "twice(x) - shift * (row > column) // causal",
                             .inputs = {{"shift", input(PortKind::PerColumn, columns)}},
                             .definitions = "inline float twice(float x) { return 2 * x; }",
                             .most = 4,
                             .residual = input(PortKind::PerElement, c),
                             .abs_max = largest.as<f32, RowMajor>().data,
                             .d_scale = PerMatrix{-2},
                             .d = d.view()})));
  const Values sums = product(a, b);
  const auto linear = [&](s64 i, s64 j, s64) {
    return cf64{0.125 * rows.at(0, i).x * sums(i, j, 0).x + 3 * c.at(i, j).x + columns.at(0, j).x, 0};
  };
  double most = 0;
  EXPECT_TRUE(before.holds(linear, 1e-5));
  EXPECT_TRUE(d.holds(
      [&](s64 i, s64 j, s64) {
        const double y = std::min(4.0, 2 * exact::silu(linear(i, j, 0).x) - (i > j ? columns.at(0, j).x : 0));
        most = std::max(most, std::abs(y + c.at(i, j).x));
        return cf64{-2 * (y + c.at(i, j).x), 0};
      },
      2e-5));
  EXPECT_TRUE(largest.holds(constant(most), 1e-5));
}

TEST(Recipe, ScalesAndBiasesBothHalvesOfAGate) {
  const Matrix a(Rows<s8>::kType, 20, 48, pattern_a);
  const Matrix gate(Columns<s8>::kType, 48, 33, pattern_b);
  const Matrix up(Columns<s8>::kType, 48, 33, pattern_c);
  Matrix d(Rows<f32>::kType, 20, 33);
  Matrix second(Rows<f32>::kType, 20, 33);
  ASSERT_TRUE(succeeded(run(a.view(), Gated{gate.as<s8, ColumnMajor>(), up.as<s8, ColumnMajor>()},
                            {.a_scale = PerMatrix{0.5F},
                             .b_scale = PerMatrix{0.25F},
                             .up_scale = PerMatrix{3.0F},
                             .bias = PerMatrix{1},
                             .up_bias = PerMatrix{-7},
                             .up_before_activation = second.view(),
                             .activation = Activation::Relu,
                             .d = d.view()})));
  const Values gates = product(a, gate);
  const Values ups = product(a, up);
  EXPECT_TRUE(second.holds([&](s64 i, s64 j, s64) { return cf64{1.5 * ups(i, j, 0).x - 7, 0}; }));
  EXPECT_TRUE(
      d.holds([&](s64 i, s64 j, s64) { return cf64{exact::relu(gates(i, j, 0).x / 8 + 1) * second.at(i, j).x, 0}; }));
}

TEST(Recipe, ReadsNoScalePastTheLastRow) {
  const Ones x(DataType::E4M3, 96, 128, 128);
  std::vector<f32> scales(96);
  std::iota(scales.begin(), scales.end(), 1.0F);
  const util::DeviceBuffer<f32> exact_size(scales);
  Matrix d(Rows<f32>::kType, 96, 128);
  ASSERT_TRUE(succeeded(
      run(x.a.view(), x.b.view(), {.a_scale = PerRow{exact_size.data()}, .d = d.view()}, {.tile = {128, 64}})));
  EXPECT_TRUE(d.holds([](s64 i, s64, s64) { return cf64{128.0 * static_cast<double>(i + 1), 0}; }));
}

TEST(Recipe, BlockScalesReachTheLastRows) {
  const s64 size = emulated() ? 256 : 2048;
  const Ones x(DataType::E4M3, 1088, size, size);
  const auto block_number = [](s64 i, s64, s64) { return cf64{static_cast<double>(i + 1), 0}; };
  const Matrix a_scales(Rows<f32>::kType, 9, size / 128, block_number);
  const Matrix b_scales(Rows<f32>::kType, size / 128, size / 128, constant(1));
  Matrix d(Rows<f32>::kType, 1088, size);
  const auto a = x.a.as<e4m3, RowMajor>();
  const Scaled b{x.b.as<e4m3, ColumnMajor>(), b_scales.view()};
  ASSERT_TRUE(succeeded(run(scaled_in_blocks<128>(a, a_scales.view()), b, {.d = d.view()}, {})));
  EXPECT_TRUE(d.holds([&](s64 i, s64, s64) {
    const s64 expected = size * (i / 128 + 1);
    return cf64{static_cast<double>(expected), 0};
  }));
  EXPECT_TRUE(refused(run(Scaled{a, a_scales.view()}, b, {.d = d.view()}), StatusCode::InvalidArgument,
                      "blocks of 1 x 128 need 1088 x"));
}

TEST(Recipe, IntegerSumsBecomeFractionsBeforeTheActivation) {
  const Ones x(DataType::S8, 16, 16, 16);
  Matrix d(Rows<f32>::kType, 16, 16);
  ASSERT_TRUE(
      succeeded(run(x.a.view(), x.b.view(), {.alpha = {1.0 / 32, 0}, .activation = Activation::Relu, .d = d.view()})));
  EXPECT_TRUE(d.holds(constant(0.5)));
}

TEST(Recipe, ScalesAnFp8OutputWhichSaturates) {
  const Ones x(DataType::E4M3, 16, 16, 16);
  Matrix d(Rows<e4m3>::kType, 16, 16);
  for (const auto& [scale, expected] : {std::pair{0.5F, 8.0}, {-100.0F, -448.0}}) {
    ASSERT_TRUE(succeeded(run(x.a.view(), x.b.view(), {.d_scale = PerMatrix{scale}, .d = d.view()})));
    EXPECT_TRUE(d.holds(constant(expected)));
  }
}

TEST(Recipe, TanhGeluDoesNotOverflowAndAlphaOf0ReadsNoOperands) {
  const Ones x(DataType::F16, 16, 16, 16);
  Matrix d(Rows<f32>::kType, 16, 16);
  for (const double alpha : {1.25, -1.25}) {
    ASSERT_TRUE(succeeded(
        run(x.a.view(), x.b.view(), {.alpha = {alpha, 0}, .activation = Activation::GeluTanh, .d = d.view()})));
    EXPECT_TRUE(d.holds(constant(alpha > 0 ? 20 : 0)));
  }
  ASSERT_TRUE(succeeded(run(Rows<f16>{nullptr, 16, 16}, Columns<f16>{nullptr, 16, 16},
                            {.alpha = {}, .activation = Activation::GeluTanh, .d = d.view()})));
  EXPECT_TRUE(d.holds(constant(0)));
}

TEST(Recipe, NamesWhatItCannotDo) {
  const Ones x(DataType::F16, 16, 16, 16);
  const Matrix d(Rows<f32>::kType, 16, 16);
  const auto refuses = [&](Recipe recipe, const char* words, StatusCode code = StatusCode::InvalidArgument) {
    recipe.d = d.view();
    return refused(run(x.a.view(), x.b.view(), recipe), code, words);
  };
  EXPECT_TRUE(refuses({.up_bias = PerMatrix{1}}, "need a gated B"));
  EXPECT_TRUE(refuses({.least = 2, .most = 1}, "must not exceed"));
  EXPECT_TRUE(refuses({.expression = "x", .inputs = {{"a b", PerMatrix{1}}}}, "not a C++ identifier"));
  EXPECT_TRUE(refuses({.expression = "x", .inputs = {{"row", PerMatrix{1}}}}, "is taken"));
  EXPECT_TRUE(refuses({.expression = "x + unknown"}, "unknown", StatusCode::CompileError));
  Recipe crowded{.expression = "x"};
  for (int i = 0; i < 20; ++i) crowded.inputs.push_back({"in" + std::to_string(i), PerMatrix{1}});
  EXPECT_TRUE(refuses(crowded, "has 22 inputs and outputs; the limit is 16"));
}

}  // namespace
}  // namespace kukri::test::recipe_test
