// A gated activation with a scale for each row, such as the one that an RMS norm leaves, as a functor of our own.
#include "support.h"

using namespace example;

struct ScaledSwiGlu {
  __host__ __device__ float operator()(float gate, float up, float scale) const {
    return silu(gate * scale) * up * scale;
  }
};

int main() {
  const auto x = random_matrix<bf16>(100, 96);
  const auto gate_and_up = random_matrix<bf16, ColumnMajor>(96, 2 * 72);
  const auto y = random_matrix<bf16>(100, 72);
  const float* const scales = random_values<float>(100, 0.1, 0.5);

  const Status status =
      gemm(x, gated_halves(gate_and_up), Fused{ScaledSwiGlu{}, inputs(PerRow{scales}), outputs(Store{y})});

  check(status, y, [&](s64 i, s64 j, s64) {
    const double gate = scales[i] * dot(x, gate_and_up, i, j);
    return gate / (1 + std::exp(-gate)) * scales[i] * dot(x, gate_and_up, i, 72 + j);
  });
}
