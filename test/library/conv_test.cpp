// Convolutions through the run-time library and the C API.
#include <kukri.h>
#include <kukri/library/gemm.h>

#include <random>
#include <set>

#include "support/convolution.h"
#include "support/gemm_check.h"

namespace kukri::test::conv_test {
namespace {

using enum ConvPass;
constexpr ConvPass kPasses[] = {Forward, DataGradient, WeightGradient};

constexpr Config kByThreads{.mainloop = Loop::Multistage, .tile = {64, 32}, .partition = Partition::SplitK};
constexpr Config kByTma{
    .tile = {128, 64}, .cluster = {2, 2, 2}, .swap = Toggle::On, .partition = Partition::SplitK, .width_step = 16};

library::Operation operation_of(const Convolution& convolution, const AnyView& d) {
  return library::make_operation({convolution, Operand::A}, {convolution, Operand::B}, d);
}

Matrix result_of(const ConvTensors& tensors, ConvPass pass, const Placement& placement = {},
                 const Values& values = {}) {
  const auto [rows, columns] = tensors.extents(pass);
  return {{DataType::F32}, rows, columns, values, placement};
}

testing::AssertionResult computes(const ConvCase& c, ConvPass pass, const Config& config) {
  const ConvTensors tensors(c);
  Matrix d = result_of(tensors, pass, c.placement);
  const Status status = library::gemm(operation_of(tensors.of(pass), d.view()), {}, config);
  testing::AssertionResult result = status.ok() ? d.holds(tensors.expected(pass)) : succeeded(status);
  return result << " in pass " << static_cast<int>(pass) << " of " << c << " with " << library::to_string(config);
}

bool tma_takes(const ConvCase& c, ConvPass pass, const Config& config = kByTma) {
  const ConvTensors tensors(c);
  const Matrix d = result_of(tensors, pass, c.placement);
  Plan plan;
  return library::plan_gemm(operation_of(tensors.of(pass), d.view()), {}, config, plan).ok();
}

/// With threads, and with TMA if that takes the case.
testing::AssertionResult computes(const ConvCase& c, ConvPass pass) {
  const testing::AssertionResult result = computes(c, pass, kByThreads);
  return result && tma_takes(c, pass) ? computes(c, pass, kByTma) : result;
}

/// The first element, the last, and a weighted sum of all.
std::array<double, 3> summary(const std::vector<double>& values) {
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) sum += static_cast<double>(i % 97 + 1) * values[i];
  return {values.front(), values.back(), sum};
}

TEST(Convolution, GivesKnownResults) {
  const ConvCase odd{1, {9, 9}, 3, 5, 3, {.padding = 1, .stride = 2}};
  const ConvCase lopsided{1, {6, 7}, 8, 8, {4, 3}, {.padding = {1, 2}, .padding_after = {2, 0}, .stride = {2, 1}}};
  const std::tuple<ConvCase, ConvPass, std::array<double, 3>> cases[] = {
      {{2, {6, 9}, 8, 16, 5, {.padding = 4, .dilation = 2}}, Forward, {10, -60, 25684}},
      {{1, {9, 11}, 8, 8, 3, {.dilation = {3, 2}}}, Forward, {6, 32, 3894}},
      {odd, Forward, {5, 17, 4855}},
      {odd, DataGradient, {0, -5, -1225}},
      {odd, WeightGradient, {-12, 5, -9326}},
      {lopsided, Forward, {9, 2, 39207}},
      {lopsided, DataGradient, {-2, -6, -21969}},
      {lopsided, WeightGradient, {-5, -19, 3639}},
      {{1, {5, 6}, 128, 16, 3, {.padding = 1}}, Forward, {-12, -4, -68905}},
      {{1, {1, 20}, 64, 16, {1, 3}, {.padding = {0, 130}, .dilation = {1, 130}}}, Forward, {-26, -5, -18999}},
      {{1, {19, 19}, 64, 16, 1, {.stride = 9}}, Forward, {14, 90, 5881}}};
  for (const auto& [c, pass, known] : cases) {
    EXPECT_EQ(summary(ConvTensors(c).reference(pass)), known) << c;
    EXPECT_TRUE(computes(c, pass));
  }
}

TEST(Convolution, PixelsThatNoTapReachesGetZeros) {
  EXPECT_TRUE(computes({1, {4, 4}, 8, 8, 1, {.stride = 2}}, DataGradient));
  EXPECT_TRUE(computes({1, {7, 7}, 8, 8, 2, {.stride = 3}}, DataGradient));
  EXPECT_TRUE(computes({2, {3, 700}, 8, 8, 2, {.stride = {2, 300}}}, DataGradient));
}

TEST(Convolution, TmaReadsRepackedCopiesOfChannelsThatAreNotAligned) {
  const ConvCase stem{2, {9, 8}, 3, 64, 7, {.padding = 3, .stride = 2}};
  const ConvCase odd{2, {5, 6}, 67, 19, 3, {.padding = 1}};
  const ConvCase pointwise{2, {5, 6}, 67, 19, 1, {}};
  const std::pair<ConvCase, ConvPass> cases[] = {
      {stem, DataGradient}, {odd, Forward}, {odd, DataGradient}, {pointwise, WeightGradient}};
  for (const auto& [c, pass] : cases) {
    EXPECT_TRUE(computes(c, pass, kByTma));
    const ConvTensors tensors(c);
    Matrix d = result_of(tensors, pass);
    Plan plan;
    ASSERT_TRUE(
        succeeded(library::plan_gemm(operation_of(tensors.of(pass), d.view()), {.max_workspace_bytes = 0}, {}, plan)));
    EXPECT_EQ(plan.config.mainloop, Loop::Multistage) << c;
  }
}

TEST(Convolution, EmptyTensors) {
  const ConvCase cases[] = {{0, {5, 5}, 8, 8, 3, {.padding = 1}},
                            {2, {5, 5}, 0, 8, 3, {.stride = 2}},
                            {2, {5, 5}, 8, 0, 3, {.stride = 2}},
                            {2, {0, 5}, 8, 8, 3, {.padding = 2, .stride = 2}}};
  for (const ConvCase& c : cases) {
    for (const ConvPass pass : kPasses) EXPECT_TRUE(computes(c, pass));
  }
  const ConvTensors tensors(cases[0]);
  const Convolution convolution = tensors.of(WeightGradient);
  Matrix df = result_of(tensors, WeightGradient, {}, constant(3));
  const auto adding = library::make_operation({convolution, Operand::A}, {convolution, Operand::B}, df.view(), {1, 0},
                                              {1, 0}, df.view());
  ASSERT_TRUE(succeeded(library::gemm(adding, {}, kByThreads)));
  EXPECT_TRUE(df.holds(constant(3)));
}

/// Draws cases, half of which have channels that suit TMA.
class Dice {
 public:
  explicit Dice(u64 seed) : engine_(seed) {}

