// Multiplies two matrices with the kernel that the library picks.
//
//   nvcc -std=c++20 -Iinclude -gencode=arch=compute_90a,code=sm_90a examples/01_first_gemm.cu && ./a.out
#include <kukri/gemm.h>

#include <cstdio>

using namespace kukri;

static bf16* filled(int count, float value) {
  void* memory = nullptr;
  if (cudaMallocManaged(&memory, count * sizeof(bf16), cudaMemAttachGlobal) != cudaSuccess) return nullptr;
  for (int i = 0; i < count; ++i) static_cast<bf16*>(memory)[i] = convert<bf16>(value);
  return static_cast<bf16*>(memory);
}

int main() {
  const int m = 300;
  const int n = 200;
  const int k = 128;
  if (const cudaError_t error = cudaDeviceSynchronize(); error != cudaSuccess) {
    std::printf("There is no GPU: %s\n", cudaGetErrorString(error));
    return 1;
  }

  // After the extents may come the leading dimension, the batch count and the batch stride.
  const MatrixView<const bf16, RowMajor> a{filled(m * k, 0.5F), m, k};
  const MatrixView<const bf16, ColumnMajor> b{filled(k * n, 3), k, n};
  const MatrixView<bf16, RowMajor> d{filled(m * n, 0), m, n};

  const Status status = gemm(a, b, d);
  if (!status.ok()) std::puts(status.message());

  bool right = status.ok() && cudaDeviceSynchronize() == cudaSuccess;
  for (int i = 0; right && i < m * n; ++i) right = widen(d.data[i]) == 1.5F * k;
  std::puts(right ? "The result is right." : "Failed.");
  return right ? 0 : 1;
}
