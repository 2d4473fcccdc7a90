// A mixture of experts: each group of tokens meets its own weights. Only the GPU reads the groups' sizes.
#include "support.h"

using namespace example;

int main() {
  constexpr int kExperts = 4;
  int* const ends = allocate<int>(kExperts);
  ends[0] = ends[1] = 13;  // The second expert gets no tokens.
  ends[2] = 90;
  ends[3] = 101;
  const auto tokens = random_matrix<bf16>(101, 64);
  const auto weights = random_matrix<bf16, ColumnMajor>(64, 48, kExperts);
  const auto d = random_matrix<bf16>(101, 48);

  const Status status = gemm(GroupedAlongM{tokens, group_ends(ends, kExperts)}, weights, d);

  check(status, d, [&](s64 i, s64 j, s64) {
    int expert = 0;
    while (i >= ends[expert]) ++expert;
    return dot(tokens, weights, i, j, expert);
  });
}