  int between(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }

  ConvCase draw(int dimensions) {
    const bool round = between(0, 1) == 0;
    const int groups = between(0, 2) == 0 ? between(2, 3) : 1;
    const auto channels = [&] {
      return groups * (!round ? between(1, 12) : between(0, 2) == 0 ? 8 * between(1, 10) : 64);
    };
    ConvCase c{.images = between(1, 3), .channels = channels(), .filters = channels()};
    ConvGeometry& g = c.geometry;
    g.groups = groups;
    for (PerAxis* each : {&c.input, &c.filter, &g.padding, &g.padding_after, &g.stride, &g.dilation})
      each->count = dimensions;
    for (int i = 0; i < dimensions; ++i) {
      c.filter.values[i] = between(1, dimensions == 3 ? 3 : 4);
      g.stride.values[i] = between(0, 1) == 0 ? 1 : between(2, 4);
      g.dilation.values[i] = between(0, 1) == 0 ? 1 : between(2, 4);
      g.padding.values[i] = between(0, 3);
      g.padding_after.values[i] = between(0, 3);
      const s64 least = (c.filter[i] - 1) * g.dilation[i] + 1 - g.padding[i] - g.padding_after[i];
      c.input.values[i] = std::max<s64>(1, least) + between(0, dimensions == 1 ? 150 : dimensions == 2 ? 9 : 2);
    }
    if (between(0, 3) == 0) c.placement = {.offset = between(0, 1) * (round ? 8 : 1), .padding = round ? 8 : 3};
    return c;
  }

