// Multiplies a batch of equally spaced matrices, and then one that is given by pointers.
#include "support.h"

using namespace example;

int main() {
  constexpr int kCount = 3;
  const auto a = random_matrix<bf16>(40, 64, kCount);
  const auto b = random_matrix<bf16, ColumnMajor>(64, 56, kCount);
  const auto d = random_matrix<bf16>(40, 56, kCount);
  check(gemm(a, b, d), d, [&](s64 i, s64 j, s64 batch) { return dot(a, b, i, j, batch); });

  // Any operand may be an array of addresses, and a single matrix serves the whole batch.
  bf16** const addresses = allocate<bf16*>(kCount);
  for (int i = 0; i < kCount; ++i) addresses[i] = a.data + (kCount - 1 - i) * a.batch_stride;
  const auto reversed = pointer_array<RowMajor>(addresses, a.rows, a.columns, a.ld, kCount);
  const MatrixView<bf16, ColumnMajor> first{b.data, b.rows, b.columns};
  check(gemm(reversed, first, d), d, [&](s64 i, s64 j, s64 batch) { return dot(a, first, i, j, kCount - 1 - batch); });
}
