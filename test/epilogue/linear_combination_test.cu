#include "support/subjects.h"

namespace kukri::test::linear_combination_test {
namespace {

constexpr Config kCooperative{.tile = {128, 256, 64}, .cluster = {2, 1}};

const Subject kSubjects[] = {
    scaled<Rows<bf16>, Columns<bf16>, Rows<bf16>, kCooperative>("bf16"),
    scaled<Rows<f16>, Rows<f16>, Columns<f32>, Config{.tile = {64, 136, 64}, .teams = 2}>("f32_transposing"),
    scaled<Rows<cf32>, Rows<cf32>, Rows<cf32>, Config{.tile = {32, 32}}>("cf32_multistage"),
};

INSTANTIATE_TEST_SUITE_P(LinearCombination, AnyScalars, testing::ValuesIn(kSubjects),
                         testing::PrintToStringParamName());

using Combination = decltype(linear_combination(Rows<bf16>{}, 1, 1, Rows<bf16>{}));
static_assert(KernelTraits<Rows<bf16>, Columns<bf16>, Combination, kCooperative>::kBlueprint.epilogue.early_input == 0);

// A tile has no step, too few steps or enough steps to spread the loads over.
TEST(EarlyInput, ArrivesWhateverTheLengthOfTheTile) {
  for (const int k : {64, 320, 768, 1088}) {
    EXPECT_TRUE(computes(kSubjects[0],
                         {.m = 250, .n = 760, .k = k, .beta = 2, .in_place = k == 320, .options = {.max_sms = 2}}));
  }
}

TEST(EarlyInput, MayBeUnaligned) {
  EXPECT_TRUE(
      computes(kSubjects[0], {.m = 130, .n = 515, .k = 320, .beta = 1, .c = {.offset = 1}, .options = {.max_sms = 2}}));
}

// The last stage lies where the buffers of C are.
TEST(EarlyInput, ComesLateIfTheStagesBorrowItsBuffers) {
  constexpr Config kDeep{.tile = {128, 256}, .width_step = 64, .width = 128, .launch_stages = 7};
  static_assert(KernelTraits<Rows<bf16>, Columns<bf16>, Combination, kDeep>::kBlueprint.epilogue.early_input == 0);
  const Subject subject = scaled<Rows<bf16>, Columns<bf16>, Rows<bf16>, kDeep>("deep");
  for (const double beta : {0, 2}) EXPECT_TRUE(computes(subject, {.m = 200, .n = 250, .k = 448, .beta = beta}));
}

TEST(LinearCombination, StoresEveryTileOfABlockWithNoC) {
  EXPECT_TRUE(computes(kSubjects[0], {.m = 250, .n = 760, .k = 320, .alpha = -2, .options = {.max_sms = 2}}));
}

}  // namespace
}  // namespace kukri::test::linear_combination_test
