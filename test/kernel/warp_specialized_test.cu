#include "support/subjects.h"

namespace kukri::test::warp_specialized_test {
namespace {

template <Config kConfig>
Subject k_major(const char* name) {
  return plain<Rows<bf16>, Columns<bf16>, Rows<bf16>, kConfig>(name);
}

template <Config kConfig>
Subject mn_major(const char* name) {
  return plain<Columns<f16>, Rows<f16>, Rows<f16>, kConfig>(name);
}

constexpr Config kCooperative{.tile = {128, 256, 64}, .cluster = {2, 1}};

const Subject kSubjects[] = {
    k_major<kCooperative>("cooperative"),
    k_major<Config{.tile = {256, 192, 64}, .cluster = {1, 2}}>("two_strips"),
    k_major<Config{.tile = {128, 192, 64}, .cluster = {2, 1}, .teams = 2}>("ping_pong"),
    k_major<Config{.tile = {192, 104, 32}, .stages = 2, .swizzle = Swizzle::Linear}>("three_consumers_odd_width"),
    k_major<Config{.tile = {128, 64, 64}, .cluster = {1, 4}}>("four_in_a_row"),
    k_major<Config{.tile = {64, 96, 64}, .cluster = {2, 2, 2}, .slices = 2}>("multicast_in_layers"),
    k_major<Config{.tile = {16, 64, 128}, .blocks_per_sm = 2}>("swapped_narrow"),
    mn_major<Config{.tile = {64, 96, 48}, .cluster = {2, 2}, .stages = 3, .teams = 2}>("cluster_of_four"),
    mn_major<Config{.tile = {64, 48, 16}, .warps = {4, 2}}>("side_by_side_unswizzled"),
    mn_major<Config{.tile = {128, 64, 64}, .swap = Toggle::On}>("transposing_store"),
};

INSTANTIATE_TEST_SUITE_P(WarpSpecialized, AnyShape, testing::ValuesIn(kSubjects), testing::PrintToStringParamName());

static_assert(KernelTraits<Rows<bf16>, Columns<bf16>, Rows<bf16>, kCooperative>::kBlueprint.epilogue.held == 3);

// The next tile has no step, too few steps or enough steps to spread the stores over.
TEST(WarpSpecializedBacklog, IsStoredWhateverTheLengthOfTheNextTile) {
  for (const int k : {64, 320, 768})
    EXPECT_TRUE(computes(kSubjects[0], {.m = 250, .n = 600, .k = k, .options = {.max_sms = 2}}));
}

TEST(WarpSpecializedBacklog, TakesAnUnalignedOutput) {
  EXPECT_TRUE(computes(kSubjects[0], {.m = 130, .n = 515, .k = 320, .d = {.offset = 1}, .options = {.max_sms = 2}}));
}

}  // namespace
}  // namespace kukri::test::warp_specialized_test
