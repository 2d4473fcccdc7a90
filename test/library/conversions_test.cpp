// Repacking and quantising on their own.
#include <kukri/library/gemm.h>

#include "support/gemm_check.h"

namespace kukri::test::conversions_test {
namespace {

constexpr Placement kOdd{.offset = 1, .padding = 1};

TEST(Repack, CopiesIntoAlignedLinesOfEitherLayout) {
  const Matrix source(Rows<bf16>::kType, 136, 264, pattern_a, kOdd);
  for (const Layout layout : {RowMajor, ColumnMajor}) {
    Matrix target({DataType::BF16, layout}, 136, 264, {}, kAligned);
    ASSERT_TRUE(succeeded(library::repack(source.view(), target.view())));
    EXPECT_TRUE(target.holds(pattern_a));
  }
  const Matrix unaligned(Rows<bf16>::kType, 136, 264, {}, kOdd);
  EXPECT_TRUE(
      refused(library::repack(source.view(), unaligned.view()), StatusCode::InvalidArgument, "multiples of 16"));
  EXPECT_TRUE(refused(library::repack(source.view(), source.view()), StatusCode::InvalidArgument, "shares memory"));
}

TEST(Quantize, GivesEachSpanItsOwnScale) {
  constexpr s64 kRows = 19;
  constexpr s64 kColumns = 277;
  for (const s64 span : {s64{128}, kColumns}) {
    const auto scale = [](s64 row, s64 number, s64) {
      return cf64{std::ldexp(1, static_cast<int>(row % 5 - number)), 0};
    };
    const auto code = [&](s64 row, s64 column, s64) {
      return cf64{column % span == row ? -448.0 : static_cast<double>((row + 3 * column) % 15 - 7), 0};
    };
    const auto value = [&](s64 i, s64 j, s64) { return cf64{code(i, j, 0).x * scale(i, j / span, 0).x, 0}; };
    for (const Placement placement : {kAligned, kOdd}) {
      const Matrix source(Rows<bf16>::kType, kRows, kColumns, value, placement);
      Matrix target(Rows<e4m3>::kType, kRows, kColumns, {}, placement);
      Matrix scales(Columns<f32>::kType, kRows, detail::ceil_div(kColumns, span));
      ASSERT_TRUE(succeeded(library::quantize(source.view(), target.view(), scales.view())));
      EXPECT_TRUE(target.holds(code));
      EXPECT_TRUE(scales.holds(scale, 1e-6));
    }
  }
}

}  // namespace
}  // namespace kukri::test::conversions_test
