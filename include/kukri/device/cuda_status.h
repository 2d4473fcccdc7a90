/// @file
/// CUDA errors as Status.
#pragma once

#include <cuda_runtime_api.h>
#include <kukri/core/status.h>

namespace kukri::detail {

/// `action` completes the sentence "could not ...". The error is reported here and so is taken out of
/// `cudaGetLastError()`, where it would be blamed on the caller's next kernel.
inline Status cuda_status(cudaError_t error, const char* action) {
  if (error == cudaSuccess) return {};
  static_cast<void>(cudaGetLastError());
  return {StatusCode::CudaError, "could not %s: %s", action, cudaGetErrorString(error)};
}

}  // namespace kukri::detail
