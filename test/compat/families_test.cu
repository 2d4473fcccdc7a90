// The classes beyond one real GEMM.
#include "compat/support.h"
// That header sets the kernels' Config, so it comes first.
#include <cutlass/conv/device/implicit_gemm_convolution.h>
#include <cutlass/gemm/device/gemm_complex.h>
#include <cutlass/gemm/device/gemm_grouped.h>
#include <cutlass/gemm/device/gemm_universal.h>
#include <cutlass/util/reference/device/gemm_complex.h>
#include <cutlass/util/reference/host/convolution.h>
#include <cutlass/util/reference/host/gemm_complex.h>
#include <cutlass/util/reference/host/tensor_compare.h>
#include <gmock/gmock.h>

namespace compat_test::families {

using namespace cutlass;
using namespace cutlass::gemm;
using reference::host::TensorEquals;
using Shape = GemmShape<64, 64, 8>;
using Swizzle = threadblock::GemmIdentityThreadblockSwizzle<>;
using Linear = epilogue::thread::LinearCombination<float, 1>;
using Simt = arch::OpClassSimt;
constexpr auto kAsItIs = ComplexTransform::kNone;

template <class T>
DeviceAllocation<T> on_device(const std::vector<T>& values) {
  DeviceAllocation<T> allocation(values.size());
  allocation.copy_from_host(values.data());
  return allocation;
}

TEST(CutlassComplex, ConjugatesOneOperand) {
  using Z = complex<float>;
  constexpr auto kConjugate = ComplexTransform::kConjugate;
  using Gemm = device::GemmComplex<Z, Rows, Z, Columns, Z, Rows, Z, Simt, arch::Sm50, Shape, Shape, Shape,
                                   epilogue::thread::LinearCombination<Z, 1>, Swizzle, 2, kConjugate>;
  Operands<Gemm> o;
  const Z alpha(1, 2);
  const Z beta(0, -1);
  ASSERT_EQ(Gemm{}(o.arguments({alpha, beta})), Status::kSuccess);
  o.d.sync_host();
  Z corner;
  corner = 0;
  for (int k = 0; k < kK; ++k) corner += conj(o.a.at({0, k})) * o.b.at({k, 0});
  EXPECT_NE(corner.imag(), 0);
  EXPECT_EQ(o.d.at({0, 0}), alpha * corner + beta * o.c.at({0, 0}));

  HostTensor<Z, Rows> expected({kM, kN});
  reference::host::GemmComplex<Z, Rows, Z, Columns, Z, Rows, Z, Z>({kM, kN, kK}, alpha, o.a.host_ref(), kConjugate,
                                                                   o.b.host_ref(), kAsItIs, beta, o.c.host_ref(),
                                                                   expected.host_ref());
  EXPECT_TRUE(TensorEquals(o.d.host_view(), expected.host_view()));
  reference::device::GemmComplex<Z, Rows, Z, Columns, Z, Rows, Z, Z>({kM, kN, kK}, alpha, o.a.device_ref(), kConjugate,
                                                                     o.b.device_ref(), kAsItIs, beta, o.c.device_ref(),
                                                                     expected.device_ref());
  expected.sync_host();
  EXPECT_TRUE(TensorEquals(o.d.host_view(), expected.host_view()));
}

TEST(CutlassGrouped, EachProblemHasItsOwnSize) {
  using Gemm = device::GemmGrouped<
      kernel::DefaultGemmGrouped<float, Rows, kAsItIs, 1, float, Columns, kAsItIs, 1, float, Rows, float, Simt,
                                 arch::Sm80, Shape, Shape, Shape, Linear, Swizzle, 2>::GemmKernel>;
  // The second problem is the corner of its matrices.
  std::array<Operands<Gemm>, 2> o;
  std::vector<GemmCoord> sizes{{kM, kN, kK}, {5, 3, 7}};
  const auto on_each = [&](auto member) {
    return on_device<float*>({(o[0].*member).device_data(), (o[1].*member).device_data()});
  };
  const auto a = on_each(&Operands<Gemm>::a);
  const auto b = on_each(&Operands<Gemm>::b);
  const auto c = on_each(&Operands<Gemm>::c);
  const auto d = on_each(&Operands<Gemm>::d);
  const auto deep = on_device<std::int64_t>({kK, kK});
  const auto wide = on_device<std::int64_t>({kN, kN});
  const auto extents = on_device(sizes);
  const Gemm::Arguments arguments(extents.get(), 2, Gemm::sufficient(sizes.data(), 2), {2, -1}, a.get(), b.get(),
                                  c.get(), d.get(), deep.get(), deep.get(), wide.get(), wide.get(), sizes.data());
  EXPECT_EQ(arguments.threadblock_count, 2);
  EXPECT_EQ(Gemm::group_tile_count(arguments), 2);
  ASSERT_EQ(Gemm{}(arguments), Status::kSuccess);
  EXPECT_TRUE(o[0].gave(two_less_one));

  HostTensor<float, Rows> expected = o[1].d;
  reference::host::GemmComplex<float, Rows, float, Columns, float, Rows, float, float>(
      sizes[1], 2, o[1].a.host_ref(), kAsItIs, o[1].b.host_ref(), kAsItIs, -1, o[1].c.host_ref(), expected.host_ref());
  o[1].d.sync_host();
  EXPECT_TRUE(TensorEquals(o[1].d.host_view(), expected.host_view()));

  std::swap(sizes[0], sizes[1]);
  std::vector<std::vector<std::int64_t>> x(8, {1, 2});
  Gemm::sort_problems(2, sizes.data(), x[0].data(), x[1].data(), x[2].data(), x[3].data(), x[4].data(), x[5].data(),
                      x[6].data(), x[7].data());
  EXPECT_EQ(sizes[0].k(), kK);
  EXPECT_THAT(x, testing::Each(testing::ElementsAre(2, 1)));
}

/// A has indices along K, and B and D along N.
TEST(CutlassUniversal, GathersAndScatters) {
  using Gemm =
      device::GemmUniversal<float, Columns, float, Columns, float, Columns, float, Simt, arch::Sm80, Shape, Shape,
                            Shape, Linear, Swizzle, 2, 1, 1, arch::OpMultiplyAdd, kAsItIs, kAsItIs, true, true, true>;
  Operands<Gemm> o;
  const std::vector<int> of_a{49, 0, 7, 7, 30};
  const std::vector<int> of_b{21, 3, 3};
  const std::vector<int> of_d{4, 20, 0};
  const std::array indices{on_device(of_a), on_device(of_b), on_device(of_d)};
  HostTensor<float, Columns> expected = o.d;
  for (int i = 0; i < kM; ++i) {
    for (int j = 0; j < 3; ++j) {
      float sum = 0;
      for (int k = 0; k < 5; ++k) sum += o.a.at({i, of_a[k]}) * o.b.at({k, of_b[j]});
      expected.at({i, of_d[j]}) = 2 * sum - o.c.at({i, of_d[j]});
    }
  }
  Gemm::Arguments arguments(GemmUniversalMode::kGemm, {kM, 3, 5}, 1, {2, -1}, o.a.device_data(), o.b.device_data(),
                            o.c.device_data(), o.d.device_data(), 0, 0, 0, 0, kM, kK, kM, kM, indices[0].get(),
                            indices[1].get(), indices[2].get());
  ASSERT_EQ(Gemm{}(arguments), Status::kSuccess) << kukri::last_cutlass_error();
  o.d.sync_host();
  EXPECT_TRUE(TensorEquals(o.d.host_view(), expected.host_view()));
  arguments.ptr_scatter_D_indices = nullptr;
  EXPECT_EQ(Gemm{}(arguments), Status::kErrorInvalidProblem);
}

using Nhwc = layout::TensorNHWC;

#define KUKRI_TEST_CONV(Pass, Element, Sum, Op)                                                                       \
  conv::device::ImplicitGemmConvolution<                                                                              \
      conv::kernel::Pass<Element, Nhwc, Element, Nhwc, Element, Nhwc, Sum, Simt, arch::Sm80, Shape, Shape, Shape, Op, \
                         Swizzle, 2, arch::OpMultiplyAdd>::Kernel>

template <class Conv, class Convert = NumericConverter<typename Conv::ElementC, float>>
void expect_convolves(const conv::Conv2dProblemSize& size, float alpha) {
  using Element = typename Conv::ElementC;
  constexpr conv::Operator kPass = Conv::kConvolutionalOperator;
  const auto random = [](const Tensor4DCoord& extent, int seed) {
    HostTensor<Element, Nhwc> tensor(extent);
    reference::host::TensorFillRandomUniform(tensor.host_view(), seed, 4, -4, 0);
    tensor.sync_device();
    return tensor;
  };
  auto a = random(implicit_gemm_tensor_a_extent(kPass, size), 1);
  auto b = random(implicit_gemm_tensor_b_extent(kPass, size), 2);
  auto c = random(implicit_gemm_tensor_c_extent(kPass, size), 3);
  auto d = c;
  auto expected = c;
  typename Conv::Arguments arguments(size, a.device_ref(), b.device_ref(), c.device_ref(), d.device_ref(), {alpha, -1});
  ASSERT_EQ(Conv{}(arguments), Status::kSuccess) << kukri::last_cutlass_error();
  reference::host::Conv2d<Element, Nhwc, Element, Nhwc, Element, Nhwc, float, float, Element, Convert>(
      kPass, size, a.host_ref(), b.host_ref(), c.host_ref(), expected.host_ref(), alpha, -1);
  d.sync_host();
  EXPECT_TRUE(TensorEquals(d.host_view(), expected.host_view()));
  EXPECT_FALSE(TensorEquals(d.host_view(), c.host_view()));

  arguments.problem_size.mode = conv::Mode::kConvolution;
  EXPECT_EQ(Conv::can_implement(arguments), Status::kErrorNotSupported);
  arguments.problem_size.groups = 2;
  EXPECT_EQ(Conv::can_implement(arguments), Status::kErrorInvalidProblem);
}

TEST(CutlassConv, ThreePasses) {
  const conv::Conv2dProblemSize size({2, 7, 8, 5}, {6, 3, 2, 5}, {1, 2, 0, 1}, {2, 1}, {1, 2}, {2, 4, 7, 6});
  expect_convolves<KUKRI_TEST_CONV(DefaultConv2dFprop, float, float, Linear)>(size, 2);
  expect_convolves<KUKRI_TEST_CONV(DefaultConv2dDgrad, float, float, Linear)>(size, 2);
  expect_convolves<KUKRI_TEST_CONV(DefaultConv2dWgrad, float, float, Linear)>(size, 2);
}

TEST(CutlassConv, FourBitsInAndOut) {
  using Clamp = epilogue::thread::LinearCombinationClamp<int4b_t, 8, int, float>;
  expect_convolves<KUKRI_TEST_CONV(DefaultConv2dFprop, int4b_t, int, Clamp), NumericConverterClamp<int4b_t, float>>(
      {{1, 5, 4, 6}, {4, 3, 3, 6}, {1, 5, 4, 4}}, 0.125);
}

#undef KUKRI_TEST_CONV

}  // namespace compat_test::families
