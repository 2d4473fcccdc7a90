#include "support/subjects.h"

namespace kukri::test::multistage_test {
namespace {

constexpr Loop kLoop = Loop::Multistage;
constexpr Copy kRegisters = Copy::Registers;

const Subject kSubjects[] = {
    plain<Rows<f32>, Rows<f32>, Rows<f32>,
          Config{.tile = {16, 16, 16}, .stages = 1, .thread_tile = {1, 1}, .unroll = 1}>("classic_tiled"),
    plain<Columns<f32>, Columns<f32>, Columns<f32>,
          Config{.copy = kRegisters, .tile = {64, 32, 16}, .thread_tile = {4, 2}}>("micro_tile"),
    plain<Rows<s16>, Rows<s16>, Rows<s32>, Config{.tile = {64, 64}, .unroll = 4}>("s16"),
    plain<Conjugate<Columns<cf32>>, Columns<cf32>, Rows<cf32>, Config{.tile = {32, 64}}>("cf32_conjugate"),
    plain<Rows<bf16>, Columns<bf16>, Rows<bf16>, Config{.mainloop = kLoop}>("bf16"),
    plain<Columns<f16>, Rows<f16>, Columns<f16>,
          Config{.math = Math::F16Accumulation, .copy = kRegisters, .tile = {96, 64}}>("f16_sums"),
    plain<Columns<f32>, Columns<f32>, Rows<f32>, Config{.math = Math::Tf32, .mainloop = kLoop, .tile = {64, 64}}>(
        "tf32"),
    plain<Columns<u8>, Rows<s8>, Rows<s32>, Config{.mainloop = kLoop, .tile = {64, 32}, .stages = 2}>("u8_s8"),
    plain<Rows<e5m2>, Columns<e4m3>, Rows<e4m3>, Config{.copy = kRegisters, .tile = {64, 64}, .stages = 1}>("fp8"),
    plain<Columns<f64>, Columns<f64>, Columns<f64>, Config{.tile = {64, 32}}>("f64"),
};

INSTANTIATE_TEST_SUITE_P(Multistage, AnyShape, testing::ValuesIn(kSubjects), testing::PrintToStringParamName());

}  // namespace
}  // namespace kukri::test::multistage_test
