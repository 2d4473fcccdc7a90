// Fuses a bias and an activation, from ready steps.
#include "support.h"

using namespace example;

int main() {
  const auto x = random_matrix<bf16>(100, 96);
  const auto weight = random_matrix<bf16, ColumnMajor>(96, 72);
  const auto y = random_matrix<bf16>(100, 72);
  const float* const bias = random_values<float>(72);

  const Status status = gemm(x, weight, fuse(op::bias(bias), op::Gelu{}, Store{y}));

  check(status, y, [&](s64 i, s64 j, s64) {
    const double value = dot(x, weight, i, j) + bias[j];
    return value * std::erfc(-value / std::sqrt(2.0)) / 2;
  });
}
