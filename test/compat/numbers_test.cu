#include "compat/support.h"
// That header sets the kernels' Config, so it comes first.
#include <cutlass/epilogue/thread/activation.h>
#include <cutlass/epilogue/thread/linear_combination_relu.h>

#include <cmath>

namespace compat_test::numbers {

using namespace cutlass;
using namespace cutlass::epilogue::thread;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

struct Limits {
  int bits;
  float largest;
  float least_positive;
  float step;      ///< From 1 to the next value.
  float epsilon;   ///< As CUTLASS has it.
  float overflow;  ///< What too large a value is converted to.
};

template <class T>
void expect_limits(const Limits& expected) {
  SCOPED_TRACE(expected.largest);
  using Of = platform::numeric_limits<T>;
  const auto through = [](auto value) -> float { return NumericConverter<T, decltype(value)>{}(value); };
  const auto clamped = [](double value) -> float { return NumericConverterClamp<T, double>{}(value); };
  EXPECT_EQ(sizeof_bits<T>::value, expected.bits);
  EXPECT_EQ(sizeof(Array<T, 32>), 4 * expected.bits);
  EXPECT_EQ(static_cast<float>(Of::max()), expected.largest);
  EXPECT_EQ(static_cast<float>(Of::lowest()), -expected.largest);
  EXPECT_EQ(static_cast<float>(Of::min()), expected.least_positive);
  EXPECT_EQ(static_cast<float>(Of::epsilon()), expected.epsilon);
  EXPECT_TRUE(std::isnan(static_cast<float>(Of::quiet_NaN())));
  EXPECT_TRUE(!Of::has_infinity || static_cast<float>(Of::infinity()) == kInfinity);

  for (const float exact : {0.0F, 1 + expected.step, -expected.largest, expected.least_positive})
    EXPECT_EQ(through(exact), exact);
  EXPECT_EQ(through(1 + 0.75F * expected.step), 1 + expected.step);
  EXPECT_EQ(through(1 + 1.5F * expected.step), 1 + 2 * expected.step);
  EXPECT_EQ(through(7), 7);
  EXPECT_TRUE(std::signbit(through(-0.0F)));
  EXPECT_TRUE(std::isnan(through(kNan)));
  EXPECT_EQ(through(-1e300), -expected.overflow);
  EXPECT_EQ(clamped(1e300), expected.largest);
  EXPECT_EQ(clamped(-kInfinity), -expected.largest);
}

TEST(CutlassNumbers, LimitsAndEdgesOfEachFloatingType) {
  expect_limits<half_t>({16, 65504, 0x1p-24, 0x1p-10, 0x1p-9, kInfinity});
  expect_limits<bfloat16_t>({16, 0x1.FEp127, 0x1p-133, 0x1p-7, 0x1p-7, kInfinity});
  expect_limits<tfloat32_t>({32, 0x1.FFCp127, 0x1p-136, 0x1p-10, 0x1p-10, kInfinity});
  expect_limits<float_e4m3_t>({8, 448, 0x1p-9, 0x1p-3, 0x1p-3, 448});
  expect_limits<float_e5m2_t>({8, 57344, 0x1p-16, 0x1p-2, 0x1p-2, 57344});
}

template <class T>
void expect_range(int bits, int least, int most) {
  SCOPED_TRACE(most);
  const auto through = [](auto value) -> int { return NumericConverter<T, decltype(value)>{}(value); };
  EXPECT_EQ(sizeof(Array<T, 32>), 4 * bits);
  EXPECT_EQ(static_cast<int>(std::numeric_limits<T>::lowest()), least);
  EXPECT_EQ(static_cast<int>(std::numeric_limits<T>::max()), most);
  EXPECT_EQ(through(7), 7);
  EXPECT_EQ(through(2.5F), 2);
  EXPECT_EQ(through(3.5F), 4);
  EXPECT_EQ(through(half_t(5)), 5);
  EXPECT_EQ(through(1e20F), most);
  EXPECT_EQ(through(-kInfinity), least);
  EXPECT_EQ(static_cast<int>(NumericConverterClamp<T, double>{}(1e20)), most);
}

TEST(CutlassNumbers, LimitsAndEdgesOfEachIntegerType) {
  expect_range<int4b_t>(4, -8, 7);
  expect_range<uint4b_t>(4, 0, 15);
  expect_range<std::int8_t>(8, -128, 127);
  expect_range<std::uint8_t>(8, 0, 255);
  expect_range<std::int32_t>(32, INT32_MIN, INT32_MAX);
  EXPECT_EQ((NumericConverter<std::uint32_t, int>{}(7)), 7);
  EXPECT_EQ((NumericConverter<std::int64_t, int>{}(-7)), -7);
  EXPECT_EQ((NumericConverter<int, std::uint32_t>{}(7)), 7);
  EXPECT_EQ((NumericConverter<std::int16_t, float>{}(-300)), -300);
}

TEST(CutlassNumbers, AnArrayOfNibblesIsPacked) {
  const auto nibbles = NumericArrayConverter<int4b_t, int, 4>{}({{1, -2, 30, -30}});
  EXPECT_EQ(kukri::detail::reinterpret_bits<std::uint16_t>(nibbles), 0x87E1);
  EXPECT_EQ(static_cast<int>(nibbles[1]), -2);
}

TEST(CutlassNumbers, ClampingStopsAtTheLargestFiniteValue) {
  const auto clamped = [](auto output, float sum) {
    return static_cast<float>(LinearCombinationClamp<decltype(output), 1, float, float>({2, 0})({{sum}})[0]);
  };
  EXPECT_EQ(clamped(half_t{}, 1e6), 65504);
  EXPECT_EQ(clamped(half_t{}, -1e6), -65504);
  EXPECT_EQ(clamped(float_e4m3_t{}, 1e6), 448);
  EXPECT_EQ(clamped(int4b_t{}, -100), -8);
  EXPECT_EQ(clamped(std::uint8_t{}, -100), 0);
}

TEST(CutlassNumbers, NanPassesOnlyWhereItIsAskedTo) {
  EXPECT_EQ(maximum<float>{}(kNan, 1), 1);
  EXPECT_EQ(minimum<float>{}(1, kNan), 1);
  EXPECT_TRUE(std::isnan(maximum<float, true>{}(1, kNan)));
  EXPECT_TRUE(std::isnan(minimum<float, true>{}(kNan, 1)));
  EXPECT_TRUE(std::isnan(ReLu<float>{}(kNan)));
  EXPECT_EQ(ReLu<float>{}(-2.0F), 0);
}

TEST(CutlassNumbers, ComplexArithmetic) {
  const complex<double> z(3, 4);
  EXPECT_EQ(z * conj(z), complex<double>(25));
  EXPECT_EQ(z / complex<double>(0, 1), complex<double>(4, -3));
  EXPECT_EQ(abs(z), 5);
  EXPECT_LT(abs(sqrt(z) - complex<double>(2, 1)), 1e-14);
  EXPECT_LT(abs(exp(log(z)) - z), 1e-14);
  EXPECT_EQ(complex<float>(make_float2(1, 2)).imag(), 2);
}

}  // namespace compat_test::numbers
