// Living with the rest of a program, on machines that only the emulator can set up at will.
#include <gmock/gmock.h>
#include <kukri/emulator/settings.h>
#include <kukri/kernel/job_kernel.h>
#include <kukri/kernel/repack.h>

#include "support/subjects.h"

namespace kukri::test::neighbours_test {
namespace {

using A = MatrixView<const bf16, RowMajor>;
using B = MatrixView<const bf16, ColumnMajor>;
using D = Rows<bf16>;

class Neighbours : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(cudaSetDevice(0), cudaSuccess); }

  int resident(cudaStream_t stream = nullptr) const {
    Plan plan;
    EXPECT_TRUE(succeeded(kernel.plan(a.as<bf16, RowMajor>(), b.as<bf16, ColumnMajor>(), d.as<bf16, RowMajor>(),
                                      {.stream = stream}, plan)));
    return plan.resident_clusters;
  }

  Gemm<A, B, D, Config{.tile = {64, 64, 64}, .cluster = {2, 1}, .stages = 2}> kernel;
  Matrix a{A::kType, 512, 999, constant(1)};
  Matrix b{B::kType, 999, 512, constant(1)};
  Matrix d{D::kType, 512, 512};
};

TEST_F(Neighbours, EachContextHasItsOwnSms) {
  const int device = emulator::add_device({});
  ASSERT_EQ(cudaSetDevice(device), cudaSuccess);
  emulator::enter_context(16);
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  EXPECT_EQ(resident(), 8);
  ASSERT_EQ(cudaSetDevice(device), cudaSuccess);
  EXPECT_EQ(resident(), 66);
  EXPECT_EQ(resident(stream), 8);
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

TEST_F(Neighbours, TheCallersContextStays) {
  emulator::enter_context(6);
  ASSERT_TRUE(succeeded(kernel(a.as<bf16, RowMajor>().block(0, 0, 9, 9), b.as<bf16, ColumnMajor>().block(0, 0, 9, 9),
                               d.as<bf16, RowMajor>().block(0, 0, 9, 9))));
  EXPECT_EQ(resident(), 3);
}

/// Otherwise it could do so between another thread's raising it and asking how many clusters fit.
TEST_F(Neighbours, LoadingTheRepackKernelDoesNotLowerItsSharedMemory) {
  ASSERT_EQ(cudaSetDevice(emulator::add_device({})), cudaSuccess);
  ASSERT_TRUE(succeeded(kernel(a.as<bf16, RowMajor>().block(0, 0, 9, 9), b.as<bf16, ColumnMajor>().block(0, 0, 9, 9),
                               d.as<bf16, RowMajor>().block(0, 0, 9, 9))));
  cudaFuncAttributes attributes{};
  ASSERT_EQ(
      cudaFuncGetAttributes(&attributes, arch::kernel_entry<detail::job_kernel<detail::RepackKernel<2, false>>>()),
      cudaSuccess);
  EXPECT_EQ(attributes.maxDynamicSharedSizeBytes, 227 * 1024);
}

TEST_F(Neighbours, AFullPoolLeavesAKernelThatNeedsNoWorkspace) {
  ASSERT_EQ(cudaSetDevice(emulator::add_device({.sm_count = 2, .pool_bytes = 1000})), cudaSuccess);
  const A left = a.as<bf16, RowMajor>();
  const B right = b.as<bf16, ColumnMajor>();
  Plan plan;
  ASSERT_TRUE(succeeded(plan_gemm(left, right, d.as<bf16, RowMajor>(), {}, plan)));
  ASSERT_GT(plan.workspace_bytes, 1000);
  EXPECT_TRUE(
      refused(kernel(left, right, d.as<bf16, RowMajor>()), StatusCode::CudaError, "could not allocate a workspace"));
  ASSERT_TRUE(succeeded(gemm(left, right, d.as<bf16, RowMajor>())));
  EXPECT_TRUE(d.holds(constant(999)));
}

}  // namespace
}  // namespace kukri::test::neighbours_test
