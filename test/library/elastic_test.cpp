// Elastic kernels, at every width and in every cluster that they can be launched with.
#include <gmock/gmock.h>
#include <kukri/config/complete.h>
#include <kukri/library/gemm.h>

#include "support/gemm_check.h"
#include "support/through_library.h"

namespace kukri::test::elastic_test {
namespace {

struct Kernel {
  const char* name;
  MatrixType a;
  MatrixType b;
  MatrixType d;
  Config config;
  bool scales = false;  ///< Whether it reads a C.
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for it.
void PrintTo(const Kernel& kernel, std::ostream* out) { *out << kernel.name; }

Subject subject(const Kernel& kernel, const Config& config) {
  return {kernel.name, kernel.a, kernel.b, kernel.d, [=](const Arguments& x) {
            if (kernel.scales) return through_library(x, config);
            return library::gemm(library::make_operation(x.a, x.b, x.d), x.problem.options, config);
          }};
}

class Elastic : public testing::TestWithParam<Kernel> {};

// Each block takes several tiles, the last of which is narrower. Clusters and slices take turns among the widths.
TEST_P(Elastic, IsRightAtEveryWidth) {
  const Kernel& kernel = GetParam();
  const Signature signature{.a = kernel.a, .b = kernel.b, .port_count = 1, .ports = {{.matrix = kernel.d}}};
  const Blueprint blueprint = make_blueprint(complete(kernel.config, signature), signature);
  const TileShape clusters[] = {{1, 1, 1}, {2, 1, 1}, {1, 2, 1}, {1, 1, 2}, {2, 2, 1}, {2, 1, 3}, {1, 1, 8}};
  const int step = kernel.config.width_step;
  int turn = 0;
  int launches = 0;
  for (int width = step; width <= blueprint.fit().width; width += step) {
    if (!detail::can_fit(blueprint, width, clusters[0])) continue;
    Config config = kernel.config;
    config.width = width;
    do config.launch_cluster = clusters[turn++ % std::size(clusters)];
    while (!detail::can_fit(blueprint, width, config.launch_cluster));
    config.slices = config.partition > Partition::Whole ? 1 + launches % 3 : 0;
    const auto [m, n] = detail::oriented(GridShape{150, 2 * width + width / 2 - 3}, config.swap);
    const int sms = config.launch_cluster.m * config.launch_cluster.n * config.launch_cluster.k;
    EXPECT_TRUE(computes(subject(kernel, config),
                         {.m = m, .n = n, .k = 200, .beta = kernel.scales ? 2.0 : 0, .options = {.max_sms = sms}}))
        << library::to_string(config);
    ++launches;
  }
  EXPECT_GE(launches, 3);
}

TEST_P(Elastic, ChoosesWhatItsConfigLeavesOpen) {
  for (const Problem& problem : {Problem{1, 1, 1}, {70, 40, 0}, {261, 267, 75}, {20, 24, 900}, {72, 40, 136, 11}})
    EXPECT_TRUE(computes(subject(GetParam(), GetParam().config), problem)) << problem.m;
}

constexpr Config swapped(Config config, int step = 8) {
  config.swap = Toggle::On;
  config.width_step = step;
  return config;
}

constexpr Partition kSplit = Partition::SplitK;
constexpr MatrixType kRows = Rows<bf16>::kType;
constexpr MatrixType kColumns = Columns<bf16>::kType;

const Kernel kKernels[] = {
    {"forward", kRows, kColumns, kRows, swapped({.tile = {256, 128}, .cluster = {2, 2, 2}, .partition = kSplit})},
    {"two_strips", kRows, kColumns, kRows, swapped({.tile = {96, 128, 128}, .cluster = {2, 2, 8}, .warps = {1, 4}}),
     true},
    {"two_strips_held", kRows, kColumns, kRows, swapped({.tile = {160, 256}, .cluster = {2, 1}}, 40)},
    {"early_input", kRows, kColumns, kRows, swapped({.tile = {256, 128}, .cluster = {2, 2}}, 32), true},
    {"early_input_in_two_strips", kRows, kColumns, Rows<f32>::kType,
     swapped({.tile = {96, 256}, .cluster = {2, 1}}, 24), true},
    {"data_gradient", kRows, kRows, kRows,
     swapped({.tile = {96, 192}, .cluster = {2, 2}, .partition = Partition::StreamK})},
    {"weight_gradient", kColumns, kRows, Rows<f32>::kType, swapped({.tile = {192, 64}, .cluster = {2, 2, 3}})},
    {"ping_pong",
     kRows,
     kColumns,
     kRows,
     {.tile = {64, 192}, .cluster = {2, 2}, .teams = 2, .swap = Toggle::Off, .width_step = 24},
     true},
    {"promoted", Rows<e4m3>::kType, Columns<e4m3>::kType, Rows<f32>::kType,
     swapped({.tile = {64, 64}, .cluster = {2, 2}})},
    {"from_registers", Rows<f32>::kType, Rows<f32>::kType, Rows<f32>::kType,
     swapped({.math = Math::Tf32, .tile = {96, 64}, .cluster = {2, 2}}, 32)},
};

INSTANTIATE_TEST_SUITE_P(Library, Elastic, testing::ValuesIn(kKernels), testing::PrintToStringParamName());

// The last step fills the stage that lies where the inbox and the epilogue's buffers are.
TEST(ElasticStages, BorrowTheRestOfSharedMemoryOnlyInOneWave) {
  const Kernel& kernel = kKernels[0];
  Config config = kernel.config;
  config.width = 128;
  config.launch_stages = 7;
  config.slices = 1;
  for (const TileShape cluster : {TileShape{1, 1, 1}, {2, 1, 2}}) {
    config.launch_cluster = cluster;
    Problem problem{.m = 200, .n = 150, .k = s64{7} * 64 * cluster.k};
    EXPECT_TRUE(computes(subject(kernel, config), problem));
    problem.options.max_sms = cluster.m * cluster.k;
    EXPECT_THAT(computes(subject(kernel, config), problem).message(), testing::HasSubstr("is one wave"));
  }
}

TEST(ElasticStages, LeaveTheBuffersToCAfterTheLastStep) {
  Kernel kernel = kKernels[0];
  kernel.scales = true;
  Config config = kernel.config;
  config.width = 128;
  config.launch_stages = 7;
  config.slices = 1;
  for (const int layers : {1, 2}) {
    config.launch_cluster = {1, 1, layers};
    EXPECT_TRUE(computes(subject(kernel, config), {.m = 200, .n = 150, .k = s64{7} * 64 * layers, .beta = 2}));
  }
}

// B is large enough to stream. The last blocks' first steps reach past its last column and past the end of K.
TEST(HeadStart, StaysInsideB) {
  const Config config = swapped({.tile = {16, 64}, .blocks_per_sm = 2, .slices = 16});
  EXPECT_TRUE(computes(subject(kKernels[0], config), {.m = 3, .n = 1001, .k = 6568}));
}

TEST(ElasticConfig, IsRefusedALaunchThatItCannotHave) {
  const Signature signature = kSignatureOf<Rows<bf16>, Columns<bf16>, Rows<bf16>>;
  const auto broken = [&](const Config& config) { return check(complete(config, signature), signature).broken; };
  Config config = swapped({.tile = {256, 128}, .cluster = {1, 2}, .width = 136});
  EXPECT_EQ(broken(config), Rule::None);
  config.launch_cluster = {1, 2, 1};
  EXPECT_EQ(broken(config), Rule::Fit);  // Each block would fetch 68 lines.
  config.width = 144;
  EXPECT_EQ(broken(config), Rule::None);
  config.launch_stages = 7;
  EXPECT_EQ(broken(config), Rule::Fit);
  EXPECT_EQ(broken({.tile = {128, 128}, .width = 64}), Rule::Fit);
  EXPECT_EQ(broken(swapped({.tile = {256, 128}, .width = 264})), Rule::Fit);
  EXPECT_EQ(broken(swapped({.tile = {256, 128}}, 24)), Rule::Elastic);
  EXPECT_EQ(broken(swapped({.mainloop = Loop::Multistage, .tile = {128, 128}})), Rule::Elastic);
}

}  // namespace
}  // namespace kukri::test::elastic_test
