// bf16 activations by 4-bit weights, which are packed once and dequantised in registers.
#include "support.h"

using namespace example;

int main() {
  constexpr int kDepth = 256;
  constexpr int kWidth = 80;
  const auto x = random_matrix<bf16>(5, kDepth);
  const auto y = random_matrix<bf16>(5, kWidth);

  // As models store them: two weights to a byte, with a scale and a zero point for each 128.
  const auto pairs = random_matrix<u8, ColumnMajor>(kDepth / 2, kWidth, 1, 0, 255);
  const auto scales = random_matrix<bf16>(kDepth / 128, kWidth);
  const auto zeros = random_matrix<u8>(kDepth / 128, kWidth, 1, 6, 9);

  Quantized<bf16, WeightFormat{WeightType::U4, 128, true}> weights{nullptr, kDepth, kWidth};
  weights.data = allocate<char>(static_cast<s64>(packed_bytes(weights)));
  finish(pack_weights({pairs, scales, zeros}, weights));

  check(gemm(x, weights, y), y, [&](s64 i, s64 j, s64) {
    double sum = 0;
    for (s64 k = 0; k < kDepth; ++k) {
      const int value = static_cast<int>(at(pairs, k / 2, j)) >> 4 * (k % 2) & 15;
      sum += at(x, i, k) * widen(convert<bf16>((value - at(zeros, k / 128, j)) * at(scales, k / 128, j)));
    }
    return sum;
  });
}
