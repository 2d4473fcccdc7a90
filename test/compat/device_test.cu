#include "compat/support.h"
// That header sets the kernels' Config, so it comes first.
#include <cutlass/gemm/device/gemm_array.h>
#include <cutlass/gemm/device/gemm_batched.h>
#include <cutlass/gemm/device/gemm_splitk_parallel.h>
#include <cutlass/gemm/device/gemm_universal.h>
#include <kukri/util/device_buffer.h>

#include <algorithm>

namespace compat_test::device {

using namespace cutlass::gemm::device;
using cutlass::half_t;
using Mode = cutlass::gemm::GemmUniversalMode;
using Sm80 = cutlass::arch::Sm80;
using TensorOp = cutlass::arch::OpClassTensorOp;
using Plain = Gemm<float, Rows, float, Columns, float, Rows>;
using Universal = GemmUniversal<float, Rows, float, Columns, float, Rows>;

TEST(CutlassGemm, RunsWithDefaultsAndAgainAfterAnUpdate) {
  Operands<Plain> operands;
  Plain gemm;
  EXPECT_EQ(gemm(), Status::kErrorInvalidProblem);
  EXPECT_EQ(Plain::get_workspace_size(operands.arguments({})), 0);
  ASSERT_EQ(gemm(operands.arguments({2, -1})), Status::kSuccess);
  EXPECT_TRUE(operands.gave(two_less_one));
  ASSERT_EQ(gemm.update(operands.arguments({3})), Status::kSuccess);
  ASSERT_EQ(gemm.run(), Status::kSuccess);
  EXPECT_TRUE(operands.gave([](double sum, double) { return 3 * sum; }));
}

TEST(CutlassGemm, TakesScalarsFromTheDeviceAndABiasWithAZeroStride) {
  Operands<Plain> operands;
  const float scalars[] = {2, -1};
  const cutlass::DeviceAllocation<float> on_device(2);
  on_device.copy_from_host(scalars);
  Plain::Arguments arguments = operands.arguments({on_device.get(), on_device.get() + 1});
  arguments.ref_C = {operands.c.device_data(), 0};
  ASSERT_EQ(Plain{}(arguments), Status::kSuccess);
  for (int i = kN; i < kM * kN; ++i) operands.c.host_data(i) = operands.c.host_data(i % kN);
  EXPECT_TRUE(operands.gave(two_less_one));
}

TEST(CutlassGemm, EitherScalarMayBeOnTheDeviceAndAZeroBetaNeedsNoC) {
  Operands<Plain> operands;
  const kukri::util::DeviceBuffer<float> betas(std::vector<float>{-1, 0});
  Plain::Arguments arguments = operands.arguments({2});
  arguments.epilogue.beta_ptr = betas.data();
  ASSERT_EQ(Plain{}(arguments), Status::kSuccess);
  EXPECT_TRUE(operands.gave(two_less_one));
  arguments.epilogue.beta_ptr = betas.data() + 1;
  arguments.ref_C.reset();
  ASSERT_EQ(Plain{}(arguments), Status::kSuccess);
  EXPECT_TRUE(operands.gave([](double sum, double) { return 2 * sum; }));
}

TEST(CutlassGemm, ReportsBadProblemsAndWritesNothing) {
  Operands<Plain> operands;
  EXPECT_EQ(Plain::can_implement(operands.arguments({}, 2)), Status::kErrorInvalidProblem);
  Plain::Arguments arguments = operands.arguments({});
  arguments.problem_size = {std::int64_t{1} << 32, kN, kK};
  EXPECT_EQ(Plain::can_implement(arguments), Status::kErrorInvalidProblem);
  arguments = operands.arguments({1, 1});
  arguments.ref_C.reset();
  EXPECT_EQ(Plain{}(arguments), Status::kErrorInvalidProblem);
  EXPECT_NE(std::string(kukri::last_cutlass_error()).find("null"), std::string::npos);
  EXPECT_STREQ(cutlassGetStatusString(Status::kSuccess), "Success");
  arguments.epilogue.beta = 0;
  EXPECT_EQ(Plain{}(arguments), Status::kSuccess);
}

TEST(CutlassGemm, ParallelSplitKAsksForAWorkspace) {
  using Split = GemmSplitKParallel<float, Rows, float, Columns, float, Rows>;
  Operands<Split> operands;
  const Split::Arguments arguments = operands.arguments({2, -1}, 16);
  EXPECT_EQ(Split{}.initialize(arguments), Status::kErrorWorkspaceNull);
  const cutlass::device_memory::allocation<std::uint8_t> workspace(Split::get_workspace_size(arguments));
  ASSERT_EQ(Split{}(arguments, workspace.get()), Status::kSuccess);
  EXPECT_TRUE(operands.gave(two_less_one));
}

TEST(CutlassGemm, DoesNotRunAfterAFailedInitialization) {
  using Split = GemmSplitKParallel<float, Rows, float, Columns, float, Rows>;
  Operands<Split> operands;
  Split::Arguments arguments = operands.arguments({2, -1}, 16);
  const cutlass::device_memory::allocation<std::uint8_t> workspace(Split::get_workspace_size(arguments));
  Split gemm;
  ASSERT_EQ(gemm.initialize(arguments, workspace.get()), Status::kSuccess);
  EXPECT_EQ(gemm.initialize(arguments), Status::kErrorWorkspaceNull);
  EXPECT_EQ(gemm.run(), Status::kErrorWorkspaceNull);

  ASSERT_EQ(gemm.initialize(arguments, workspace.get()), Status::kSuccess);
  arguments.problem_size = {-1, kN, kK};
  EXPECT_EQ(gemm.initialize(arguments, workspace.get()), Status::kErrorInvalidProblem);
  EXPECT_EQ(gemm.run(), Status::kErrorInvalidProblem);
}

TEST(CutlassGemm, Batched) {
  using Batched = GemmBatched<float, Rows, float, Columns, float, Rows>;
  Operands<Batched> o{3};
  ASSERT_EQ(Batched{}({{kM, kN, kK},
                       o.a.device_ref(),
                       kM * kK,
                       o.b.device_ref(),
                       kK * kN,
                       o.c.device_ref(),
                       kM * kN,
                       o.d.device_ref(),
                       kM * kN,
                       {2, -1},
                       3}),
            Status::kSuccess);
  EXPECT_TRUE(o.gave(two_less_one));
}

template <class Tensor>
cutlass::DeviceAllocation<float*> halves_of(Tensor& tensor) {
  float* const addresses[] = {tensor.device_data(), tensor.device_data() + tensor.size() / 2};
  cutlass::DeviceAllocation<float*> on_device(2);
  on_device.copy_from_host(addresses);
  return on_device;
}

TEST(CutlassGemm, ArraysOfPointers) {
  using Pointers = GemmArray<float, Rows, float, Columns, float, Rows>;
  Operands<Pointers> o{2};
  const auto a = halves_of(o.a);
  const auto b = halves_of(o.b);
  const auto c = halves_of(o.c);
  const auto d = halves_of(o.d);
  ASSERT_EQ(Pointers{}({{kM, kN, kK}, a.get(), kK, b.get(), kK, c.get(), kN, d.get(), kN, {2, -1}, 2}),
            Status::kSuccess);
  EXPECT_TRUE(o.gave(two_less_one));
  const auto address = [](const auto& array) { return static_cast<void*>(array.get()); };
  ASSERT_EQ(Universal{}({Mode::kArray,
                         {kM, kN, kK},
                         2,
                         {1, 1},
                         address(a),
                         address(b),
                         address(c),
                         address(d),
                         0,
                         0,
                         0,
                         0,
                         kK,
                         kK,
                         kN,
                         kN}),
            Status::kSuccess);
  EXPECT_TRUE(o.gave(std::plus<>()));
}

TEST(CutlassGemm, UniversalModes) {
  Operands<Universal> o{2};
  const auto arguments = [&](Mode mode) {
    return Universal::Arguments(mode, {kM, kN, kK}, 2, {2, -1}, o.a.device_data(), o.b.device_data(), o.c.device_data(),
                                o.d.device_data(), kM * kK, kK * kN, kM * kN, kM * kN, o.a.stride(), kK, kN, kN, -1);
  };
  ASSERT_EQ(Universal{}(arguments(Mode::kBatched)), Status::kSuccess);
  EXPECT_TRUE(o.gave(two_less_one));
  EXPECT_EQ(Universal{}(arguments(Mode::kGemm)), Status::kErrorWorkspaceNull);

  // The second slice of K is empty, and has the first one's C.
  EXPECT_EQ(Universal::get_workspace_size(arguments(Mode::kGemmSplitKParallel)), 2 * sizeof(float) * kM * kN);
  ASSERT_EQ(Universal{}(arguments(Mode::kGemmSplitKParallel)), Status::kSuccess);
  std::fill_n(o.a.host_data() + kM * kK, kM * kK, 0.0F);
  std::copy_n(o.c.host_data(), kM * kN, o.c.host_data() + kM * kN);
  EXPECT_TRUE(o.gave(two_less_one));
}

TEST(CutlassGemm, HalvesInOtherLayouts) {
  using Halves = Gemm<half_t, Columns, half_t, Rows, half_t, Columns, half_t, TensorOp, cutlass::arch::Sm75>;
  static_assert(Halves::ThreadblockShape::kK == 32 && Halves::InstructionShape::kK == 8 && Halves::kAlignmentA == 8);
  Operands<Halves> operands;
  ASSERT_EQ(Halves{}(operands.arguments({2_hf, half_t(-1)})), Status::kSuccess);
  EXPECT_TRUE(operands.gave(two_less_one));
}

TEST(CutlassGemm, FourBitOperandsAndAClampedOutput) {
  using cutlass::int4b_t;
  using Nibbles = Gemm<int4b_t, Rows, int4b_t, Columns, std::int8_t, Rows, std::int32_t, TensorOp, Sm80>;
  static_assert(Nibbles::ThreadblockShape::kK == 128 && Nibbles::InstructionShape::kK == 64 && Nibbles::kStages == 3);
  Operands<Nibbles> operands;
  // A workspace that was not sized for the problem is left alone, and one that was is used.
  for (const bool asks : {false, true}) {
    const std::size_t bytes = asks ? Nibbles::get_workspace_size(operands.arguments({})) : 1;
    const kukri::util::DeviceBuffer<char> workspace(std::vector<char>(bytes, 99));
    ASSERT_EQ(Nibbles{}(operands.arguments({4, 1}), workspace.data()), Status::kSuccess);
    EXPECT_EQ(workspace.to_host()[0] != 99, asks);
  }
  EXPECT_TRUE(operands.gave([](double sum, double c) { return std::clamp(4 * sum + c, -128.0, 127.0); }));
}

TEST(CutlassGemm, PrecisionFollowsTheTags) {
  using namespace cutlass::arch;
  using cutlass::detail::math_for;
  EXPECT_EQ((math_for<float, OpClassSimt, OpMultiplyAdd>()), kukri::Math::Default);
  EXPECT_EQ((math_for<float, TensorOp, OpMultiplyAdd>()), kukri::Math::Tf32);
  EXPECT_EQ((math_for<float, TensorOp, OpMultiplyAddFastF32>()), kukri::Math::Default);
  EXPECT_EQ((math_for<std::int8_t, TensorOp, OpMultiplyAddSaturate>()), kukri::Math::Saturating);
  EXPECT_EQ((math_for<half_t, TensorOp, OpMultiplyAdd>()), kukri::Math::Default);
}

}  // namespace compat_test::device
