#include "support/subjects.h"

namespace kukri::test::layouts_test {
namespace {

constexpr Config kConfig{.tile = {128, 128, 64}, .cluster = {2, 1}};

const Subject kSubjects[] = {
    plain<Rows<f16>, Rows<f16>, Rows<f16>, kConfig>("f16_rrr"),
    plain<Rows<bf16>, Rows<bf16>, Columns<f32>, kConfig>("bf16_rrc_f32"),
    plain<Rows<bf16>, Columns<bf16>, Rows<f16>, kConfig>("bf16_rcr_f16"),
    plain<Rows<f16>, Columns<f16>, Columns<bf16>, kConfig>("f16_rcc_bf16"),
    plain<Columns<f16>, Rows<f16>, Rows<f32>, kConfig>("f16_crr_f32"),
    plain<Columns<bf16>, Rows<bf16>, Columns<bf16>, kConfig>("bf16_crc"),
    plain<Columns<bf16>, Columns<bf16>, Rows<bf16>, kConfig>("bf16_ccr"),
    plain<Columns<f16>, Columns<f16>, Columns<f16>, kConfig>("f16_ccc"),
};

INSTANTIATE_TEST_SUITE_P(Layouts, AnyShape, testing::ValuesIn(kSubjects), testing::PrintToStringParamName());

}  // namespace
}  // namespace kukri::test::layouts_test
