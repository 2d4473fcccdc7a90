// A linear layer whose weights are pruned to two in every four, so that the tensor cores skip half of the work.
#include <kukri/sparse.h>

#include "support.h"

using namespace example;

constexpr s64 kTokens = 50;
constexpr s64 kIn = 256;
constexpr s64 kOut = 96;

int main() {
  const auto x = random_matrix<bf16>(kTokens, kIn);
  const auto weights = random_matrix<bf16>(kOut, kIn);
  const float* const bias = random_values<float>(kOut);
  const MatrixView<bf16, RowMajor> y{allocate<bf16>(kTokens * kOut), kTokens, kOut};

  Sparse<bf16, RowMajor> sparse{nullptr, kOut, kIn};
  sparse.data = allocate<char>(static_cast<s64>(compressed_bytes(sparse)));
  finish(prune(weights, sparse));

  const Status status = gemm(x, sparse.transposed(), fuse(op::bias(bias), Store{y}));

  finish(decompress(sparse, weights));
  s64 zeros = 0;
  for (s64 i = 0; i < kOut * kIn; ++i) zeros += widen(weights.data[i]) == 0 ? 1 : 0;
  require(2 * zeros == kOut * kIn, "half of the weights should be gone");
  check(status, y, [&](s64 row, s64 column, s64) { return dot(x, weights.transposed(), row, column) + bias[column]; });
}
