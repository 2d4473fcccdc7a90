#include <kukri/gemm.h>

#include <cstdio>

int main() {
  using namespace kukri;
  void* memory = nullptr;
  cudaDeviceProp device{};
  if (cudaMallocManaged(&memory, 32, cudaMemAttachGlobal) != cudaSuccess) return 1;
  auto* const values = static_cast<float*>(memory);
  values[0] = 3;
  const MatrixView<const float, RowMajor> a{values, 1, 1};
  const Status status = gemm<Config{.tile = {32, 32}}>(a, a, MatrixView<float, RowMajor>{values + 4, 1, 1});
  if (!status.ok() || cudaDeviceSynchronize() != cudaSuccess || cudaGetDeviceProperties(&device, 0) != cudaSuccess)
    return 1;
  std::printf("%g on sm_%d%d\n", values[4], device.major, device.minor);
}
