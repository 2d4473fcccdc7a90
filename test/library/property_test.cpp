// Random kernels on random problems. RC_PARAMS overrides the seed and the number of trials.
#include <kukri/config/complete.h>
#include <kukri/library/gemm.h>
#include <rapidcheck.h>

#include "support/gemm_check.h"
#include "support/platform.h"
#include "support/through_library.h"

namespace kukri::test::property_test {
namespace {

template <class T, class... More>
T one_of(T first, More... more) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::elementOf(std::vector<T>{first, more...}));
}

s64 up_to(s64 most) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<s64>(0, most + 1)); }

Signature any_signature() {
  using enum DataType;
  const DataType a = one_of(F16, BF16, F32, F64, E4M3, E5M2, S8, U8, S16, CF32, CF64);
  const DataType b = size_of(a) > 1 ? a : is_fp8(a) ? one_of(E4M3, E5M2) : one_of(S8, U8);
  const DataType d = is_complex(a) ? one_of(CF32, CF64)
                                   : one_of(detail::sum_type(a), detail::sum_type(a), BF16, is_integer(a) ? S8 : F64);
  const auto matrix = [](DataType type, bool operand) {
    return MatrixType{type, one_of(RowMajor, ColumnMajor), operand && is_complex(type) && one_of(false, true)};
  };
  const MatrixType output = matrix(d, false);
  return {.a = matrix(a, true),
          .b = matrix(b, true),
          .port_count = 2,
          .ports = {{PortKind::PerElement, output}, {PortKind::Store, output}}};
}

Config any_legal_config(const Signature& signature) {
  while (true) {
    const Config config{
        .math = one_of(Math::Default, Math::Default, Math::Tf32, Math::SplitF32, Math::F16Accumulation,
                       Math::FastAccumulation, Math::Saturating),
        .instruction = one_of(Instruction::Auto, Instruction::Auto, Instruction::MmaSync, Instruction::Fma),
        .copy = one_of(Copy::Auto, Copy::Tma, Copy::Async, Copy::Registers),
        .tile = {one_of(8, 16, 32, 48, 64, 96, 128, 192), one_of(8, 16, 24, 32, 64, 80, 128), one_of(0, 0, 16, 32, 96)},
        .cluster = {one_of(1, 1, 1, 1, 2, 4), one_of(1, 1, 1, 1, 2, 4), one_of(1, 1, 2, 3)},
        .stages = one_of(0, 1, 2, 3),
        .warps = one_of(GridShape{}, GridShape{}, GridShape{}, GridShape{3, 1}, GridShape{1, 2}, GridShape{4, 2}),
        .teams = one_of(1, 1, 2),
        .swap = one_of(Toggle::Auto, Toggle::Off, Toggle::On),
        .transpose = one_of(Transpose::Auto, Transpose::Auto, Transpose::Auto, Transpose::A, Transpose::Both),
        .partition = one_of(Partition::Whole, Partition::SplitK, Partition::StreamK),
        .swizzle = one_of(Swizzle::Linear, Swizzle::Banded),
        .slices = one_of(0, 0, 3)};
    if (check(complete(config, signature), signature).legal()) return config;
  }
}

Problem any_problem() {
  const auto placement = [] { return one_of(kAligned, Placement{up_to(17), up_to(9), up_to(5)}); };
  return {.m = 1 + up_to(200),
          .n = 1 + up_to(150),
          .k = up_to(200),
          .batch_count = one_of(1, 1, 2),
          .alpha = one_of(1.0, -2.0, 0.0),
          .beta = one_of(1.0, -3.0),
          .a = placement(),
          .b = placement(),
          .c = placement(),
          .d = placement(),
          .in_place = one_of(false, true),
          .options = {.max_sms = one_of(0, 8)}};
}

TEST(Property, EveryLegalKernelComputesEveryProblem) {
  setenv("RC_PARAMS", emulated() ? "seed=1 max_success=10 noshrink=1" : "seed=1 max_success=40 noshrink=1", 0);
  EXPECT_TRUE(rc::check([] {
    const Signature signature = any_signature();
    const Config config = any_legal_config(signature);
    RC_LOG() << name_of(signature.a.element) << " to " << name_of(signature.d().element) << " with "
             << library::to_string(complete(config, signature)) << "\n";
    const Subject subject{"", signature.a, signature.b, signature.d(),
                          [&](const Arguments& x) { return through_library(x, config); }};
    for (int i = 0; i < 3; ++i) RC_ASSERT(std::string(computes(subject, any_problem()).message()) == std::string());
  }));
}

}  // namespace
}  // namespace kukri::test::property_test
