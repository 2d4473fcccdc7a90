// One Newton-Schulz step, with which the Muon optimiser makes an update orthogonal: X = a X + (b G + c G G) X, where
// G = X X^T. Two of its three products are symmetric, so each computes one triangle and mirrors it.
#include <kukri/structured.h>

#include "support.h"

using namespace example;

constexpr s64 kRows = 100;
constexpr s64 kColumns = 160;
constexpr float kLinear = 3.4445F;
constexpr float kCubic = -4.775F;
constexpr float kQuintic = 2.0315F;
constexpr Config kKernel{.tile = {128, 128}};

int main() {
  const auto x = random_matrix<bf16>(kRows, kColumns, 1, -0.07, 0.07);
  const auto gram = random_matrix<bf16>(kRows, kRows);
  const auto factor = random_matrix<bf16>(kRows, kRows);
  const auto next = random_matrix<bf16>(kRows, kColumns);

  check(syrk<kKernel>({.mirrored = true}, x, gram), gram,
        [&](s64 i, s64 j, s64) { return dot(x, x.transposed(), i, j); });
  check(syrk<kKernel>({.mirrored = true}, gram, linear_combination(factor, kQuintic, kCubic, gram)), factor,
        [&](s64 i, s64 j, s64) { return kCubic * at(gram, i, j) + kQuintic * dot(gram, gram, i, j); });
  check(gemm<kKernel>(factor, x, linear_combination(next, 1, kLinear, x)), next,
        [&](s64 i, s64 j, s64) { return kLinear * at(x, i, j) + dot(factor, x, i, j); });
}
