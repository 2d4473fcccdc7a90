// Fills, reference results and comparisons on the GPU.
#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_for.cuh>
#include <cub/device/device_reduce.cuh>

#include "platform.h"
#include "random_data.h"

namespace kukri::profiler {
namespace {

using util::throw_if_failed;

constexpr int kSide = 16;  // Threads along each side of a block.
constexpr int kEach = 4;   // Sums along each side of a thread.
constexpr int kTile = kSide * kEach;

/// A plain tiled GEMM that shares nothing with the library. Each sum takes its products in ascending order.
template <class Sum>
__global__ void __launch_bounds__(kSide* kSide) reference_kernel(Views views, ErrorModel model, Expected* expected) {
  __shared__ typename Sum::Factor a[kSide][kTile + 1];
  __shared__ typename Sum::Factor b[kSide][kTile + 1];
  const s64 m = views.d.rows;
  const s64 n = views.d.columns;
  const s64 depth = views.a.columns;
  const s64 tiles_m = detail::ceil_div<s64>(m, kTile);
  const s64 tiles_n = detail::ceil_div<s64>(n, kTile);
  const s64 row = blockIdx.x % tiles_m * kTile;
  const s64 column = blockIdx.x / tiles_m % tiles_n * kTile;
  const s64 batch = blockIdx.x / tiles_m / tiles_n;
  const int x = static_cast<int>(threadIdx.x);
  const int y = static_cast<int>(threadIdx.y);

  Sum sums[kEach][kEach];
  for (s64 k = 0; k < depth; k += kSide) {
    KUKRI_UNROLL_BY(1)
    for (int i = y; i < kTile; i += kSide) {
      const bool inside = k + x < depth;
      a[x][i] = Sum::factor(inside && row + i < m ? util::load_element(views.a, row + i, k + x, batch) : cf64{});
      b[x][i] = Sum::factor(inside && column + i < n ? util::load_element(views.b, k + x, column + i, batch) : cf64{});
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
    if (r >= m || c >= n) continue;
    expected[(batch * m + r) * n + c] =
        expect(model, sums[i / kEach][i % kEach], model.beta != 0 ? util::load_element(views.c, r, c, batch) : cf64{});
  }
}

template <class Sum>
void compute_with(const Problem& problem, const Views& views, Expected* expected) {
  const s64 blocks = detail::ceil_div<s64>(problem.m, kTile) * detail::ceil_div<s64>(problem.n, kTile);
  reference_kernel<Sum><<<blocks * problem.batch_count, dim3(kSide, kSide)>>>(views, error_model(problem), expected);
  throw_if_failed(cudaGetLastError());
}

struct StoreRandom {
  DataType type;
  void* data;
  u64 seed;

  __device__ void operator()(s64 index) const { store_random(type, data, index, seed); }
};

struct CompareElement {
  ErrorModel model;
  AnyView d;
  const Expected* expected;

  __device__ Comparison operator()(s64 index) const { return Comparison::of(model, d, expected, index); }
};

}  // namespace

void fill_random(DataType type, void* data, s64 count, u64 seed) {
  throw_if_failed(cub::DeviceFor::Bulk(count, StoreRandom{type, data, seed}));
}

void compute_reference(const Problem& problem, const Views& views, Expected* expected) {
  with_sum(problem, [&](auto sum) { compute_with<decltype(sum)>(problem, views, expected); });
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
