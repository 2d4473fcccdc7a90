// Cuts long sums into slices, in a workspace of our own. Left to itself, gemm() does so where it pays.
#include "support.h"

using namespace example;

int main() {
  const auto a = random_matrix<bf16>(48, 4096);
  const auto b = random_matrix<bf16, ColumnMajor>(4096, 40);
  const auto d = random_matrix<float>(48, 40);
  constexpr Config config{.tile = {64, 64}, .partition = Partition::SplitK, .slices = 8};

  Plan plan;
  finish(plan_gemm<config>(a, b, d, {}, plan));
  std::printf("%s\n", plan.explanation);

  // The workspace may hold anything. The slices are added in a fixed order, so every run gives the same bits.
  const Options options{.workspace = allocate<char>(static_cast<s64>(plan.workspace_bytes)),
                        .workspace_bytes = plan.workspace_bytes};
  check(gemm<config>(a, b, d, options), d, [&](s64 i, s64 j, s64) { return dot(a, b, i, j); }, 1e-3);
}
