// Functors that look along a row.
#include <kukri/library/gemm.h>
#include <kukri/library/recipe.h>

#include "support/gemm_check.h"

namespace kukri::test::row_block_test {
namespace {

struct Scenario {
  const char* name;
  int columns;
  MatrixType b;
  Config config;
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for it.
void PrintTo(const Scenario& scenario, std::ostream* out) { *out << scenario.name; }

template <int kWidth>
struct Looks {
  static constexpr int kColumns = kWidth;
};

constexpr const char* kLooks = R"(template <int kWidth> struct Looks {
  static constexpr int kColumns = kWidth;
  auto operator()(auto sum, auto bias) const {
    const auto x = sum + bias;
    const auto near = partner<1>(x) + 2 * partner<2>(x) + 3 * partner<4>(x) + 5 * partner<kWidth / 2>(x);
    return Results{near + 7 * block_offsets<8>(x) + reduce<2, Reduce::Sum>(x) - reduce<8, Reduce::Min>(x), reduce<kWidth, Reduce::Max>(x)};
  }
};)";

template <int kWidth>
void check_looks(const Scenario& scenario, s64 m, s64 n) {
  const Matrix a({scenario.b.element}, m, 136, pattern_a, kAligned, 2);
  const Matrix b(scenario.b, 136, n, pattern_b, kAligned, 2);
  // With every value negative, a zero from beyond the matrix would be the largest.
  const Matrix bias({DataType::F32}, 1, n, constant(-10000));
  Matrix d({DataType::F32}, m, n, {}, kAligned, 2);
  Matrix largest(Columns<f32>::kType, m, detail::ceil_div<s64>(n, kWidth), {}, {}, 2);
  const Fused epilogue{Looks<kWidth>{}, inputs(PerColumn{bias.as<f32, RowMajor>().data}),
                       outputs(Store{d.as<f32, RowMajor>()}, per_block<kWidth>(largest.as<f32, ColumnMajor>()))};
  const library::FunctorSource source{"Looks<" + std::to_string(kWidth) + ">", kLooks};
  ASSERT_TRUE(
      succeeded(library::gemm(library::make_operation(a.view(), b.view(), epilogue, source), {}, scenario.config)));

  const Matrix sums({DataType::F32}, m, n, product(a, b), {}, 2);
  const auto x = [&](s64 i, s64 j, s64 batch) { return j < n ? sums.at(i, j, batch).x - 10000 : 0; };
  const auto extreme = [&](s64 i, s64 first, s64 count, s64 batch, double sign) {
    double best = -INFINITY;
    for (s64 j = first; j < std::min(n, first + count); ++j) best = std::max(best, sign * x(i, j, batch));
    return sign * best;
  };
  EXPECT_TRUE(d.holds([&](s64 i, s64 j, s64 batch) {
    const double near =
        x(i, j ^ 1, batch) + 2 * x(i, j ^ 2, batch) + 3 * x(i, j ^ 4, batch) + 5 * x(i, j ^ kWidth / 2, batch);
    return cf64{near + 7.0 * (j % 8) + x(i, j, batch) + x(i, j ^ 1, batch) - extreme(i, j / 8 * 8, 8, batch, -1), 0};
  }));
  EXPECT_TRUE(largest.holds(
      [&](s64 i, s64 block, s64 batch) { return cf64{extreme(i, block * kWidth, kWidth, batch, 1), 0}; }));
}

class AlongARow : public testing::TestWithParam<Scenario> {};

TEST_P(AlongARow, PartnersAndReductionsStopAtTheMatrixsEnd) {
  for (const auto [m, n] : {std::array{70, 300}, {9, 5}, {33, 131}})
    (GetParam().columns == 16 ? check_looks<16> : check_looks<128>)(GetParam(), m, n);
}

const Scenario kScenarios[] = {
    {"layers", 128, Columns<bf16>::kType, {.tile = {64, 256}, .cluster = {1, 1, 2}}},
    {"elastic_slices", 16, Columns<bf16>::kType, {.tile = {64, 96}, .width_step = 16, .slices = 2, .width = 80}},
    {"fma", 16, Rows<f32>::kType, {.tile = {32, 64}}},
    {"mma_sync", 128, Columns<f16>::kType, {.mainloop = Loop::Multistage}},
};

INSTANTIATE_TEST_SUITE_P(Library, AlongARow, testing::ValuesIn(kScenarios), testing::PrintToStringParamName());

TEST(Rotary, TurnsNeighboursOfAnyEvenHeadAtFarPositions) {
  constexpr int kHead = 12;
  const Matrix a(Rows<bf16>::kType, 20, 16, pattern_a);
  const Matrix b(Columns<bf16>::kType, 16, 9 * kHead, pattern_b);
  const Matrix positions({DataType::S32}, 1, 20, [](s64, s64 i, s64) { return cf64{52429.0 * i - 3, 0}; });
  const Matrix frequencies({DataType::F32}, 1, kHead / 2, [](s64, s64 j, s64) { return cf64{std::exp2(-j), 0}; });
  Matrix d({DataType::F32}, 20, 9 * kHead);
  const auto step = op::rotary<kHead, Pairing::Neighbours>(PerRow{positions.as<s32, RowMajor>().data},
                                                           frequencies.as<f32, RowMajor>().data, 7 * kHead + 5);
  ASSERT_TRUE(succeeded(library::gemm(
      library::make_operation(a.view(), b.view(), fuse(step, Store{d.as<f32, RowMajor>()})), {}, {.tile = {64, 64}})));
  const Values x = product(a, b);
  EXPECT_TRUE(d.holds(
      [&](s64 i, s64 j, s64) {
        const double angle = j < 7 * kHead ? positions.at(0, i).x * frequencies.at(0, j % kHead / 2).x : 0;
        return cf64{x(i, j, 0).x * std::cos(angle) + (j % 2 == 0 ? -1 : 1) * x(i, j ^ 1, 0).x * std::sin(angle), 0};
      },
      2e-4));
}

TEST(StoreScaled, KeepsTinyHugeAndEmptyBlocksAndZeroesTheRestOfGroups) {
  const std::array<double, 4> sizes{0, 0x1p-100, 3, 0x1p100};
  const Matrix a(Rows<bf16>::kType, 6, 8,
                 [&](s64 i, s64 k, s64) { return cf64{k == 0 ? 448 * sizes.at(i % 4) : 0, 0}; });
  const Matrix b(Columns<bf16>::kType, 8, 130, [](s64, s64 j, s64) {
    return cf64{j == 5 ? -1 : j < 128 ? 0.5 : 0.25, 0};
  });
  Matrix d(Rows<e4m3>::kType, 6, 130);
  Matrix scales({DataType::F32}, 6, 2);
  const util::DeviceBuffer<int> ends(std::vector{4});
  const GroupedAlongM grouped{a.as<bf16, RowMajor>(), {.values = ends.data(), .count = 1, .zeroes_rest = true}};
  const auto epilogue = store_scaled(d.as<e4m3, RowMajor>(), scales.as<f32, RowMajor>());
  ASSERT_TRUE(succeeded(library::gemm(library::make_operation(grouped, b.view(), epilogue), {}, {.tile = {64, 128}})));
  EXPECT_TRUE(d.holds([](s64 i, s64 j, s64) {
    return cf64{i == 0 || i >= 4 ? 0.0 : j == 5 ? -448 : j < 128 ? 224 : 448, 0};
  }));
  scales.download();
  for (s64 i = 0; i < 12; ++i) {
    const double expected = i >= 8 ? 0 : std::max(0x1p-126, sizes.at(i / 2) * (i % 2 == 0 ? 1 : 0.25));
    EXPECT_NEAR(scales.at(i / 2, i % 2).x, expected, 0x1p-22 * expected);
  }
  const auto narrow = store_scaled(d.as<e4m3, RowMajor>(), scales.as<f32, RowMajor>().block(0, 0, 6, 1));
  EXPECT_TRUE(refused(library::gemm(library::make_operation(a.view(), b.view(), narrow)), StatusCode::InvalidArgument,
                      "output 1 is 6 x 1, but blocks of 1 x 128 need 6 x 2"));
}

}  // namespace
}  // namespace kukri::test::row_block_test
