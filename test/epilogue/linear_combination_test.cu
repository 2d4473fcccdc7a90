#include "support/subjects.h"

namespace kukri::test::linear_combination_test {
namespace {

const Subject kSubjects[] = {
    scaled<Rows<bf16>, Columns<bf16>, Rows<bf16>, Config{.tile = {128, 256, 64}, .cluster = {2, 1}}>("bf16"),
    scaled<Rows<f16>, Rows<f16>, Columns<f32>, Config{.tile = {64, 136, 64}, .teams = 2}>("f32_transposing"),
    scaled<Rows<cf32>, Rows<cf32>, Rows<cf32>, Config{.tile = {32, 32}}>("cf32_multistage"),
};

INSTANTIATE_TEST_SUITE_P(LinearCombination, AnyScalars, testing::ValuesIn(kSubjects),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kukri::test::linear_combination_test
