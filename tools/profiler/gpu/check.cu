// Fills, reference results and comparisons on the GPU.
#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_for.cuh>
#include <cub/device/device_reduce.cuh>

#include "platform.h"

namespace kukri::profiler {
namespace {

using util::throw_if_failed;

constexpr int kSide = 16;  // Threads along each side of a block.
constexpr int kEach = 4;   // Sums along each side of a thread.
constexpr int kTile = kSide * kEach;

/// A plain tiled GEMM that shares nothing with the library. Each sum takes its products in ascending order. Each
/// layer of the grid has `slice` terms, and results of its own.
template <class Sum>
__global__ void __launch_bounds__(kSide* kSide)
    reference_kernel(Factors factors, s64 slice, double error_of_peak, Expected* expected) {
  __shared__ typename Sum::Factor a[kSide][kTile + 1];
  __shared__ typename Sum::Factor b[kSide][kTile + 1];
  const s64 m = factors.a.rows;
  const s64 n = factors.b.columns;
  const s64 depth = detail::smaller(factors.a.columns, (blockIdx.y + 1) * slice);
  const s64 tiles_m = detail::ceil_div<s64>(m, kTile);
  const s64 tiles_n = detail::ceil_div<s64>(n, kTile);
  const s64 row = blockIdx.x % tiles_m * kTile;
  const s64 column = blockIdx.x / tiles_m % tiles_n * kTile;
  const s64 batch = blockIdx.x / tiles_m / tiles_n;
  const int x = static_cast<int>(threadIdx.x);
  const int y = static_cast<int>(threadIdx.y);

  Sum sums[kEach][kEach];
  for (s64 k = blockIdx.y * slice; k < depth; k += kSide) {
    KUKRI_UNROLL_BY(1)
    for (int i = y; i < kTile; i += kSide) {
      const bool inside = k + x < depth;
      a[x][i] = Sum::factor(inside && row + i < m ? factors.of_a(row + i, k + x, batch) : cf64{});
      b[x][i] = Sum::factor(inside && column + i < n ? factors.of_b(k + x, column + i, batch) : cf64{});
    }
    __syncthreads();
    KUKRI_UNROLL_BY(1)
    for (int step = 0; step < kSide; ++step) {
      KUKRI_UNROLL
      for (int i = 0; i < kEach * kEach; ++i) {
        sums[i / kEach][i % kEach].add(a[step][y + i / kEach * kSide], b[step][x + i % kEach * kSide]);
      }
    }
    __syncthreads();
  }
  KUKRI_UNROLL
  for (int i = 0; i < kEach * kEach; ++i) {
    const s64 r = row + y + i / kEach * kSide;
    const s64 c = column + x + i % kEach * kSide;
    const Sum& sum = sums[i / kEach][i % kEach];
    if (r < m && c < n)
      expected[((blockIdx.y * factors.a.batch_count + batch) * m + r) * n + c] = {sum.value(),
                                                                                  error_of_peak * sum.peak};
  }
}

template <class Sum>
void compute_with(const Factors& factors, double error_of_peak, Expected* expected) {
  const s64 m = factors.a.rows;
  const s64 n = factors.b.columns;
  const s64 depth = factors.a.columns;
  const s64 tiles = detail::ceil_div<s64>(m, kTile) * detail::ceil_div<s64>(n, kTile) * factors.a.batch_count;
  if (tiles == 0) return;
  // The order of integer sums may matter.
  const s64 most = detail::kSame<typename Sum::Factor, s32> ? 1 : 512 / tiles;
  sum_in_slices(m * n * factors.a.batch_count, depth, most, error_of_peak, expected,
                [&](s64 slices, double factor, Expected* results) {
                  const s64 slice = detail::round_up<s64>(detail::ceil_div(depth, slices), kSide);
                  reference_kernel<Sum><<<dim3(tiles, slices), dim3(kSide, kSide)>>>(factors, slice, factor, results);
                  throw_if_failed(cudaGetLastError());
                });
}

struct CompareElement {
  ErrorModel model;
  AnyView d;
  const Expected* expected;

  __device__ Comparison operator()(s64 index) const { return Comparison::of(model, d, expected, index); }
};

}  // namespace

template <class ElementJob>
void for_each_index(s64 count, const ElementJob& job) {
  if (count > 0) throw_if_failed(cub::DeviceFor::Bulk(count, job));
}

#define KUKRI_X(ElementJob) template void for_each_index(s64, const ElementJob&);
KUKRI_ELEMENT_JOBS(KUKRI_X)
#undef KUKRI_X

void compute_sums(const Problem& problem, const Factors& factors, double error_of_peak, Expected* expected) {
  with_sum(problem, [&](auto sum) { compute_with<decltype(sum)>(factors, error_of_peak, expected); });
}

Comparison compare(const ErrorModel& model, const AnyView& d, const Expected* expected) {
  const util::DeviceBuffer<Comparison> result(1);
  std::size_t scratch_bytes = 0;
  const auto reduce = [&](void* scratch) {
    throw_if_failed(cub::DeviceReduce::TransformReduce(
        scratch, scratch_bytes, thrust::counting_iterator<s64>(0), result.data(), d.rows * d.columns * d.batch_count,
        cuda::std::plus<>{}, CompareElement{model, d, expected}, Comparison{}));
  };
  reduce(nullptr);
  const util::DeviceBuffer<char> scratch(scratch_bytes);
  reduce(scratch.data());
  return result.to_host()[0];
}

}  // namespace kukri::profiler
