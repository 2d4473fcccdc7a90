// Names a kernel, and asks what a call would do.
#include "support.h"

using namespace example;

int main() {
  const auto a = random_matrix<bf16>(300, 128);
  const auto b = random_matrix<bf16, ColumnMajor>(128, 200);
  const auto c = random_matrix<bf16>(300, 200);
  const auto d = random_matrix<bf16>(300, 200);
  const auto epilogue = linear_combination(d, 2.0F, -1.0F, c);

  // Unset fields are derived. An illegal Config fails to compile, with the rule that it breaks.
  constexpr Config config{.tile = {128, 256, 64}, .cluster = {2, 1}};
  const Gemm<decltype(a), decltype(b), decltype(epilogue), config> named;

  Plan plan;
  finish(named.plan(a, b, epilogue, {}, plan));
  std::printf("%d stages, %zu bytes of workspace; %s\n", plan.config.stages, plan.workspace_bytes, plan.explanation);

  check(named(a, b, epilogue), d, [&](s64 i, s64 j, s64) { return 2 * dot(a, b, i, j) - at(c, i, j); });
}
