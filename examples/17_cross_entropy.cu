// A linear layer and its cross-entropy loss. The logits are never stored: each row keeps their log-sum-exp and the one
// at its label, and the loss is the difference.
#include "support.h"

using namespace example;

int main() {
  constexpr int kTokens = 50;
  constexpr int kWords = 1000;
  const auto x = random_matrix<bf16>(kTokens, 64);
  const auto w = random_matrix<bf16, ColumnMajor>(64, kWords);
  const int* const labels = random_values<int>(kTokens, 0, kWords - 1);
  const auto totals = random_matrix<float>(kTokens, 1);
  const auto picked = random_matrix<float>(kTokens, 1);

  const Status status =
      gemm(x, w, fuse(per_row<Reduce::LogSumExp>(totals.data), pick_per_row({labels, kTokens}, picked.data)));

  check(status, picked, [&](s64 i, s64, s64) { return dot(x, w, i, labels[i]); }, 1e-5);
  check(
      status, totals,
      [&](s64 i, s64, s64) {
        double sum = 0;
        for (int j = 0; j < kWords; ++j) sum += std::exp(dot(x, w, i, j));
        return std::log(sum);
      },
      1e-5);
}
