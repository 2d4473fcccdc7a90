/// @file
/// Device memory that frees itself, for tools, tests and examples.
#pragma once

#include <cuda_runtime_api.h>
#include <kukri/core/status.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace kukri::util {

/// Throws `std::runtime_error` with the message of a failure.
inline void throw_if_failed(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

inline void throw_if_failed(cudaError_t error) {
  if (error == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());
  throw std::runtime_error(cudaGetErrorString(error));
}

// T may be a pointer, for batches.
// NOLINTBEGIN(bugprone-sizeof-expression, bugprone-multi-level-implicit-pointer-conversion)
/// An array in device memory. Members throw `std::runtime_error` if CUDA fails.
template <class T>
class DeviceBuffer {
 public:
  /// The contents are unspecified.
  explicit DeviceBuffer(std::size_t size = 0) : size_(size) {
    void* address = nullptr;
    if (size > static_cast<std::size_t>(-1) / sizeof(T)) throw_if_failed(cudaErrorMemoryAllocation);
    if (size > 0) throw_if_failed(cudaMalloc(&address, size * sizeof(T)));
    data_.reset(static_cast<T*>(address));
  }

  explicit DeviceBuffer(const std::vector<T>& values) : DeviceBuffer(values.size()) {
    throw_if_failed(cudaMemcpy(data(), values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
    // A copy from pageable memory may return early, and streams that are non-blocking would not wait for it.
    throw_if_failed(cudaStreamSynchronize(nullptr));
  }

  T* data() const { return data_.get(); }
  std::size_t size() const { return size_; }

  /// Waits for the device, and copies the contents.
  std::vector<T> to_host() const {
    std::vector<T> values(size_);
    throw_if_failed(cudaDeviceSynchronize());
    throw_if_failed(cudaMemcpy(values.data(), data(), size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  struct Free {
    void operator()(T* address) const { static_cast<void>(cudaFree(address)); }
  };

  std::unique_ptr<T, Free> data_;
  std::size_t size_;
};
// NOLINTEND(bugprone-sizeof-expression, bugprone-multi-level-implicit-pointer-conversion)

}  // namespace kukri::util
