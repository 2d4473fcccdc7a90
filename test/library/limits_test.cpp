// Offsets past 32 bits, and more tiles than a grid's second or third dimension holds.
#include <kukri/library/gemm.h>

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
