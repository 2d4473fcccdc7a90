#include <kukri/arch/math.h>
#include <kukri/arch/thread.h>

#include <cmath>

#include "support/launch.h"

namespace kukri::test::math_test {
namespace {

__global__ void approximate(f32* powers, f32* reciprocals) {
  const int i = arch::thread_index();
  powers[i] = arch::power_of_two(0.75F * static_cast<f32>(i - 128));
  reciprocals[i] = arch::reciprocal(static_cast<f32>(i) - 100.5F);
}

TEST(Math, ApproximationsKeepTheirBounds) {
  const DeviceBuffer<f32> powers(256);
  const DeviceBuffer<f32> reciprocals(256);
  launch<approximate>({.threads = 256}, powers.data(), reciprocals.data());
  const auto power = powers.to_host();
  const auto reciprocal = reciprocals.to_host();
  for (int i = 0; i < 256; ++i) {
    EXPECT_NEAR(power[i] / std::exp2(0.75 * (i - 128)), 1, 0x1p-22);
    EXPECT_NEAR(reciprocal[i] * (i - 100.5), 1, 0x1p-23);
  }
}

/// Counts the wrong quotients on either side of each multiple of the thread's divisor, up to twice the range of floats.
__global__ void divide(u32* wrong) {
  const u32 thread = arch::thread_index();
  const u32 divisor = 1 + (thread < 64 ? thread : thread * thread * thread / 3);
  for (u32 i = 1; i * divisor < (2U << 20) + divisor; ++i)
    wrong[thread] += (arch::quotient(i * divisor, divisor) != i) + (arch::quotient(i * divisor - 1, divisor) != i - 1);
  wrong[thread] += (arch::quotient(~thread, divisor) != ~thread / divisor) + (arch::quotient(divisor, ~thread) != 0);
}

TEST(Math, QuotientsAreExact) {
  const std::vector<u32> none(256);
  const DeviceBuffer<u32> wrong(none);
  launch<divide>({.threads = 256}, wrong.data());
  EXPECT_EQ(wrong.to_host(), none);
}

__global__ void move_bits(u32 low, u32 high, u32* out) {
  out[0] = arch::mask_and_set(low, 0x000F000F, 0x43004300);
  out[1] = arch::pick_bytes(low, high, 0x7250);
}

TEST(Math, MasksAndPicksBytes) {
  const DeviceBuffer<u32> out(2);
  launch<move_bits>({}, 0xD4C3B2A1U, 0x88776655U, out.data());
  EXPECT_EQ(out.to_host(), (std::vector<u32>{0x43034301, 0x88C366A1}));
}

}  // namespace
}  // namespace kukri::test::math_test
