/// @file
/// Allocations and copies that throw when they fail.
#pragma once

#include <cutlass/tensor_ref.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

namespace cutlass {

class cuda_exception : public std::runtime_error {
 public:
  cuda_exception(const char* action, cudaError_t error)
      : runtime_error(std::string(action) + ": " + cudaGetErrorString(error)), error_(error) {}

  cudaError_t cudaError() const { return error_; }

 private:
  cudaError_t error_;
};

namespace device_memory {

template <class T>
T* allocate(std::size_t count = 1) {
  void* memory = nullptr;
  const cudaError_t error = count > 0 ? cudaMalloc(&memory, detail::storage_for<T>(count) * sizeof(T)) : cudaSuccess;
  if (error != cudaSuccess) throw cuda_exception("could not allocate device memory", error);
  return static_cast<T*>(memory);
}

template <class T>
void free(T* memory) {
  static_cast<void>(cudaFree(static_cast<void*>(memory)));
}

template <class T>
void copy(T* target, const T* source, std::size_t count, cudaMemcpyKind kind) {
  const cudaError_t error = count > 0 ? cudaMemcpy(static_cast<void*>(target), static_cast<const void*>(source),
                                                   detail::storage_for<T>(count) * sizeof(T), kind)
                                      : cudaSuccess;
  if (error != cudaSuccess) throw cuda_exception("could not copy", error);
}

template <class T>
void copy_to_device(T* target, const T* source, std::size_t count = 1) {
  copy(target, source, count, cudaMemcpyHostToDevice);
}

template <class T>
void copy_to_host(T* target, const T* source, std::size_t count = 1) {
  copy(target, source, count, cudaMemcpyDeviceToHost);
}

template <class T>
void copy_device_to_device(T* target, const T* source, std::size_t count = 1) {
  copy(target, source, count, cudaMemcpyDeviceToDevice);
}

}  // namespace device_memory

/// Owns `size()` elements of device memory. A copy has its own.
template <class T>
class DeviceAllocation {
 public:
  DeviceAllocation(std::size_t count = 0) : DeviceAllocation(device_memory::allocate<T>(count), count) {}
  DeviceAllocation(T* memory, std::size_t count) : memory_(memory), size_(count) {}
  DeviceAllocation(const DeviceAllocation& other) : DeviceAllocation(other.size()) { copy_from_device(other.get()); }
  DeviceAllocation(DeviceAllocation&& other) noexcept
      : memory_(std::exchange(other.memory_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  ~DeviceAllocation() { device_memory::free(memory_); }

  DeviceAllocation& operator=(DeviceAllocation other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(size_, other.size_);
    return *this;
  }

  T* get() const { return memory_; }
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return detail::storage_for<T>(size_) * sizeof(T); }

  void reset(std::size_t count = 0) {
    *this = {};
    *this = count;
  }

  T* release() {
    size_ = 0;
    return std::exchange(memory_, nullptr);
  }

  void copy_from_host(const T* source) const { copy_from_host(source, size_); }
  void copy_from_host(const T* source, std::size_t count) const {
    device_memory::copy_to_device(memory_, source, count);
  }
  void copy_to_host(T* target) const { copy_to_host(target, size_); }
  void copy_to_host(T* target, std::size_t count) const { device_memory::copy_to_host(target, memory_, count); }
  void copy_from_device(const T* source) const { device_memory::copy_device_to_device(memory_, source, size_); }
  void copy_to_device(T* target) const { device_memory::copy_device_to_device(target, memory_, size_); }

 private:
  T* memory_;
  std::size_t size_;
};

namespace device_memory {

template <class T>
using allocation = DeviceAllocation<T>;

}  // namespace device_memory
}  // namespace cutlass
