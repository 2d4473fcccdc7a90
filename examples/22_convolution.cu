// A layer of a convolutional network: a strided 3 x 3 convolution with a bias and a ReLU. The same kernel sums each
// channel, as batch normalisation needs.
#include <kukri/conv.h>

#include "support.h"

using namespace example;

constexpr s64 kImages = 2;
constexpr s64 kSide = 9;
constexpr s64 kChannels = 64;
constexpr s64 kFilters = 32;

int main() {
  const ConvGeometry geometry{.padding = 1, .stride = 2};
  const ImageView<bf16, 2> x{
      random_values<bf16>(kImages * kSide * kSide * kChannels), kImages, {kSide, kSide}, kChannels};
  const ImageView<bf16, 2> f{random_values<bf16>(kFilters * 3 * 3 * kChannels), kFilters, {3, 3}, kChannels};
  const PerAxis extent = output_extent(x, f, geometry);
  const ImageView<bf16, 2> y{allocate<bf16>(kImages * extent[0] * extent[1] * kFilters), kImages, extent, kFilters};
  const float* const bias = random_values<float>(kFilters);
  float* const sums = allocate<float>(kFilters);

  const Status status =
      conv(x, f, geometry, fuse(op::bias(bias), op::Relu{}, Store{y.by_pixel()}, per_column<Reduce::Sum>(sums)));

  double expected_sums[kFilters]{};
  check(status, y.by_pixel(), [&](s64 pixel, s64 filter, s64) {
    double sum = bias[filter];
    for (int tap = 0; tap < 9; ++tap) {
      const s64 h = pixel / extent[1] % extent[0] * 2 + tap / 3 - 1;
      const s64 w = pixel % extent[1] * 2 + tap % 3 - 1;
      if (h < 0 || h >= kSide || w < 0 || w >= kSide) continue;
      const s64 under = (pixel / (extent[0] * extent[1]) * kSide + h) * kSide + w;
      sum += dot(x.by_pixel(), f.by_pixel().transposed(), under, filter * 9 + tap);
    }
    expected_sums[filter] += std::fmax(sum, 0);
    return std::fmax(sum, 0);
  });
  check(status, MatrixView<float, RowMajor>{sums, 1, kFilters},
        [&](s64, s64 filter, s64) { return expected_sums[filter]; });
}
