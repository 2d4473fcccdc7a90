#include <thread>

#include "support/graph.h"
#include "support/subjects.h"

namespace kukri::test::partials_test {

struct Square {
  __host__ __device__ float operator()(float sum) const { return sum * sum; }
};

/// Columns of tiles, each of which starts at the given row.
struct Rotated {
  int first_row = 0;

  __host__ __device__ Coord operator()(int index, GridShape grid) const {
    return {(index + first_row) % grid.m, index / grid.m};
  }
};

namespace {

template <Config kConfig>
Subject subject(const char* name) {
  return scaled<Rows<bf16>, Columns<bf16>, Rows<f32>, kConfig>(name);
}

const Subject kSplit = subject<Config{.tile = {16, 64}, .slices = 4}>("split_k");

const Subject kSubjects[] = {
    kSplit,
    subject<Config{.tile = {64, 64}, .cluster = {2, 1}, .teams = 2, .partition = Partition::StreamK, .slices = 3}>(
        "stream_k"),
    subject<Config{.tile = {64, 64}, .cluster = {1, 1, 2}, .teams = 2, .slices = 2}>("layers_and_slices"),
    subject<Config{.mainloop = Loop::Multistage,
                   .tile = {64, 32},
                   .cluster = {1, 1, 2},
                   .partition = Partition::StreamK,
                   .slices = 3}>("multistage"),
};

INSTANTIATE_TEST_SUITE_P(Partials, AnyShape, testing::ValuesIn(kSubjects), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Partials, AnyScalars, testing::ValuesIn(kSubjects), testing::PrintToStringParamName());

TEST(Partials, SameBitsOnEveryRun) {
  const Matrix a(kSplit.a, 70, 1500, normal(1), kAligned);
  const Matrix b(kSplit.b, 1500, 70, normal(2), kAligned);
  for (const Subject& each : kSubjects) {
    Matrix first(kSplit.d, 70, 70);
    ASSERT_TRUE(succeeded(each.run({a.view(), b.view(), first.view(), first.view(), {}})));
    ASSERT_TRUE(first.holds(product(a, b), 2e-3)) << each.name;
    for (int run = 0; run < 3; ++run) {
      Matrix again(kSplit.d, 70, 70);
      ASSERT_TRUE(succeeded(each.run({a.view(), b.view(), again.view(), again.view(), {}})));
      again.download();
      EXPECT_TRUE(again.bytes() == first.bytes()) << each.name;
    }
  }
}

TEST(Partials, FollowASwizzleOfTheUsers) {
  using A = Rows<f16>;
  using B = Columns<f16>;
  using D = Rows<f32>;
  constexpr Config kConfig{.tile = {64, 16}, .slices = 2};
  using Parts = Components<KernelTraits<A, B, D, kConfig>>;
  using Kernel = GemmPipelined<Parts::Mainloop, Parts::Epilogue, Scheduler<Rotated, Parts::KPartition>>;
  const Matrix a(A::kType, 200, 256, pattern_a);
  const Matrix b(B::kType, 256, 40, pattern_b);
  Matrix d(D::kType, 200, 40);
  const Gemm<A, B, D, kConfig, Kernel> kernel{.swizzle = Rotated{3}};
  ASSERT_TRUE(succeeded(kernel(a.as<f16, RowMajor>(), b.as<f16, ColumnMajor>(), d.as<f32, RowMajor>())));
  EXPECT_TRUE(d.holds(product(a, b)));
}

TEST(Partials, ReplaysSurviveADirtyWorkspace) {
  const Matrix a(kSplit.a, 8, 1024, pattern_a);
  const Matrix b(kSplit.b, 1024, 200, pattern_b);
  Matrix d(kSplit.d, 8, 200);
  const util::DeviceBuffer<char> workspace(1 << 20);
  const Graph graph([&](cudaStream_t stream) {
    const Problem problem{
        .options = {.stream = stream, .workspace = workspace.data() + 3, .workspace_bytes = workspace.size() - 3}};
    EXPECT_EQ(cudaMemsetAsync(workspace.data(), 0xFF, workspace.size(), stream), cudaSuccess);
    EXPECT_EQ(cudaMemsetAsync(d.as<f32, RowMajor>().data, 0xFF, sizeof(f32) * 8 * 200, stream), cudaSuccess);
    EXPECT_TRUE(succeeded(kSplit.run({a.view(), b.view(), d.view(), d.view(), problem})));
  });
  const Values sums = product(a, b);
  for (int replay = 0; replay < 10; ++replay) {
    graph.launch();
    EXPECT_TRUE(d.holds(sums));
  }
}

TEST(Partials, AGraphKeepsItsScratchMemory) {
  const Matrix a(kSplit.a, 64, 512, constant(1));
  const Matrix b(kSplit.b, 512, 64, constant(1));
  Matrix d(kSplit.d, 64, 64);
  std::vector<std::unique_ptr<Graph>> graphs(2);
  std::thread([&] {
    for (auto& graph : graphs) {
      graph = std::make_unique<Graph>([&](cudaStream_t stream) {
        EXPECT_TRUE(succeeded(kSplit.run({a.view(), b.view(), d.view(), d.view(), {.options = {.stream = stream}}})));
      });
    }
  }).join();
  graphs.pop_back();
  graphs[0]->launch();
  EXPECT_TRUE(d.holds(constant(512)));
}

TEST(Partials, ThreadsDoNotShareScratchMemory) {
  std::vector<std::jthread> threads(4);
  for (s64 m = 20; std::jthread & thread : threads) {
    thread = std::jthread([m = ++m] {
      EXPECT_TRUE(computes(kSplit, {.m = m, .n = 70, .k = 600, .options = {.stream = cudaStreamPerThread}}));
    });
  }
}

TEST(Partials, TheFunctorSeesOnlyTheWholeSum) {
  const Matrix a(Rows<f16>::kType, 40, 600, constant(1));
  const Matrix b(Columns<f16>::kType, 600, 40, constant(1));
  Matrix d(Rows<f32>::kType, 40, 40);
  const Fused epilogue{Square{}, inputs(), outputs(Store{d.as<f32, RowMajor>()})};
  constexpr Config kConfig{.tile = {64, 64}, .cluster = {1, 1, 8}, .slices = 99};
  ASSERT_TRUE(succeeded(gemm<kConfig>(a.as<f16, RowMajor>(), b.as<f16, ColumnMajor>(), epilogue)));
  EXPECT_TRUE(d.holds(constant(600 * 600)));
}

}  // namespace
}  // namespace kukri::test::partials_test
