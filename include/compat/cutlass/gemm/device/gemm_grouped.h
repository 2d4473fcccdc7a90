/// @file
/// Many GEMMs whose sizes, addresses and leading dimensions are in device memory.
#pragma once

#include <cutlass/detail/device_gemm.h>
#include <kukri/list.h>

#include <algorithm>
#include <numeric>

namespace cutlass {
namespace detail {

struct ListProduct : Product {
  kukri::ProblemList list;

  template <class A, class B, class Use>
  KUKRI_HIDDEN kukri::Status with_operands(const A& left, const B& right, Use use) const {
    return use(kukri::Listed{left, list}, kukri::Listed{right, list});
  }
};

template <class Types>
struct GroupedArguments {
  using Params = typename Types::EpilogueOutputOp::Params;
  static_assert(!kIsNibble<typename Types::ElementA> && !kIsNibble<typename Types::ElementC>,
                "kukri: the CUTLASS 2.x layer does not cover groups of 4-bit elements");

  gemm::GemmCoord* problem_sizes = nullptr;
  int problem_count = 0;
  int threadblock_count = 0;  ///< A hint.
  Params output_op;
  typename Types::ElementA** ptr_A = nullptr;
  typename Types::ElementB** ptr_B = nullptr;
  typename Types::ElementC** ptr_C = nullptr;
  typename Types::ElementC** ptr_D = nullptr;
  std::int64_t* lda = nullptr;
  std::int64_t* ldb = nullptr;
  std::int64_t* ldc = nullptr;
  std::int64_t* ldd = nullptr;
  gemm::GemmCoord* host_problem_sizes = nullptr;  ///< It is read only while the arguments are given.

  GroupedArguments() = default;

  GroupedArguments(gemm::GemmCoord* sizes, int count, int threadblocks, Params output_op, typename Types::ElementA** a,
                   typename Types::ElementB** b, typename Types::ElementC** c, typename Types::ElementC** d,
                   std::int64_t* lda, std::int64_t* ldb, std::int64_t* ldc, std::int64_t* ldd,
                   gemm::GemmCoord* host_sizes = nullptr)
      : problem_sizes(sizes),
        problem_count(count),
        threadblock_count(threadblocks),
        output_op(output_op),
        ptr_A(a),
        ptr_B(b),
        ptr_C(c),
        ptr_D(d),
        lda(lda),
        ldb(ldb),
        ldc(ldc),
        ldd(ldd),
        host_problem_sizes(host_sizes) {}

  ListProduct product() const {
    const auto wide = [](const std::int64_t* array) { return reinterpret_cast<const kukri::s64*>(array); };
    const int ld = std::max({typical_.m(), typical_.n(), typical_.k()});
    const auto place = [&](auto* addresses) { return Place{static_cast<const void*>(addresses), ld}; };
    return {{typical_, place(ptr_A), place(ptr_B), place(ptr_C), place(ptr_D), problem_count, true},
            {reinterpret_cast<const int*>(problem_sizes), wide(lda), wide(ldb), wide(ldc), wide(ldd)}};
  }

  static int slices() { return 1; }
  static bool needs_workspace() { return false; }

 private:
  gemm::GemmCoord mean_size() const {
    if (host_problem_sizes == nullptr || problem_count <= 0) return {512, 512, 512};
    std::int64_t sums[3]{};
    for (int i = 0; i < 3 * problem_count; ++i) sums[i % 3] += host_problem_sizes[i / 3][i % 3];
    for (std::int64_t& sum : sums) sum = std::clamp<std::int64_t>(sum / problem_count, 1, 1 << 16);
    return {sums[0], sums[1], sums[2]};
  }

  gemm::GemmCoord typical_ = mean_size();
};

}  // namespace detail

namespace gemm::kernel {

/// Kukri's blocks always find their own work.
enum class GroupScheduleMode { kDeviceOnly, kHostPrecompute };

template <class A, class OrderA, ComplexTransform kOfA, int kRunA, class B, class OrderB, ComplexTransform kOfB,
          int kRunB, class C, class OrderC, class Accumulator, class Class, class Arch, class Tile, class Warp,
          class Instruction, class Op, class Swizzle, int kStageCount,
          GroupScheduleMode kMode = GroupScheduleMode::kDeviceOnly,
          class Math = typename device::KUKRI_CUTLASS_DEFAULTS::Operator,
          SharedMemoryClearOption = SharedMemoryClearOption::kNone, class PermuteD = layout::NoPermute>
struct DefaultGemmGrouped {
  static_assert(std::is_same_v<PermuteD, layout::NoPermute>,
                "kukri: the CUTLASS 2.x layer does not cover permutations; write an EpiloguePort");

  struct GemmKernel : KUKRI_CUTLASS_TRANSFORMED(kOfA, kOfB) {
    using Types = KUKRI_CUTLASS_TRANSFORMED(kOfA, kOfB);
    using Epilogue = typename Types::GemmKernel::Epilogue;
    static constexpr GroupScheduleMode kGroupScheduleMode = kMode;
  };
};

}  // namespace gemm::kernel

namespace gemm::device {

template <class Kernel>
struct GemmGrouped : detail::DeviceGemm<typename Kernel::Types, detail::GroupedArguments<typename Kernel::Types>> {
  using GemmKernel = Kernel;
  using BaseKernel = Kernel;

  static int problem_tile_count(const GemmCoord& size) {
    return ceil_div(size.m(), Kernel::ThreadblockShape::kM) * ceil_div(size.n(), Kernel::ThreadblockShape::kN);
  }

  static int group_tile_count(const GemmCoord* sizes, int count) {
    int tiles = 0;
    for (int i = 0; i < count; ++i) tiles += problem_tile_count(sizes[i]);
    return tiles;
  }

  static int group_tile_count(const typename GemmGrouped::Arguments& arguments) {
    return arguments.host_problem_sizes != nullptr
               ? group_tile_count(arguments.host_problem_sizes, arguments.problem_count)
               : -1;
  }

  static int maximum_active_blocks(int /*shared_bytes*/ = -1) { return 2; }

  /// 0 if there is no GPU.
  static int sufficient(const GemmCoord* sizes = nullptr, int count = 0, int sms = -1) {
    kukri::detail::DeviceInfo device;
    if (detail::translate(kukri::detail::current_device(device, nullptr)) != Status::kSuccess) return 0;
    const bool takes_all = sms < 0 || sms > device.sm_count;
    const int resident = (takes_all ? device.sm_count : sms) * maximum_active_blocks();
    if (sizes == nullptr || count == 0) return resident;
    return count == 1 && takes_all ? group_tile_count(sizes, count)
                                   : std::min(resident, group_tile_count(sizes, count));
  }

  /// By descending K, and else in their order.
  static void sort_problems(int count, GemmCoord* sizes, std::int64_t* lda, std::int64_t* ldb, std::int64_t* ldc,
                            std::int64_t* ldd, std::int64_t* of_a, std::int64_t* of_b, std::int64_t* of_c,
                            std::int64_t* of_d) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int i) { return std::pair{-sizes[i].k(), i}; });
    const auto reorder = [&](auto* values) {
      const std::vector before(values, values + count);
      for (int i = 0; i < count; ++i) values[i] = before[order[i]];
    };
    reorder(sizes);
    for (std::int64_t* values : {lda, ldb, ldc, ldd, of_a, of_b, of_c, of_d}) reorder(values);
  }
};

}  // namespace gemm::device
}  // namespace cutlass
