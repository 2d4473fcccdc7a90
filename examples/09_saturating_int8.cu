// Adds int8 products to sums that are near the end of their range. They stop there, where plain sums would wrap.
#include "support.h"

using namespace example;

int main() {
  constexpr double kMost = 0x7FFFFFFF;
  const auto a = random_matrix<s8>(70, 128, 1, 0, 127);
  const auto b = random_matrix<s8, ColumnMajor>(128, 50, 1, 0, 127);
  const auto c = random_matrix<s32>(70, 50, 1, kMost - 1e6, kMost);
  const auto d = random_matrix<s32>(70, 50);

  const Status status = gemm<Config{.math = Math::Saturating}>(a, b, accumulate(d, c));

  check(status, d, [&](s64 i, s64 j, s64) { return std::fmin(at(c, i, j) + dot(a, b, i, j), kMost); }, 0);
}
