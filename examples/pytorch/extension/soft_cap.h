#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

/// y = cap tanh(x weight^T / cap), for contiguous bf16 matrices.
struct SoftCapCall {
  const void* x;
  const void* weight;
  void* y;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  float cap;
  cudaStream_t stream;
};

void soft_cap(const SoftCapCall& call);
