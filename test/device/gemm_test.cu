#include <thread>

#include "support/graph.h"
#include "support/platform.h"
#include "support/subjects.h"

namespace kukri::test::gemm_test {
namespace {

using A = MatrixView<const bf16, RowMajor>;
using B = MatrixView<const bf16, ColumnMajor>;
using D = MatrixView<bf16, RowMajor>;

const Subject kChosen{"chosen", A::kType, B::kType, D::kType, [](const Arguments& x) {
                        return gemm(Matrix::typed<A>(x.a), Matrix::typed<B>(x.b), Matrix::typed<D>(x.d),
                                    x.problem.options);
                      }};

INSTANTIATE_TEST_SUITE_P(Gemm, AnyShape, testing::Values(kChosen), testing::PrintToStringParamName());

class Call : public testing::Test {
 protected:
  /// Whether the call is refused with these words, and D left alone.
  testing::AssertionResult is_refused(const std::string& words, StatusCode code = StatusCode::InvalidArgument) {
    testing::AssertionResult result = refused(gemm(a, b, d, options), code, words);
    return result ? output.holds(constant(7)) : result;
  }

  Matrix left{A::kType, 48, 256, constant(1)};
  Matrix right{B::kType, 256, 40, constant(1)};
  Matrix output{D::kType, 48, 40, constant(7)};
  A a = Matrix::typed<A>(left.view());
  B b = Matrix::typed<B>(right.view());
  D d = Matrix::typed<D>(output.view());
  Options options;
};

TEST_F(Call, MismatchedK) {
  b.rows = 512;
  EXPECT_TRUE(is_refused("B has 512 rows but A has 256 columns"));
}

TEST_F(Call, MismatchedOutput) {
  d.columns = 39;
  EXPECT_TRUE(is_refused("D has 39 columns but B has 40 columns"));
}

TEST_F(Call, MismatchedBatch) {
  a.batch_count = 3;
  EXPECT_TRUE(is_refused("A has 3 matrices but D has 1"));
}

TEST_F(Call, NegativeExtent) {
  a.rows = -1;
  EXPECT_TRUE(is_refused("A has a row count of -1"));
}

TEST_F(Call, ExtentPastTheLimit) {
  a.columns = b.rows = s64{1} << 31;
  EXPECT_TRUE(is_refused("A has a column count of 2147483648"));
}

TEST_F(Call, NegativeStride) {
  b.ld = -256;
  EXPECT_TRUE(is_refused("B has a leading dimension of -256"));
}

TEST_F(Call, OverflowingStride) {
  a.ld = s64{1} << 62;
  EXPECT_TRUE(is_refused("spans 2^40 bytes or more"));
}

TEST_F(Call, NullOperand) {
  a.data = nullptr;
  EXPECT_TRUE(is_refused("A is null"));
}

TEST_F(Call, PointerBetweenElements) {
  b.data = reinterpret_cast<const bf16*>(reinterpret_cast<const char*>(b.data) + 1);
  EXPECT_TRUE(is_refused("not aligned to its 2-byte elements"));
}

TEST_F(Call, OutputOverlapsItself) {
  d.ld = 32;
  EXPECT_TRUE(is_refused("D overlaps itself"));
}

TEST_F(Call, OutputMatricesOverlapEachOther) {
  d.batch_count = 2;
  d.batch_stride = 40;
  EXPECT_TRUE(is_refused("batch stride of 40"));
}

TEST_F(Call, NegativeSmLimit) {
  options.max_sms = -1;
  EXPECT_TRUE(is_refused("max_sms is -1"));
}

TEST_F(Call, OutputSharesElementsWithAnOperand) {
  a = {d.data + 39, 48, 256, 0};
  EXPECT_TRUE(is_refused("D shares elements with A"));
}

TEST_F(Call, SizeWithoutAWorkspace) {
  options.workspace_bytes = 9;
  EXPECT_TRUE(is_refused("the workspace is null"));
}

TEST_F(Call, UnalignedOperandNeedsNoWorkspace) {
  a.ld = 255;
  Plan plan;
  ASSERT_TRUE(succeeded(plan_gemm(a, b, d, {.max_workspace_bytes = 0}, plan)));
  EXPECT_EQ(plan.workspace_bytes, 0);
  EXPECT_NE(std::string(plan.explanation).find("limited by"), std::string::npos);
  ASSERT_TRUE(succeeded(gemm(a, b, d, {.max_workspace_bytes = 0})));
  EXPECT_TRUE(output.holds(constant(256)));
}

TEST_F(Call, NamedKernelNeedsExactlyTheWorkspaceOfItsPlan) {
  a.ld = 255;
  const Gemm<A, B, D, Config{.tile = {64, 64}, .slices = 2}> kernel;
  Plan plan;
  ASSERT_TRUE(succeeded(kernel.plan(a, b, d, {}, plan)));
  const util::DeviceBuffer<char> workspace(plan.workspace_bytes + 1);
  options = {.workspace = workspace.data() + 1, .workspace_bytes = plan.workspace_bytes - 1};
  EXPECT_TRUE(refused(kernel(a, b, d, options), StatusCode::InvalidArgument, "to repack A"));
  EXPECT_TRUE(output.holds(constant(7)));
  ++options.workspace_bytes;
  ASSERT_TRUE(succeeded(kernel(a, b, d, options)));
  EXPECT_TRUE(output.holds(constant(256)));

  // Repacking this would take 400 GiB, since the matrices of a pointer array cannot be cut.
  const s64 depth = s64{1} << 20;
  const util::DeviceBuffer<bf16> line(depth);
  const util::DeviceBuffer<const bf16*> address(std::vector<const bf16*>{line.data()});
  const util::DeviceBuffer<bf16> tall(200000);
  EXPECT_TRUE(refused(kernel(pointer_array<RowMajor>(address.data(), 200000, depth, 0, 1), {line.data(), depth, 1},
                             {tall.data(), 200000, 1}),
                      StatusCode::CudaError, "could not allocate a workspace"));
}

TEST(Gemm, RepacksInBoundedPieces) {
  const util::DeviceBuffer<bf16> any(1);
  // Only addresses matter to a plan.
  const auto at = [&](s64 terabytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<bf16*>(reinterpret_cast<s64>(any.data()) + (terabytes << 40));
  };
  for (const auto [m, n, k, count] : {std::array<s64, 4>{1048577, 1024, 4095, 1},
                                      {1024, 1048577, 4095, 1},
                                      {1000, 1000, 1001, 4000},
                                      {64, 64, (1 << 27) + 1, 1}}) {
    Plan plan;
    ASSERT_TRUE(
        succeeded(plan_gemm(A{at(0), m, k, k, count}, B{at(1), k, n, k, count}, D{at(2), m, n, n, count}, {}, plan)));
    EXPECT_LT(plan.workspace_bytes, 600 << 20) << plan.explanation;
    EXPECT_EQ(plan.config.copy, k < 5000 ? Copy::Tma : Copy::Registers) << plan.explanation;
  }
}

TEST_F(Call, ThePoolSpoilsNoCaptureOnAnotherThread) {
  a.ld = 255;
  const Gemm<A, B, D, Config{.tile = {64, 64}, .slices = 2}> repacking;
  // The driver may hang a thread that exits while its cudaStreamPerThread has work, whoever launched that.
  cudaStream_t other = nullptr;
  ASSERT_EQ(cudaStreamCreate(&other), cudaSuccess);
  const Graph graph([&](cudaStream_t /*capturing*/) {
    std::jthread([&] { EXPECT_TRUE(succeeded(repacking(a, b, d, {.stream = other}))); }).join();
  });
  EXPECT_TRUE(output.holds(constant(256)));
  EXPECT_EQ(cudaStreamDestroy(other), cudaSuccess);
}

TEST_F(Call, SmLimitBoundsTheGrid) {
  Plan plan;
  ASSERT_TRUE(succeeded(plan_gemm(a, b, d, {.max_sms = 1}, plan)));
  EXPECT_EQ(plan.resident_clusters, 1);
  EXPECT_EQ(plan.config.launch_cluster, (TileShape{1, 1, 1}));
}

TEST(Gemm, StartsEarlyUnlessItIsOneLongWave) {
  constexpr s64 kLong = 65536;
  const util::DeviceBuffer<bf16> operand(128 * kLong);
  const util::DeviceBuffer<bf16> result(s64{128} * 64);
  const auto early_start = [&](s64 depth, int max_sms) {
    Plan plan;
    EXPECT_TRUE(succeeded(
        Gemm<A, B, D, Config{.tile = {64, 64}}>{}.plan({operand.data(), 128, depth}, {operand.data(), depth, 64},
                                                       {result.data(), 128, 64}, {.max_sms = max_sms}, plan)));
    return plan.config.early_start;
  };
  EXPECT_EQ(early_start(kLong, 2), Toggle::Off);
  EXPECT_EQ(early_start(kLong / 16, 2), Toggle::On);
  EXPECT_EQ(early_start(kLong, 1), Toggle::On);
}

TEST(Gemm, PointerArrays) {
  const std::array as{Matrix(A::kType, 150, 70, pattern_a, {.offset = 1}), Matrix(A::kType, 150, 70, pattern_c)};
  const Matrix b(B::kType, 70, 72, pattern_b, kAligned);
  for (const bool named : {false, true}) {
    std::array ds{Matrix(D::kType, 150, 72), Matrix(D::kType, 150, 72, {}, {.offset = 3})};
    const util::DeviceBuffer<const bf16*> from(
        std::vector{Matrix::typed<A>(as[0].view()).data, Matrix::typed<A>(as[1].view()).data});
    const util::DeviceBuffer<bf16*> to(
        std::vector{Matrix::typed<D>(ds[0].view()).data, Matrix::typed<D>(ds[1].view()).data});
    const A a = pointer_array<RowMajor>(from.data(), 150, 70, 70, 2);
    const D d = pointer_array<RowMajor>(to.data(), 150, 72, 72, 2);
    const Gemm<A, B, D, Config{.tile = {64, 64}, .slices = 2}> repacking;
    ASSERT_TRUE(succeeded(named ? repacking(a, Matrix::typed<B>(b.view()), d)
                                : gemm(a, Matrix::typed<B>(b.view()), d, {.max_workspace_bytes = 0})));
    for (int i = 0; i < 2; ++i) EXPECT_TRUE(ds[i].holds(product(as[i], b)));
  }
}

TEST_F(Call, EmptyOutputNeedsNoMemory) { EXPECT_TRUE(succeeded(gemm(A{nullptr, 0, 256}, b, D{nullptr, 0, 40}))); }

TEST_F(Call, EmptySumNeedsNoOperands) {
  ASSERT_TRUE(succeeded(gemm(A{nullptr, 48, 0}, B{nullptr, 0, 40}, d)));
  EXPECT_TRUE(output.holds(constant(0)));
}

TEST_F(Call, IsCapturedAndReplayed) {
  const Graph graph([&](cudaStream_t stream) { EXPECT_TRUE(succeeded(gemm(a, b, d, {.stream = stream}))); });
  EXPECT_TRUE(output.holds(constant(7)));
  const Matrix twos(A::kType, 48, 256, constant(2));
  ASSERT_EQ(cudaMemcpy(const_cast<bf16*>(a.data), twos.view().data, sizeof(bf16) * 48 * 256, cudaMemcpyDeviceToDevice),
            cudaSuccess);
  graph.launch();
  EXPECT_TRUE(output.holds(constant(512)));
}

TEST(Gemm, ReadsWhatTheCallBeforeWrote) {
  const auto shift = [](s64 k, s64 j, s64) { return cf64{(k + 1) % 64 == j ? 1.0 : 0.0, 0}; };
  const Matrix b(B::kType, 64, 64, shift);
  Matrix x(D::kType, 200, 64, pattern_a);
  const Matrix y(D::kType, 200, 64);
  for (int i = 0; i < 10; ++i) {
    ASSERT_TRUE(succeeded(gemm(x.as<bf16, RowMajor>(), b.as<bf16, ColumnMajor>(), y.as<bf16, RowMajor>())));
    ASSERT_TRUE(succeeded(gemm(y.as<bf16, RowMajor>(), b.as<bf16, ColumnMajor>(), x.as<bf16, RowMajor>())));
  }
  EXPECT_TRUE(x.holds([](s64 i, s64 j, s64) { return pattern_a(i, (j + 44) % 64, 0); }));
}

/// Lets the next kernel start, and only a millisecond later fills the array with twos.
__global__ void fill_late(bf16* values, int count) {
  arch::admit_next_kernel();
#ifdef __CUDA_ARCH__
  for (int i = 0; i < 100; ++i) __nanosleep(10000);
#endif
  for (int i = arch::thread_index(); i < count; i += 32) values[i] = convert<bf16>(2.0F);
}

TEST(Gemm, WaitsForAKernelThatAdmitsItEarly) {
  const Matrix a(A::kType, 128, 128);
  const Matrix b(B::kType, 128, 128, constant(1));
  Matrix d(D::kType, 128, 128);
  bf16* values = a.as<bf16, RowMajor>().data;
  int count = 128 * 128;
  std::array<void*, 2> arguments{static_cast<void*>(&values), &count};
  const cudaLaunchConfig_t one_warp{dim3(1), dim3(32)};
  for (int round = 0; round < (emulated() ? 1 : 1000); ++round) {
    ASSERT_EQ(cudaMemset(values, 0, count * sizeof(bf16)), cudaSuccess);
    ASSERT_EQ(cudaLaunchKernelExC(&one_warp, arch::kernel_entry<fill_late>(), arguments.data()), cudaSuccess);
    ASSERT_TRUE(succeeded(gemm(a.as<bf16, RowMajor>(), b.as<bf16, ColumnMajor>(), d.as<bf16, RowMajor>())));
    ASSERT_TRUE(d.holds(constant(256)));
  }
}

TEST(Gemm, MayBeAThreadsFirstUseOfCuda) {
  const Matrix ones(Rows<bf16>::kType, 256, 256, constant(1));
  Matrix d(kChosen.d, 256, 256);
  const Problem problem{.options = {.max_workspace_bytes = 0}};
  AnyView b = ones.view();
  b.type = kChosen.b;
  for (int i = 0; i < 2; ++i)
    std::jthread([&] { EXPECT_TRUE(succeeded(kChosen.run({ones.view(), b, {}, d.view(), problem}))); }).join();
  EXPECT_TRUE(d.holds(constant(256)));
}

TEST(Gemm, ThreadsCallAtOnce) {
  std::vector<std::jthread> threads(4);
  s64 m = 100;
  for (std::jthread& thread : threads) {
    thread = std::jthread([m = ++m] {
      EXPECT_TRUE(computes(kChosen, {.m = m, .n = 72, .k = 99, .options = {.stream = cudaStreamPerThread}}));
    });
  }
}

}  // namespace
}  // namespace kukri::test::gemm_test
