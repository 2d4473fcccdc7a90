// Multiplies two matrices, first with the kernel that the library picks and then with one that is named.
//
//   nvcc -std=c++20 -Iinclude -gencode=arch=compute_90a,code=sm_90a examples/01_first_gemm.cu && ./a.out
#include <kukri/gemm.h>

#include <algorithm>
#include <cstdio>

using namespace kukri;

namespace {

bf16* filled(int count, float value) {
  void* memory = nullptr;
  if (cudaMallocManaged(&memory, count * sizeof(bf16), cudaMemAttachGlobal) != cudaSuccess) return nullptr;
  std::fill_n(static_cast<bf16*>(memory), count, convert<bf16>(value));
  return static_cast<bf16*>(memory);
}

/// Waits for the GEMM, compares D with `expected` and clears it.
bool check(const Status& status, bf16* d, int count, float expected) {
  if (!status.ok()) std::puts(status.message());
  if (!status.ok() || cudaDeviceSynchronize() != cudaSuccess) return false;
  const bool right = std::all_of(d, d + count, [=](bf16 value) { return widen(value) == expected; });
  std::fill_n(d, count, bf16{});
  return right;
}

}  // namespace

int main() {
  const int m = 300;
  const int n = 200;
  const int k = 128;
  bf16* const a_ptr = filled(m * k, 0.5F);
  bf16* const b_ptr = filled(k * n, 3.0F);
  bf16* const d_ptr = filled(m * n, 0.0F);
  cudaStream_t stream = nullptr;

  MatrixView<const bf16, RowMajor> a{a_ptr, m, k};  // then, optionally: leading dimension, batch count, batch stride
  MatrixView<const bf16, ColumnMajor> b{b_ptr, k, n};
  MatrixView<bf16, RowMajor> d{d_ptr, m, n};

  Status status = gemm(a, b, d, {.stream = stream});
  bool right = check(status, d_ptr, m * n, 1.5F * k);

  constexpr Config config{.tile = {128, 256, 64}, .cluster = {2, 1}};  // unset fields are derived
  status = Gemm<decltype(a), decltype(b), decltype(d), config>{}(a, b, d, {.stream = stream});
  right = right && check(status, d_ptr, m * n, 1.5F * k);

  for (bf16* memory : {a_ptr, b_ptr, d_ptr}) cudaFree(memory);
  std::puts(right ? "Both products are right." : "Failed.");
  return right ? 0 : 1;
}
