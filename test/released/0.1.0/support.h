/// @file
/// What the examples after the first share: matrices that both the host and the GPU can reach, and a check.
#pragma once

#include <kukri/gemm.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace example {

using namespace kukri;

inline void require(bool condition, const char* otherwise) {
  if (condition) return;
  std::fprintf(stderr, "Failed: %s\n", otherwise);
  std::exit(EXIT_FAILURE);
}

/// Waits for a call to finish.
inline void finish(const Status& status) {
  require(status.ok(), status.message());
  const cudaError_t error = cudaDeviceSynchronize();
  require(error == cudaSuccess, cudaGetErrorString(error));
}

/// It lasts until the program ends.
template <class T>
T* allocate(s64 count) {
  void* memory = nullptr;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
  const cudaError_t error = cudaMallocManaged(&memory, count * sizeof(T), cudaMemAttachGlobal);
  require(error == cudaSuccess, cudaGetErrorString(error));
  return static_cast<T*>(memory);
}

/// Random values that are uniform from `least` to `most`.
template <class T>
T* random_values(s64 count, double least = -1, double most = 1) {
  T* const values = allocate<T>(count);
  for (s64 i = 0; i < count; ++i) values[i] = convert<T>(least + (most - least) * drand48());
  return values;
}

template <class T, Layout kLayout = RowMajor>
MatrixView<T, kLayout> random_matrix(s64 rows, s64 columns, s64 count = 1, double least = -1, double most = 1) {
  return {random_values<T>(rows * columns * count, least, most), rows, columns, kLayout == RowMajor ? columns : rows,
          count};
}

template <class T, Layout kLayout>
double at(const MatrixView<T, kLayout>& view, s64 row, s64 column, s64 batch = 0) {
  return widen(view.data[AnyView(view).offset(row, column, view.batch_count > 1 ? batch : 0)]);
}

/// One element of A B.
template <class A, class B>
double dot(const A& a, const B& b, s64 row, s64 column, s64 batch = 0) {
  double sum = 0;
  for (s64 k = 0; k < a.columns; ++k) sum += at(a, row, k, batch) * at(b, k, column, batch);
  return sum;
}

/// Waits for a call, and compares D with `expected(row, column, batch)`. The default tolerance suits bf16.
template <class D, class Expected>
void check(const Status& status, const D& d, Expected expected, double tolerance = 0x1p-7) {
  finish(status);
  for (s64 i = 0; i < d.batch_count * d.rows * d.columns; ++i) {
    const s64 batch = i / (d.rows * d.columns);
    const s64 row = i / d.columns % d.rows;
    const double wanted = expected(row, i % d.columns, batch);
    require(std::abs(at(d, row, i % d.columns, batch) - wanted) <= tolerance * (1 + std::abs(wanted)), "D is wrong");
  }
  std::puts("The result is right.");
}

}  // namespace example
