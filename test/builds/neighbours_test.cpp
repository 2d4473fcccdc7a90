// Living with the rest of a program on a GPU: its contexts, its allocators and its memory.
#include <cuda.h>
#include <gtest/gtest.h>
#include <kukri/library/gemm.h>

#include <algorithm>
#include <random>

#include "support/gemm_check.h"

namespace kukri::test::neighbours_test {
namespace {

using util::DeviceBuffer;
using util::throw_if_failed;

template <class... Parameters, class... Arguments>
void call_driver(CUresult (*function)(Parameters...), const char* name, Arguments... arguments) {
  detail::find_in_driver(name, function, 12050);
  if (function == nullptr || function(arguments...) != CUDA_SUCCESS) throw std::runtime_error(name);
}

#define KUKRI_DRIVER(name, ...) call_driver(decltype(&name){}, #name, __VA_ARGS__)

/// Multiplies in clusters, after repacking, and returns how many of those run at once.
int resident_clusters(cudaStream_t stream = nullptr) {
  const Matrix a(Rows<f16>::kType, 300, 515, pattern_a);
  const Matrix b(Columns<f16>::kType, 515, 200, pattern_b);
  Matrix d(Rows<f32>::kType, 300, 200);
  const library::Operation operation = library::make_operation(a.view(), b.view(), d.view());
  const Config config{.tile = {128, 128}, .cluster = {2, 1}};
  Plan plan;
  EXPECT_TRUE(succeeded(library::plan_gemm(operation, {.stream = stream}, config, plan)));
  EXPECT_TRUE(succeeded(library::gemm(operation, {.stream = stream}, config)));
  throw_if_failed(cudaStreamSynchronize(stream));
  EXPECT_TRUE(d.holds(product(a, b)));
  return plan.resident_clusters;
}

TEST(Contexts, EachHasItsOwnSmsAndStaysCurrent) {
  throw_if_failed(cudaSetDevice(0));
  CUdevResource all{};
  KUKRI_DRIVER(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
  for (const bool by_stream : {false, true}) {
    CUdevResource few{};
    unsigned groups = 1;
    KUKRI_DRIVER(cuDevSmResourceSplitByCount, &few, &groups, &all, nullptr, 0U, 16U);
    CUdevResourceDesc description = nullptr;
    KUKRI_DRIVER(cuDevResourceGenerateDesc, &description, &few, 1U);
    CUgreenCtx green = nullptr;
    KUKRI_DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    if (by_stream) {
      CUstream stream = nullptr;
      KUKRI_DRIVER(cuGreenCtxStreamCreate, &stream, green, CU_STREAM_NON_BLOCKING, 0);
      EXPECT_EQ(resident_clusters(stream), few.sm.smCount / 2);
      throw_if_failed(cudaStreamDestroy(stream));
    } else {
      CUcontext context = nullptr;
      KUKRI_DRIVER(cuCtxFromGreenCtx, &context, green);
      KUKRI_DRIVER(cuCtxPushCurrent, context);
      EXPECT_EQ(resident_clusters(), few.sm.smCount / 2);
      CUcontext current = nullptr;
      KUKRI_DRIVER(cuCtxPopCurrent, &current);
      EXPECT_EQ(current, context);
    }
    EXPECT_EQ(resident_clusters(), all.sm.smCount / 2);
    KUKRI_DRIVER(cuGreenCtxDestroy, green);
  }
}

TEST(Contexts, OneThatIsNotPrimaryStaysCurrent) {
  throw_if_failed(cudaSetDevice(0));
  const int expected = resident_clusters();
  CUcontext own = nullptr;
  KUKRI_DRIVER(cuCtxCreate, &own, nullptr, 0U, 0);
  EXPECT_EQ(resident_clusters(), expected);
  CUcontext current = nullptr;
  KUKRI_DRIVER(cuCtxPopCurrent, &current);
  EXPECT_EQ(current, own);
  KUKRI_DRIVER(cuCtxDestroy, own);
  EXPECT_EQ(resident_clusters(), expected);
}

/// Memory with nothing mapped on either side of it.
class Island {
 public:
  static constexpr size_t kBytes = 8 << 20;

  Island() {
    const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                         .location = {CU_MEM_LOCATION_TYPE_DEVICE}};
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle = 0;
    KUKRI_DRIVER(cuMemAddressReserve, &sea_, 5 * kBytes, size_t{0}, CUdeviceptr{0}, 0ULL);
    KUKRI_DRIVER(cuMemCreate, &handle, kBytes, &properties, 0ULL);
    KUKRI_DRIVER(cuMemMap, sea_ + 2 * kBytes, kBytes, size_t{0}, handle, 0ULL);
    KUKRI_DRIVER(cuMemRelease, handle);
    KUKRI_DRIVER(cuMemSetAccess, sea_ + 2 * kBytes, kBytes, &access, size_t{1});
  }
  Island(const Island&) = delete;
  Island& operator=(const Island&) = delete;

  ~Island() noexcept(false) {
    KUKRI_DRIVER(cuMemUnmap, sea_ + 2 * kBytes, kBytes);
    KUKRI_DRIVER(cuMemAddressFree, sea_, 5 * kBytes);
  }

  void* data() const { return reinterpret_cast<void*>(sea_ + 2 * kBytes); }  // NOLINT(performance-no-int-to-ptr)

 private:
  CUdeviceptr sea_ = 0;
};

/// Each operand fills its allocation. A's row k is k % 3 - 1 throughout, and B's is k % 5.
void expect_groups_along_k(void* a, void* b) {
  constexpr int kSide = 512;
  constexpr int kDepth = Island::kBytes / kSide / sizeof(bf16);
  constexpr int kGroups = 7;
  std::vector<bf16> values(Island::kBytes / sizeof(bf16));
  for (void* const operand : {a, b}) {
    for (int k = 0; k < kDepth; ++k)
      std::fill_n(values.begin() + s64{k} * kSide, kSide, convert<bf16>(operand == a ? k % 3 - 1 : k % 5));
    throw_if_failed(cudaMemcpy(operand, values.data(), Island::kBytes, cudaMemcpyHostToDevice));
  }
  const DeviceBuffer<f32> d(s64{kGroups} * kSide * kSide);
  std::mt19937 random(1);
  for (int draw = 0; draw < 24; ++draw) {
    std::vector<int> ends(kGroups);
    for (int& end : ends) end = static_cast<int>(random() % (draw % 3 == 0 ? 100 : kDepth));
    std::ranges::sort(ends);
    if (draw % 2 == 0) ends.back() = kDepth;
    const DeviceBuffer<int> on_device(ends);
    const GroupedAlongK left{Columns<bf16>{static_cast<bf16*>(a), kSide, kDepth},
                             group_ends(on_device.data(), kGroups)};
    const Config configs[] = {
        {}, {.tile = {128, 256}, .cluster = {2, 1}}, {.tile = {128, 128}, .teams = 2, .slices = 2}};
    ASSERT_TRUE(succeeded(library::gemm(library::make_operation(left, Rows<bf16>{static_cast<bf16*>(b), kDepth, kSide},
                                                                Rows<f32>{d.data(), kSide, kSide, kSide, kGroups}),
                                        {}, configs[draw / 8])));
    const std::vector<f32> found = d.to_host();
    for (s64 group = 0, k = 0; group < kGroups; ++group) {
      s64 sum = 0;
      for (; k < ends[group]; ++k) sum += (k % 3 - 1) * (k % 5);
      ASSERT_EQ(std::count(&found[group * kSide * kSide], &found[(group + 1) * kSide * kSide - 1] + 1, sum),
                kSide * kSide)
          << "draw " << draw << ", group " << group;
    }
  }
}

TEST(Allocators, GroupsAlongKStayInsideTheirOperands) {
  const DeviceBuffer<char> plain[] = {DeviceBuffer<char>(Island::kBytes), DeviceBuffer<char>(Island::kBytes)};
  expect_groups_along_k(plain[0].data(), plain[1].data());

  void* pooled[2]{};
  for (void*& memory : pooled) throw_if_failed(cudaMallocAsync(&memory, Island::kBytes, nullptr));
  expect_groups_along_k(pooled[0], pooled[1]);
  for (void* const memory : pooled) throw_if_failed(cudaFreeAsync(memory, nullptr));

  const Island islands[2];
  expect_groups_along_k(islands[0].data(), islands[1].data());
}

TEST(Limits, AHugeUnalignedProductTakesLittleMemoryAndRunsWithNone) {
  constexpr s64 kM = 1048577;
  constexpr s64 kN = 256;
  constexpr s64 kK = 4095;
  const DeviceBuffer<s8> a(kM * kK);
  const DeviceBuffer<s8> b(std::vector<s8>(kK * kN, 1));
  const DeviceBuffer<s16> d(kM * kN);
  const auto operation =
      library::make_operation(Rows<s8>{a.data(), kM, kK}, Columns<s8>{b.data(), kK, kN}, Rows<s16>{d.data(), kM, kN});
  Plan plan;
  ASSERT_TRUE(succeeded(library::prepare(operation, {.max_workspace_bytes = 0}, {}, plan)));
  ASSERT_TRUE(succeeded(library::prepare(operation, {}, {}, plan)));
  EXPECT_LT(plan.workspace_bytes, 600 << 20);

  for (const int value : {1, 2}) {
    size_t free = 0;
    size_t total = 0;
    throw_if_failed(cudaMemGetInfo(&free, &total));
    const DeviceBuffer<char> ballast(value == 1 ? free - (100 << 20) : 0);
    throw_if_failed(cudaMemset(a.data(), value, a.size()));
    ASSERT_TRUE(succeeded(library::gemm(operation)));
    EXPECT_EQ(std::ranges::count(d.to_host(), value * kK), kM * kN);
  }
}

}  // namespace
}  // namespace kukri::test::neighbours_test
