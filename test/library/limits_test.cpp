// Offsets past 32 bits, and more tiles than a grid's second or third dimension holds.
#include <kukri/library/gemm.h>
#include <algorithm>

#include "support/gemm_check.h"
#include "support/platform.h"

namespace kukri::test::limits_test {
namespace {

using util::DeviceBuffer;
using util::throw_if_failed;

constexpr s64 kHuge = s64{1} << 31;

DeviceBuffer<s8> ones(s64 count) {
  DeviceBuffer<s8> buffer(count);
  throw_if_failed(cudaMemset(buffer.data(), 1, count));
  return buffer;
}

/// Multiplies packed matrices of ones, and counts the outputs that are not K.
template <class Output>
s64 wrong_outputs(s64 m, s64 n, s64 k, s64 count = 1) {
  const DeviceBuffer<s8> a = ones(m * k * count);
  const DeviceBuffer<s8> b = ones(k * n * count);
  const DeviceBuffer<Output> d(m * n * count);
  throw_if_failed(cudaMemset(d.data(), 0, d.size() * sizeof(Output)));
  throw_if_failed(
      library::gemm(library::make_operation(Rows<s8>{a.data(), m, k, k, count}, Columns<s8>{b.data(), k, n, k, count},
                                            Rows<Output>{d.data(), m, n, n, count})));
  return m * n * count - std::ranges::count(d.to_host(), k);
}

TEST(Limits, StridesPastTwoGibibytes) {
  for (const Copy copy : {Copy::Tma, Copy::Registers}) {
    const DeviceBuffer<s8> a = ones(s64{3} * 16);
    const DeviceBuffer<s8> b(2 * kHuge + 256);
    const DeviceBuffer<s8> d(2 * kHuge + 48);
    for (int i = 0; i < 3; ++i) throw_if_failed(cudaMemset(b.data() + i * kHuge, i + 1, 256));
    ASSERT_TRUE(succeeded(
        library::gemm(library::make_operation(Rows<s8>{a.data(), 3, 16}, Columns<s8>{b.data(), 16, 16, 16, 3, kHuge},
                                              Rows<s8>{d.data(), 3, 16, kHuge, 3, 16}),
                      {}, {.copy = copy, .tile = {64, 16}})));
    std::array<s8, 48> last_rows{};
    throw_if_failed(cudaMemcpy(last_rows.data(), d.data() + 2 * kHuge, 48, cudaMemcpyDeviceToHost));
    for (int i = 0; i < 48; ++i) EXPECT_EQ(last_rows[i], 16 * (i / 16 + 1));
  }
}

/// Sums the 64 channels of an image that is all ones, but for twos in its last row, which starts at element 2^31.
/// Returns the first and the last result of the rows before that, and of that row.
std::vector<s32> convolve_huge_image(s64 stride, const Config& config) {
  constexpr s64 kWidth = 8192;
  const DeviceBuffer<s8> x(kHuge + kWidth * 64);
  for (s64 row = 0; row <= 4096; row += stride)
    throw_if_failed(cudaMemset(x.data() + row * kWidth * 64, row < 4096 ? 1 : 2, kWidth * 64));
  const DeviceBuffer<s8> f = ones(64);
  const s64 rows = 4096 / stride + 1;
  const s64 columns = kWidth / stride;
  const DeviceBuffer<s32> y(rows * columns);
  const ImageView<s8, 2> image{x.data(), 1, {4097, kWidth}, 64};
  const ImageView<s8, 2> filter{f.data(), 1, 1, 64};
  const ImageView<s8, 2> output{nullptr, 1, output_extent(image, filter, {.stride = stride}), 1};
  const Convolution forward{ConvPass::Forward, image, filter, output, {.stride = stride}};
  const AnyOperand a(forward, Operand::A);
  const AnyOperand b(forward, Operand::B);
  throw_if_failed(library::gemm(library::make_operation(a, b, Rows<s32>{y.data(), rows * columns, 1}), {}, config));
  const std::vector<s32> all = y.to_host();
  return {all[0], all[(rows - 1) * columns - 1], all[(rows - 1) * columns], all.back()};
}

TEST(Limits, ImagesPastTwoGibiElements) {
  const std::vector<s32> expected{64, 64, 128, 128};
  EXPECT_EQ(convolve_huge_image(1024, {.mainloop = Loop::Multistage, .tile = {64, 32}}), expected);
  if (emulated()) return;
  EXPECT_EQ(convolve_huge_image(1, {.mainloop = Loop::Multistage, .tile = {64, 32}}), expected);
  EXPECT_EQ(convolve_huge_image(1, {.tile = {128, 16}}), expected);
}

TEST(Limits, HugeProblems) {
  if (emulated()) GTEST_SKIP() << "They need a GPU.";
  EXPECT_EQ(wrong_outputs<s8>(32769, 65536, 16), 0);
  EXPECT_EQ(wrong_outputs<s32>(50000, 1, 50000), 0);
  EXPECT_EQ(wrong_outputs<s32>(50000, 1, 50001), 0);
  EXPECT_EQ(wrong_outputs<s32>(16, 16, 8, 65537), 0);
  EXPECT_EQ(wrong_outputs<s8>(8, 16777472, 8), 0);
  EXPECT_EQ(wrong_outputs<s8>(16777472, 8, 8), 0);
}

}  // namespace
}  // namespace kukri::test::limits_test
