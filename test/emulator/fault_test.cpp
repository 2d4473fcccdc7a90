#include <gmock/gmock.h>
#include <kukri/emulator/settings.h>

#include "support/launch.h"
#include "support/subjects.h"

namespace kukri::test::fault_test {
namespace {

using testing::HasSubstr;

void run_body(const std::function<void()>* body) { (*body)(); }

std::string fault_of(const std::function<void()>& body, const Grid& grid = {}) {
  return try_launch<run_body>(grid, &body);
}

TEST(Fault, MisalignedAccess) {
  const DeviceBuffer<char> memory(64);
  EXPECT_THAT(fault_of([&] { arch::load_global<int>(memory.data() + 2); }),
              HasSubstr("misaligned address: load_global"));
  EXPECT_THAT(fault_of([] { arch::store_shared(arch::shared_base() + 4, 1.0); }),
              HasSubstr("misaligned address: store_shared"));
}

TEST(Fault, AccessOutOfBounds) {
  const DeviceBuffer<int> memory(31);
  EXPECT_THAT(fault_of([&] { arch::store_global(memory.data() + arch::thread_index(), 1); }),
              testing::AllOf(HasSubstr("out of bounds: store_global"), HasSubstr("thread 31")));
  EXPECT_THAT(fault_of([] { arch::load_shared<int>(arch::shared_base() + 64); }, {.shared_bytes = 64}),
              HasSubstr("out of bounds: load_shared"));
}

TEST(Fault, CopyReadBeforeItsWait) {
  const DeviceBuffer<char> memory(16);
  const auto body = [&] {
    const SharedAddress own = arch::shared_base() + 16 * arch::thread_index();
    arch::copy_async(own, memory.data());
    arch::copy_async_commit();
    arch::copy_async_wait<1>();
    arch::load_shared<int>(own);
  };
  EXPECT_THAT(fault_of(body), HasSubstr("has yet to fill"));
}

TEST(Fault, LanesAtDifferentInstructions) {
  const auto body = [] { arch::thread_index() < 16 ? arch::sync_warp() : static_cast<void>(arch::shuffle(0, 0)); };
  EXPECT_THAT(fault_of(body), HasSubstr("divergence"));
}

TEST(Fault, UnencodedTensorMap) {
  EXPECT_THAT(fault_of([] { arch::prefetch_tensor_map(TensorMap{}); }), HasSubstr("illegal tensor map"));
}

class TmaFault : public testing::Test {
 protected:
  TmaFault() { util::throw_if_failed(detail::add_tensor_map(slot, matrix.view(), {{2, 8, 8, 16}, 8})); }

