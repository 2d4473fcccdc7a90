// fp8 operands with a scale for each 1 x 128 block of A and each 128 x 128 block of B.
#include "support.h"

using namespace example;

int main() {
  const auto a = random_matrix<e4m3>(70, 256);
  const auto b = random_matrix<e4m3, ColumnMajor>(256, 200);
  const auto a_scales = random_matrix<float>(70, 2);
  const auto b_scales = random_matrix<float>(2, 2);
  const auto d = random_matrix<bf16>(70, 200);

  const Status status = gemm(Scaled{a, a_scales}, Scaled{b, b_scales}, d);

  check(status, d, [&](s64 i, s64 j, s64) {
    double sum = 0;
    for (s64 k = 0; k < a.columns; ++k)
      sum += at(a, i, k) * at(a_scales, i, k / 128) * at(b, k, j) * at(b_scales, k / 128, j / 128);
    return sum;
  });
}
