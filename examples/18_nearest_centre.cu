// The assignment step of k-means, with no matrix of distances. A ready reduction finds each point's nearest centre, and
// a monoid of our own finds how near the two nearest are.
#include <algorithm>
#include <vector>

#include "support.h"

using namespace example;

/// The squared distance, less the square of the point, which is the same for every centre.
struct Distance {
  static constexpr int kCost = 1;
  __host__ __device__ float operator()(float product, float square) const { return square - 2 * product; }
};

struct TwoLeast {
  struct Value {
    float first;
    float second;
  };
  static constexpr bool kCommutes = true;

  __device__ static Value none() { return {INFINITY, INFINITY}; }
  __device__ static Value of(float x) { return {x, INFINITY}; }
  __device__ static Value join(Value a, Value b) {
    return {fminf(a.first, b.first), fminf(fmaxf(a.first, b.first), fminf(a.second, b.second))};
  }
  __device__ static float finish(Value least) { return least.second - least.first; }
};

int main() {
  constexpr int kPoints = 150;
  constexpr int kCentres = 300;
  const auto points = random_matrix<bf16>(kPoints, 32);
  const auto centres = random_matrix<bf16, ColumnMajor>(32, kCentres);
  float* const squares = allocate<float>(kCentres);
  for (int j = 0; j < kCentres; ++j) squares[j] = static_cast<float>(dot(centres.transposed(), centres, j, j));
  const auto nearest = random_matrix<int>(kPoints, 1);
  const auto margins = random_matrix<float>(kPoints, 1);

  const Status status = gemm(points, centres,
                             Fused{Distance{}, inputs(PerColumn{squares}),
                                   outputs(per_row<Reduce::ArgMin>(nearest.data), per_row(TwoLeast{}, margins.data))});

  const auto sorted = [&](s64 i) {
    std::vector<std::pair<double, int>> all(kCentres);
    for (int j = 0; j < kCentres; ++j) all[j] = {squares[j] - 2 * dot(points, centres, i, j), j};
    std::ranges::sort(all);
    return all;
  };
  check(status, nearest, [&](s64 i, s64, s64) { return sorted(i)[0].second; }, 0);
  check(status, margins, [&](s64 i, s64, s64) { return sorted(i)[1].first - sorted(i)[0].first; }, 1e-4);
}