  Matrix matrix{Rows<f16>::kType, 8, 5, constant(1), {.padding = 3}};
  Slot slot = detail::make_slot(matrix.view());
};

TEST_F(TmaFault, IllegalMapIsRefusedWithItsRule) {
  testing::internal::CaptureStderr();
  EXPECT_FALSE(detail::add_tensor_map(slot, matrix.view(), {{2, 8, 8, 16}, 300}).ok());
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("a side of the box is 300"));
}

TEST_F(TmaFault, MapThatLeavesItsAllocation) {
  const DeviceBuffer<f16> memory(64);
  const auto fault_at = [&](s64 bytes) {
    AnyView view = Rows<f16>{memory.data(), 8, 8};
    view.data =
        reinterpret_cast<const void*>(reinterpret_cast<s64>(view.data) + bytes);  // NOLINT(performance-no-int-to-ptr)
    util::throw_if_failed(detail::add_tensor_map(slot, view, {{2, 8, 8, 16}, 8}));
    return fault_of([&] { arch::prefetch_tensor_map(slot.map); });
  };
  EXPECT_EQ(fault_at(0), "");
  EXPECT_THAT(fault_at(-16), HasSubstr("was given one that starts at"));
  EXPECT_THAT(fault_at(16), HasSubstr("was given one that ends at"));
}

TEST_F(TmaFault, UnalignedCoordinate) {
  EXPECT_THAT(fault_of([&] { arch::tma_store(slot.map, 3, 0, 0, arch::shared_base()); }),
              HasSubstr("not a multiple of 16 bytes"));
}

TEST_F(TmaFault, MissingProxyFence) {
  const auto body = [&] {
    arch::store_shared(arch::shared_base() + 4 * arch::thread_index(), 0);
    arch::sync_warp();
    if (arch::elect_one()) arch::tma_store(slot.map, 0, 0, 0, arch::shared_base());
  };
  EXPECT_THAT(fault_of(body), HasSubstr("missing fence"));
}

TEST_F(TmaFault, AnotherThreadsCopyNeedsAFenceAfterItHasLanded) {
  for (const bool fences_after : {false, true}) {
    const auto body = [&] {
      if (arch::thread_index() == 0) arch::fence_async_proxy();
      arch::sync_warp();
      if (arch::thread_index() == 1) arch::copy_async(arch::shared_base(), slot.data);
      arch::copy_async_commit();
      arch::copy_async_wait<0>();
      arch::sync_warp();
      if (arch::thread_index() > 0) return;
      if (fences_after) arch::fence_async_proxy();
      arch::tma_store(slot.map, 0, 0, 0, arch::shared_base());
      arch::tma_store_commit();
      arch::tma_store_wait<0>();
    };
    EXPECT_THAT(fault_of(body), fences_after ? testing::Matcher<std::string>("") : HasSubstr("missing fence"));
  }
}

TEST_F(TmaFault, ExitBeforeAStoreIsRead) {
  EXPECT_THAT(fault_of([&] { arch::tma_store(slot.map, 0, 0, 0, arch::shared_base()); }), HasSubstr("early exit"));
}

TEST(Order, FollowsTheSeed) {
  const auto order = [](u64 seed) {
    std::vector<int> threads;
    emulator::set_seed(seed);
    fault_of([&] { threads.push_back(32 * arch::block_index() + arch::thread_index()); }, {.blocks = 4});
    return threads;
  };
  EXPECT_EQ(order(5), order(5));
  EXPECT_NE(order(5), order(6));
}

TEST(Devices, EachIsPreparedOnItsOwn) {
  const Subject subject = plain<Rows<f16>, Columns<f16>, Rows<f16>, Config{.tile = {128, 128, 64}}>("");
  for (const int device : {0, emulator::add_device({.sm_count = 3}), 0}) {
    ASSERT_EQ(cudaSetDevice(device), cudaSuccess);
    EXPECT_TRUE(computes(subject, {.m = 128, .n = 512, .k = 128}));
  }
  ASSERT_EQ(cudaSetDevice(emulator::add_device({.arch = 89})), cudaSuccess);
  EXPECT_THAT(computes(subject, {.m = 8, .n = 8, .k = 8}).message(), HasSubstr("the GPU is sm_89"));
  ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
}

TEST(Devices, OlderOnesGetTheMultistageMainloopOrANamedRefusal) {
  using A = MatrixView<const bf16, RowMajor>;
  const Subject chosen{"", A::kType, Columns<bf16>::kType, A::kType, [](const Arguments& x) {
                         return gemm(Matrix::typed<A>(x.a), Matrix::typed<Columns<bf16>>(x.b),
                                     Matrix::typed<Rows<bf16>>(x.d));
                       }};
  const Subject fp8 =
      plain<Rows<e4m3>, Columns<e4m3>, Rows<f32>, Config{.mainloop = Loop::Multistage, .tile = {64, 64}, .stages = 16}>(
          "");
  for (const int arch : {80, 86, 89, 100, 120}) {
    ASSERT_EQ(cudaSetDevice(emulator::add_device({.arch = arch, .sm_count = 2})), cudaSuccess);
    EXPECT_TRUE(computes(chosen, {.m = 200, .n = 200, .k = 96}));
    const char* const words = arch < 89 ? "multiplying e4m3 needs sm_89" : arch == 100 ? "" : "bytes of shared memory";
    const testing::AssertionResult result = computes(fp8, {.m = 64, .n = 64, .k = 64});
    EXPECT_EQ(static_cast<bool>(result), arch == 100);
    EXPECT_THAT(result.message(), HasSubstr(words));
  }
  ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
}

TEST(Capture, IsSpoiltByAnAllocationElsewhere) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  void* memory = nullptr;
  EXPECT_EQ(cudaMallocFromPoolAsync(&memory, 8, nullptr, nullptr), cudaErrorStreamCaptureUnsupported);
  cudaGraph_t graph = nullptr;
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

}  // namespace
}  // namespace kukri::test::fault_test
