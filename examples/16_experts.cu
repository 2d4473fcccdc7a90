// The feed-forward layer of a mixture of experts in two calls. The first gathers each expert's tokens on their way in,
// and the second adds its weighted results into the tokens' rows. No token is ever copied.
#include "support.h"

using namespace example;

int main() {
  constexpr int kTokens = 70;
  constexpr int kExperts = 4;
  constexpr int kSlots = 2 * kTokens;
  const auto x = random_matrix<bf16>(kTokens, 96);
  const auto gate_and_up = random_matrix<bf16, ColumnMajor>(96, 2 * 40, kExperts, -0.2, 0.2);
  const auto down = random_matrix<bf16, ColumnMajor>(40, 96, kExperts, -0.2, 0.2);
  const auto hidden = random_matrix<bf16>(kSlots, 40);
  const auto y = random_matrix<bf16>(kTokens, 96);

  // What a router leaves: the slots, sorted by expert, each with a token and a weight. One with -1 is unused.
  int* const ends = allocate<int>(kExperts);
  for (int expert = 0; expert < kExperts; ++expert) ends[expert] = kSlots * (expert + 1) / kExperts;
  int* const tokens = random_values<int>(kSlots, -1, kTokens - 1);
  tokens[5] = -1;
  const float* const weights = random_values<float>(kSlots, 0, 1);
  const Groups experts = group_ends(ends, kExperts);
  const IndexList slots{tokens, kSlots};

  finish(
      gemm(GroupedAlongM{Gathered{x, slots}, experts}, gated_halves(gate_and_up), fuse(op::SwiGlu{}, Store{hidden})));
  const Status status = gemm<Config{.tile = {128, 128}}>(GroupedAlongM{hidden, experts}, down,
                                                         fuse(op::scale(PerRow{weights}), Scatter{y, slots}));

  const auto expert_of = [](s64 slot) { return slot * kExperts / kSlots; };
  check(status, hidden, [&](s64 slot, s64 j, s64) {
    if (tokens[slot] < 0) return 0.0;
    const double gate = dot(x, gate_and_up, tokens[slot], j, expert_of(slot));
    return gate / (1 + std::exp(-gate)) * dot(x, gate_and_up, tokens[slot], 40 + j, expert_of(slot));
  });
  check(status, y, [&](s64 token, s64 j, s64) {
    double sum = 0;
    for (int slot = 0; slot < kSlots; ++slot)
      sum += tokens[slot] == token ? weights[slot] * dot(hidden, down, slot, j, expert_of(slot)) : 0;
    return sum;
  });
}
