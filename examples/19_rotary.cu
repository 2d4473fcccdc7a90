// A QKV product whose queries and keys get an RMS norm for each head, and then a rotary embedding. The norm is a step
// of our own that looks along a row.
#include "support.h"

using namespace example;

constexpr int kHead = 64;
constexpr int kTurned = 3 * kHead;  // Two heads of queries and one of keys. One of values follows.

struct HeadNorm {
  static constexpr int kColumns = kHead;

  template <class Row, class Places>
  __host__ __device__ auto operator()(const Row& x, const Places& at) const {
    const auto scale = [](float squares, ElementIndex place) {
      return place.column < kTurned ? 1 / sqrtf(squares / kHead + 1e-6F) : 1;
    };
    return x * each(scale, reduce<kHead, Reduce::Sum>(x * x), at);
  }
};

int main() {
  constexpr int kTokens = 70;
  const auto x = random_matrix<bf16>(kTokens, 96);
  const auto w = random_matrix<bf16, ColumnMajor>(96, kTurned + kHead);
  const auto qkv = random_matrix<bf16>(kTokens, kTurned + kHead);
  const int* const positions = random_values<int>(kTokens, 0, 4000);
  float* const frequencies = allocate<float>(kHead / 2);
  for (int j = 0; j < kHead / 2; ++j) frequencies[j] = std::pow(10000.0F, -2.0F * static_cast<float>(j) / kHead);

  const Status status = gemm(x, w,
                             fuse(Step{HeadNorm{}, inputs(Coordinates{})},
                                  op::rotary<kHead>(PerRow{positions}, frequencies, kTurned), Store{qkv}));

  check(status, qkv, [&](s64 i, s64 j, s64) {
    if (j >= kTurned) return dot(x, w, i, j);
    double squares = 0;
    for (s64 c = j / kHead * kHead; c < (j / kHead + 1) * kHead; ++c) squares += std::pow(dot(x, w, i, c), 2);
    const double angle = 1.0 * positions[i] * frequencies[j % (kHead / 2)];
    const double other = (j % kHead < kHead / 2 ? -1 : 1) * dot(x, w, i, j ^ kHead / 2);
    return (dot(x, w, i, j) * std::cos(angle) + other * std::sin(angle)) / std::sqrt(squares / kHead);
  });
}
