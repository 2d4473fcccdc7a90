// A SwiGLU that stores fp8 with a scale for each 128 columns, which is what the next product reads as `Scaled`.
#include "support.h"

using namespace example;

int main() {
  constexpr int kTokens = 70;
  constexpr int kWidth = 208;
  const auto x = random_matrix<bf16>(kTokens, 64);
  const auto gate_and_up = random_matrix<bf16, ColumnMajor>(64, 2 * kWidth);
  const auto hidden = random_matrix<e4m3>(kTokens, kWidth);
  const auto scales = random_matrix<float, ColumnMajor>(kTokens, 2);

  const Status status = gemm(x, gated_halves(gate_and_up), fuse(op::SwiGlu{}, store_scaled(hidden, scales)));

  const auto exact = [&](s64 i, s64 j) {
    const double gate = dot(x, gate_and_up, i, j);
    return gate / (1 + std::exp(-gate)) * dot(x, gate_and_up, i, kWidth + j);
  };
  check(
      status, scales,
      [&](s64 i, s64 block, s64) {
        double largest = 0;
        for (s64 j = 128 * block; j < 128 * (block + 1) && j < kWidth; ++j)
          largest = std::fmax(largest, std::abs(exact(i, j)));
        return largest / 448;
      },
      1e-6);
  check(status, hidden, [&](s64 i, s64 j, s64) { return exact(i, j) / at(scales, i, j / 128); }, 0x1p-4);
}
