// A kernel of our own that chains two products. attention.h has it, and this program checks it.
#include <vector>

#include "attention.h"
#include "support.h"

using namespace example;

int main() {
  constexpr int kTokens = 300;
  const Heads q = random_matrix<bf16>(kTokens, 128, 2, -2, 2);
  const Heads k = random_matrix<bf16>(kTokens, 128, 2, -2, 2);
  const Heads v = random_matrix<bf16>(kTokens, 128, 2);

  for (const bool causal : {false, true}) {
    std::vector<double> weights;
    const auto expected = [&](s64 i, s64 j, s64 head) {
      // Elements are asked for row by row.
      if (j == 0) weights.resize(causal ? i + 1 : kTokens);
      double sum = 0;
      double total = 0;
      for (s64 key = 0; key < std::ssize(weights); ++key) {
        if (j == 0) weights[key] = std::exp(dot(q, k.transposed(), i, key, head) / std::sqrt(128.0));
        sum += weights[key] * at(v, key, j, head);
        total += weights[key];
      }
      return sum / total;
    };
    const Heads o = random_matrix<bf16>(kTokens, 128, 2);
    check(attend(q, k, v, o, causal), o, expected);
    const Heads portable = random_matrix<bf16>(kTokens, 128, 2);
    check(attend<Instruction::MmaSync>(q, k, v, portable, causal), portable, expected);
  }
}
