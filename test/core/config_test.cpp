#include <gtest/gtest.h>
#include <kukri/gemm.h>

namespace kukri::test::config_test {
namespace {

using A = MatrixView<const bf16, RowMajor>;
using B = MatrixView<const bf16, ColumnMajor>;
constexpr Signature kSignature = kSignatureOf<A, B, MatrixView<bf16, RowMajor>>;

Rule broken_by(const Config& config) { return check(complete(config, kSignature), kSignature).broken; }

TEST(Config, UnsetFieldsAreDerived) {
  const Config config = complete({.tile = {128, 256, 64}, .cluster = {2, 1}}, kSignature);
  EXPECT_EQ(config.stages, 4);
  EXPECT_EQ(config.warps, (GridShape{8, 1}));
  EXPECT_EQ(config.teams, 1);
  EXPECT_EQ(config.swap, Toggle::Off);
  EXPECT_EQ(complete(config, kSignature), config);
}

TEST(Config, NarrowTilesAndColumnMajorOutputsSwap) {
  EXPECT_EQ(complete({.tile = {16, 128}}, kSignature).swap, Toggle::On);
  EXPECT_EQ(complete({.tile = {256, 128}}, kSignatureOf<A, B, MatrixView<bf16, ColumnMajor>>).swap, Toggle::On);
}

TEST(Config, EachRuleIsNamed) {
  EXPECT_EQ(broken_by({}), Rule::None);
  EXPECT_EQ(broken_by({.tile = {-64, 64}}), Rule::TileRange);
  EXPECT_EQ(broken_by({.cluster = {4, 4}}), Rule::ClusterSize);
  EXPECT_EQ(broken_by({.teams = 3}), Rule::Teams);
  EXPECT_EQ(broken_by({.blocks_per_sm = 99}), Rule::BlocksPerSm);
  EXPECT_EQ(broken_by({.band = -1}), Rule::Band);
  EXPECT_EQ(broken_by({.warps = {3, 1}}), Rule::WgmmaWarps);
  EXPECT_EQ(broken_by({.tile = {96, 96}}), Rule::TileRows);
  EXPECT_EQ(broken_by({.tile = {64, 100}}), Rule::TileColumns);
  EXPECT_EQ(broken_by({.tile = {64, 64, 8}}), Rule::TileDepth);
  EXPECT_EQ(broken_by({.tile = {64, 8}, .cluster = {2, 1}}), Rule::Multicast);
  EXPECT_EQ(broken_by({.tile = {256, 256}}), Rule::Registers);
  EXPECT_EQ(broken_by({.math = Math::Tf32}), Rule::MathTypes);
  EXPECT_EQ(broken_by({.mainloop = Loop::Multistage, .teams = 2}), Rule::MainloopParts);
  EXPECT_EQ(broken_by({.partition = Partition::Whole, .slices = 2}), Rule::Slices);
  EXPECT_EQ(broken_by({.tile = {64, 32}, .thread_tile = {3, 2}}), Rule::ThreadTile);
  EXPECT_EQ(broken_by({.tile = {64, 32}, .unroll = 3}), Rule::Unroll);
  EXPECT_EQ(broken_by({.tile = {192, 256}, .warps = {12, 1}}), Rule::Registers);
  EXPECT_EQ(broken_by({.stages = 1}), Rule::Stages);
  EXPECT_EQ(broken_by({.tile = {128, 256, 64}, .stages = 5}), Rule::SharedMemory);
}

}  // namespace
}  // namespace kukri::test::config_test
