#include <gtest/gtest.h>
#include <kukri/core/divisor.h>

namespace kukri::test::divisor_test {
namespace {

TEST(Divisor, IsExactBesideEveryLargeMultiple) {
  constexpr u32 kMost = (1U << 31) - 1;
  for (const u32 value : {1U, 2U, 3U, 7U, 56U, 641U, 65535U, 65537U, (1U << 30) + 1, kMost, kMost + 1}) {
    const detail::Divisor divisor(value);
    const u32 multiple = kMost / value * value;
    for (const u32 number : {0U, value - 1, value & kMost, (multiple - 1) & kMost, multiple, kMost}) {
      u32 rest = number;
      EXPECT_EQ(divisor.take_digit(rest), number % value) << number << " by " << value;
      EXPECT_EQ(rest, number / value) << number << " by " << value;
    }
  }
}

}  // namespace
}  // namespace kukri::test::divisor_test
