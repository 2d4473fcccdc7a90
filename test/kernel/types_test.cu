#include "support/subjects.h"

namespace kukri::test::types_test {
namespace {

constexpr Loop kLoop = Loop::WarpSpecialized;

const Subject kSubjects[] = {
    plain<Rows<f32>, Rows<f32>, Rows<f32>, Config{.math = Math::Tf32, .tile = {64, 128}}>("tf32_from_registers"),
    plain<Columns<f32>, Columns<f32>, Rows<f32>, Config{.math = Math::SplitF32, .tile = {128, 64}}>("split_f32"),
    plain<Columns<s8>, Rows<u8>, Rows<s8>, Config{.tile = {128, 48}}>("gathered_and_transposed_bytes"),
    plain<Rows<e4m3>, Columns<e5m2>, Rows<bf16>, Config{.tile = {256, 64}}>("fp8_promoted"),
    plain<Columns<e4m3>, Columns<e4m3>, Rows<f32>, Config{.math = Math::FastAccumulation, .tile = {64, 128}}>(
        "fp8_fast"),
    plain<Rows<f16>, Rows<f16>, Rows<f16>, Config{.math = Math::F16Accumulation, .tile = {64, 128}}>("f16_sums"),
    plain<Rows<f32>, Columns<f32>, Rows<f32>, Config{.mainloop = kLoop, .tile = {64, 64}, .cluster = {2, 1}}>("fma"),
    plain<Rows<f64>, Columns<f64>, Rows<f64>, Config{.mainloop = kLoop, .tile = {64, 64}, .transpose = Transpose::B}>(
        "f64"),
    plain<Conjugate<Rows<cf64>>, Conjugate<Rows<cf64>>, Columns<cf64>, Config{.mainloop = kLoop, .tile = {32, 32}}>(
        "cf64_conjugates"),
};

INSTANTIATE_TEST_SUITE_P(Types, AnyShape, testing::ValuesIn(kSubjects), testing::PrintToStringParamName());

}  // namespace
}  // namespace kukri::test::types_test
