#include <gtest/gtest.h>
#include <kukri/core/convert.h>

#include <climits>

namespace kukri::test::convert_test {
namespace {

TEST(Convert, RoundsToNearestEven) {
  EXPECT_EQ(widen(convert<bf16>(257.0F)), 256);
  EXPECT_EQ(widen(convert<bf16>(259.0F)), 260);
  EXPECT_EQ(widen(convert<f16>(2049.0000001)), 2050);
  EXPECT_EQ(convert<s8>(2.5F), 2);
  EXPECT_EQ(convert<s8>(-3.5F), -4);
}

TEST(Convert, IntegersAndFp8Saturate) {
  EXPECT_EQ(convert<s8>(1000), 127);
  EXPECT_EQ(convert<u8>(-5), 0);
  EXPECT_EQ(convert<s32>(3e9F), INT_MAX);
  EXPECT_EQ(convert<s32>(-INFINITY), INT_MIN);
  EXPECT_EQ(convert<s32>(s64{1} << 40), INT_MAX);
  EXPECT_EQ(convert<s16>(NAN), 0);
  EXPECT_EQ(widen(convert<e4m3>(1e6F)), 448);
  EXPECT_EQ(widen(convert<e5m2>(-1e6F)), -57344);
}

}  // namespace
}  // namespace kukri::test::convert_test
