#include <gtest/gtest.h>
#include <kukri/choice/known_gpus.h>
#include <kukri/choice/short_list.h>
#include <kukri/epilogue/fused.h>
#include <kukri/operand/all.h>

#include "support/gemm_check.h"

namespace kukri::test::short_list_test {
namespace {

template <class A, class B>
constexpr Signature kOf = kSignatureOf<A, B, Rows<f32>>;

TEST(ShortList, EndsWithAKernelThatNeedsNoWorkspaceOnAnyGpu) {
  using Int4 = Quantized<bf16, WeightFormat{WeightType::U4, 32, true}>;
  using Int8 = Quantized<f16, WeightFormat{WeightType::S8, 0}>;
  const Signature signatures[] = {kOf<Rows<bf16>, Gated<Rows<bf16>>>,
                                  kOf<Columns<f32>, Gated<Columns<f32>>>,
                                  kOf<Rows<f64>, Gated<Rows<f64>>>,
                                  kOf<Scaled<Rows<e4m3>>, Scaled<Rows<e5m2>, 1>>,
                                  kOf<GroupedAlongM<Scaled<Rows<e4m3>>>, Gated<Scaled<Columns<e4m3>>>>,
                                  kOf<Columns<bf16>, Int4>,
                                  kOf<GroupedAlongM<Rows<bf16>>, Gated<Int4>>,
                                  kOf<Rows<f16>, Gated<Int8>>,
                                  kOf<GroupedAlongK<Rows<s8>>, Gated<Columns<s8>>>};
  for (const Signature& signature : signatures) {
    SCOPED_TRACE(&signature - signatures);
    const detail::ShortList list({}, signature);
    const Config& last = list[list.size() - 1];
    EXPECT_GT(list.size(), 2);
    EXPECT_TRUE(check(last, signature).legal());
    EXPECT_EQ(last.copy, Copy::Registers);
    EXPECT_EQ(last.transpose, Transpose::None);
    EXPECT_LE(make_blueprint(last, signature).shared_bytes, 99 * 1024);
  }
}

TEST(ShortList, GivesGroupsOfRowsNoClusterAlongM) {
  const detail::ShortList list({}, kOf<GroupedAlongM<Rows<bf16>>, Columns<bf16>>);
  for (int i = 0; i < list.size(); ++i) EXPECT_EQ(list[i].cluster.m, 1) << i;
}

TEST(ShortList, HasAtMostEightKernelsForHopper) {
  for (const Signature& signature : {kOf<Rows<bf16>, Columns<bf16>>, kOf<Columns<f16>, Rows<f16>>,
                                     kOf<Rows<s8>, Rows<s8>>, kOf<Rows<f32>, Rows<f32>>, kOf<Rows<e4m3>, Columns<e4m3>>,
                                     kOf<Rows<f64>, Columns<f64>>, kOf<Rows<bf16>, Gated<Columns<bf16>>>}) {
    const detail::ShortList list({}, signature);
    int count = 0;
    for (int i = 0; i < list.size(); ++i) count += detail::is_for_older_gpus(list[i]) ? 0 : 1;
    EXPECT_GE(count, 6);
    EXPECT_LE(count, 8);
  }
}

TEST(ShortList, HasALargeTileForOlderGpus) {
  const detail::ShortList list({.mainloop = Loop::Multistage}, kOf<Rows<bf16>, Columns<bf16>>);
  EXPECT_EQ(list[0].tile.m * list[0].tile.n, 128 * 256);
  EXPECT_EQ(make_blueprint(list[0], kOf<Rows<bf16>, Columns<bf16>>).least_arch(), 80);
}

TEST(GpuFigures, ScaleWithTheClocksAndMemoryOfAnUnknownGpu) {
  const detail::GpuFigures& known = detail::kKnownGpus[0];
  const auto [arch, sm_count, megahertz, memory_rate] = known.properties;
  EXPECT_EQ(detail::figures_of(known.properties).dram_rate, known.dram_rate);
  const detail::GpuFigures other = detail::figures_of({arch, 2 * sm_count, 2 * megahertz, 3 * memory_rate});
  EXPECT_DOUBLE_EQ(other.dram_rate, 3 * known.dram_rate);
  EXPECT_DOUBLE_EQ(other.l2_rate, 4 * known.l2_rate);
  EXPECT_EQ(other.latency, known.latency);
  EXPECT_GT(detail::figures_of({}).properties.megahertz, 0);
}

}  // namespace
}  // namespace kukri::test::short_list_test