 private:
  std::mt19937_64 engine_;
};

class AnyGeometry : public testing::TestWithParam<std::tuple<int, ConvPass>> {};

TEST_P(AnyGeometry, MatchesTheDefinition) {
  const auto [dimensions, pass] = GetParam();
  Dice dice(dimensions);
  int by_tma = 0;
  for (int i = 0; i < 16; ++i) {
    const ConvCase c = dice.draw(dimensions);
    Config config = kByThreads;
    config.slices = dice.between(1, 3);
    ASSERT_TRUE(computes(c, pass, config));
    config = kByTma;
    config.slices = dice.between(1, 3);
    config.launch_cluster = {dice.between(1, 2), dice.between(1, 2), dice.between(1, 2)};
    if (!tma_takes(c, pass, config)) continue;
    ASSERT_TRUE(computes(c, pass, config));
    ++by_tma;
  }
  EXPECT_GE(by_tma, 3);
}

INSTANTIATE_TEST_SUITE_P(Convolution, AnyGeometry,
                         testing::Combine(testing::Values(1, 2, 3), testing::ValuesIn(kPasses)));

class ShortList : public testing::TestWithParam<ConvPass> {};

TEST_P(ShortList, EveryKernelIsRight) {
  const ConvCase c{3, {12, 11}, 128, 192, {3, 2}, {.padding = 1, .stride = {2, 1}}, DataType::BF16};
  const ConvTensors tensors(c);
  const Matrix d = result_of(tensors, GetParam());
  std::vector<Config> launches;
  ASSERT_TRUE(succeeded(
      library::rank(operation_of(tensors.of(GetParam()), d.view()), {}, {}, launches, library::Breadth::ShortList)));
  std::set<std::tuple<int, int, Loop>> seen;
  for (const Config& config : launches) {
    if (seen.emplace(config.tile.m, config.tile.n, config.mainloop).second) {
      EXPECT_TRUE(computes(c, GetParam(), config));
    }
  }
  EXPECT_GE(seen.size(), 8);
}

INSTANTIATE_TEST_SUITE_P(Convolution, ShortList, testing::ValuesIn(kPasses));

TEST(Convolution, OtherTypes) {
  const auto in = [](DataType element) {
    return ConvCase{2, {7, 6}, 64, 48, 3, {.padding = 1, .stride = {2, 1}}, element};
  };
  for (const ConvPass pass : kPasses) {
    EXPECT_TRUE(
        computes(in(DataType::F32), pass, {.math = Math::Tf32, .mainloop = Loop::WarpSpecialized, .tile = {64, 64}}));
  }
  EXPECT_TRUE(computes(in(DataType::F32), WeightGradient, {.mainloop = Loop::WarpSpecialized, .tile = {64, 64}}));
  EXPECT_TRUE(computes(in(DataType::F32), DataGradient, kByThreads));
  EXPECT_TRUE(computes(in(DataType::E4M3), Forward, {.tile = {64, 64}}));
  EXPECT_TRUE(computes({2, {7, 6}, 3, 5, 3, {.padding = 1}, DataType::S8}, Forward, kByThreads));
}

TEST(Convolution, TmaTakesWhatItCanAndThreadsTheRest) {
  const auto in = [](const ConvGeometry& geometry, s64 channels = 64) {
    return ConvCase{1, {3, 20}, channels, 16, {1, 3}, geometry};
  };
  const std::pair<ConvCase, bool> cases[] = {{in({.padding = {0, 128}, .padding_after = {0, 129}}), true},
                                             {in({.padding = {0, 129}, .padding_after = 0}), false},
                                             {in({.padding_after = {0, 130}}), false},
                                             {in({.padding = {0, 127}, .dilation = {1, 127}}), true},
                                             {in({.padding = {0, 128}, .dilation = {1, 128}}), false},
                                             {in({.stride = 8}), true},
                                             {in({.stride = 11}), false},
                                             {in({}, 4), false},
                                             {in({}, 21), true},
                                             {in({.groups = 2}), false},
                                             {in({.groups = 2}, 128), true},
                                             {{1, {8, 16}, 3, 16, 8, {.stride = 8}}, true}};
  for (const auto& [c, takes] : cases) {
    EXPECT_EQ(tma_takes(c, Forward), takes) << c;
    EXPECT_TRUE(computes(c, Forward));
    Plan plan;
    const ConvTensors tensors(c);
    const Matrix y = result_of(tensors, Forward);
    EXPECT_TRUE(succeeded(library::plan_gemm(operation_of(tensors.of(Forward), y.view()), {}, {}, plan)));
    EXPECT_TRUE(takes || plan.config.mainloop == Loop::Multistage);
  }
}

TEST(Convolution, AWeightGradientSplitsItsLongSums) {
  const ConvTensors tensors({8, {56, 56}, 3, 64, 7, {.padding = 3}});
  const Matrix df = result_of(tensors, WeightGradient);
  Plan plan;
  ASSERT_TRUE(succeeded(library::plan_gemm(operation_of(tensors.of(WeightGradient), df.view()), {}, {}, plan)));
  EXPECT_GT(plan.config.slices, 1);
}

TEST(Convolution, EpiloguesSeePixelsAndChannels) {
  // The sums leave a data gradient no phases.
  for (const auto& [pass, groups, sums] : {std::tuple{Forward, 1, true},
                                           {Forward, 2, true},
                                           {DataGradient, 1, false},
                                           {DataGradient, 2, false},
                                           {DataGradient, 1, true}}) {
    const ConvCase c{2, {7, 9}, 128, 128, 3, {.padding = 1, .stride = 2, .groups = groups}};
    const ConvTensors tensors(c);
    const Convolution convolution = tensors.of(pass);
    const Matrix bias({DataType::F32}, 1, 128, pattern_b);
    Matrix totals({DataType::F32}, 1, 128);
    Matrix d = result_of(tensors, pass, {}, pattern_c);
    library::Recipe recipe{.bias = PerColumn{bias.as<f32, RowMajor>().data},
                           .activation = library::Activation::Relu,
                           .residual = PerElement{d.as<f32, RowMajor>()},
                           .d = d.view()};
    if (sums) recipe.reductions.emplace_back(PortKind::PerColumn, Reduce::Sum, totals.view());
    library::Operation operation;
    ASSERT_TRUE(succeeded(make_operation({convolution, Operand::A}, {convolution, Operand::B}, recipe, operation)));
    const bool by_tma = pass == Forward || (groups == 1 && !sums);
    ASSERT_TRUE(succeeded(library::gemm(operation, {}, by_tma ? Config{.tile = {64, 64}} : kByThreads)));
    const auto expected = [&, plain = tensors.expected(pass)](s64 i, s64 j, s64) {
      return cf64{std::max(0.0, plain(i, j, 0).x + bias.at(0, j).x) + pattern_c(i, j, 0).x, 0};
    };
    EXPECT_TRUE(d.holds(expected)) << c;
    if (!sums) continue;
    EXPECT_TRUE(totals.holds([&](s64, s64 j, s64) {
      cf64 total{};
      for (s64 i = 0; i < d.view().rows; ++i) total.x += expected(i, j, 0).x;
      return total;
    }));
  }
}

TEST(Convolution, NoGroupSeesAnothersNan) {
  const ConvTensors tensors({1, {5, 5}, 16, 16, 3, {.padding = 1, .groups = 2}});
  const Matrix x({DataType::F16}, 25, 16, [](s64, s64 channel, s64) { return cf64{channel < 8 ? 0 : NAN, 0}; });
  Convolution convolution = tensors.of(Forward);
  convolution.x.data = x.view().data;
  Matrix y = result_of(tensors, Forward);
  EXPECT_TRUE(refused(library::gemm(operation_of(convolution, y.view()), {}, kByTma), StatusCode::NotSupported,
                      "TMA cannot fetch channels that do not fill"));
  ASSERT_TRUE(succeeded(library::gemm(operation_of(convolution, y.view()), {}, kByThreads)));
  y.download();
  for (s64 j = 0; j < 16; ++j) EXPECT_EQ(std::isnan(y.at(12, j).x), j >= 8);
}

TEST(Convolution, BadCallsAreRefusedByName) {
  const ConvTensors tensors({2, {6, 7}, 8, 4, 3, {.padding = 1}});
  Matrix y = result_of(tensors, Forward, {}, constant(7));
  const std::pair<const char*, std::function<void(Convolution&, AnyView&)>> cases[] = {
      {"the stride along the height is 0", [](auto& c, auto&) { c.geometry.stride = {0, 1}; }},
      {"the padding along the width is -1", [](auto& c, auto&) { c.geometry.padding_after = -1; }},
      {"the dilation along the width is 2147483647 or more",
       [](auto& c, auto&) { c.geometry.dilation = s64{1} << 40; }},
      {"the filter spans 11 pixels along the width, but the padded input has only 9",
       [](auto& c, auto&) { c.geometry.dilation = 5; }},
      {"the output has 6 pixels along the width, but the input and the geometry give 7",
       [](auto& c, auto&) { c.y.extent = {7, 6}; }},
      {"needs one number, or one for each", [](auto& c, auto&) { c.geometry.stride = {1, 1, 1}; }},
      {"the number of groups is 0", [](auto& c, auto&) { c.geometry.groups = 0; }},
      {"3 groups do not divide", [](auto& c, auto&) { c.geometry.groups = 3; }},
      {"each filter has 8 channels but the input has 4 in each group", [](auto& c, auto&) { c.geometry.groups = 2; }},
      {"the filters have gaps", [](auto& c, auto&) { c.f.ld = 16; }},
      {"the input's number of pixels is", [](auto& c, auto&) { c.x.count = c.y.count = 1 << 30; }},
      {"x is null", [](auto& c, auto&) { c.x.data = nullptr; }},
      {"D is 83 x 4, but the convolution gives 84 pixels of 4 channels", [](auto&, auto& d) { --d.rows; }},
      {"D shares elements with x", [](auto& c, auto& d) { c.x.data = d.data; }}};
  for (const auto& [words, spoil] : cases) {
    Convolution convolution = tensors.of(Forward);
    AnyView d = y.view();
    spoil(convolution, d);
    EXPECT_TRUE(refused(library::gemm(operation_of(convolution, d)), StatusCode::InvalidArgument, words));
  }
  Convolution other = tensors.of(Forward);
  other.geometry.padding_after = 2;
  EXPECT_TRUE(
      refused(library::gemm(library::make_operation({tensors.of(Forward), Operand::A}, {other, Operand::B}, y.view())),
              StatusCode::InvalidArgument, "different convolutions"));
  EXPECT_TRUE(y.holds(constant(7)));
}

TEST(Convolution, APlanOfTheCApiServesOtherTensors) {
  const ConvCase c{2, {6, 7}, 8, 16, {4, 3}, {.padding = {1, 2}, .padding_after = {2, 0}, .stride = {2, 1}}};
  const ConvTensors first(c);
  const ConvTensors second(c);
  const std::string config = library::to_string(kByThreads);
  for (const ConvPass pass : kPasses) {
    const auto a_of = [&](const ConvTensors& t) { return pass == Forward ? t.of(pass).x.data : t.of(pass).y.data; };
    const auto b_of = [&](const ConvTensors& t) {
      return pass == WeightGradient ? t.of(pass).x.data : t.of(pass).f.data;
    };
    Matrix d = result_of(first, pass);
    kukri_gemm_args args = kukri_gemm_defaults();
    args.config = config.c_str();
    args.convolution = {static_cast<int>(pass), 2, 2, 8, 16, 1, {{6, 4, 2, 1, 1, 2}, {7, 3, 1, 1, 2, 0}}};
    args.a = {a_of(first), KUKRI_F16, KUKRI_ROW_MAJOR};
    args.b = {b_of(first), KUKRI_F16, KUKRI_ROW_MAJOR};
    args.d = {d.view().data, KUKRI_F32, KUKRI_ROW_MAJOR};
    EXPECT_EQ(kukri_conv_output(&args.convolution.axes[0]), 3);
    kukri_plan* plan = nullptr;
    ASSERT_EQ(kukri_plan_create(&args, &plan, nullptr), KUKRI_SUCCESS) << kukri_last_error();
    const kukri_launch_args at{
        .size = sizeof at, .a = a_of(second), .b = b_of(second), .d = d.as<f32, RowMajor>().data};
    EXPECT_EQ(kukri_plan_launch(plan, &at), KUKRI_SUCCESS) << kukri_last_error();
    kukri_plan_destroy(plan);
    EXPECT_TRUE(d.holds(second.expected(pass)));

    args.batch_count = 2;
    EXPECT_EQ(kukri_gemm(&args), KUKRI_NOT_SUPPORTED);
  }
}

}  // namespace
}  // namespace kukri::test::conv_test
