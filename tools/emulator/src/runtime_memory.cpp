// The CUDA runtime's functions for memory.
#include <cstring>

#include "global_memory.h"
#include "runtime.h"

using namespace kukri::emulator;

namespace {

bool valid_copy(void* destination, const void* source, size_t bytes, cudaMemcpyKind kind) {
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  return (!to_device || is_global(destination, bytes)) && (!from_device || is_global(source, bytes));
}

}  // namespace

cudaError_t cudaMalloc(void** address, size_t bytes) {
  return runtime_call([&] {
    *address = bytes > 0 ? allocate_global(bytes) : nullptr;
    return bytes > 0 && *address == nullptr ? cudaErrorMemoryAllocation : cudaSuccess;
  });
}

cudaError_t cudaMallocManaged(void** address, size_t bytes, unsigned /*flags*/) { return cudaMalloc(address, bytes); }

cudaError_t cudaFree(void* address) {
  return runtime_call([&] { return address == nullptr || free_global(address) ? cudaSuccess : cudaErrorInvalidValue; });
}

// All pools are one, which keeps nothing.
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* /*properties*/) {
  *pool = reinterpret_cast<cudaMemPool_t>(&runtime());
  return runtime_call([] { return risk_captures(); });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t /*pool*/) { return cudaSuccess; }

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attribute*/, void* /*value*/) {
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** address, size_t bytes, cudaMemPool_t /*pool*/, cudaStream_t stream) {
  return runtime_call([&] {
    if (const cudaError_t error = risk_captures(stream); error != cudaSuccess) return error;
    return bytes > current_device().device.pool_bytes ? cudaErrorMemoryAllocation : cudaMalloc(address, bytes);
  });
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
  return runtime_call([&] {
    if (!is_global(address, 0)) return cudaErrorInvalidValue;
    if (const cudaError_t error = risk_captures(stream); error != cudaSuccess) return error;
    release(stream, [address] { free_global(address); });
    return cudaSuccess;
  });
}

cudaError_t cudaMemcpyAsync(void* destination, const void* source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return runtime_call([&] {
    if (bytes == 0) return cudaSuccess;
    if (!valid_copy(destination, source, bytes, kind)) return cudaErrorInvalidValue;
    enqueue(stream, [=] { std::memcpy(destination, source, bytes); });
    return cudaSuccess;
  });
}

cudaError_t cudaMemcpy(void* destination, const void* source, size_t bytes, cudaMemcpyKind kind) {
  const cudaError_t error = cudaDeviceSynchronize();
  return error != cudaSuccess ? error : cudaMemcpyAsync(destination, source, bytes, kind, nullptr);
}

cudaError_t cudaMemsetAsync(void* address, int value, size_t bytes, cudaStream_t stream) {
  return runtime_call([&] {
    if (bytes == 0) return cudaSuccess;
    if (!is_global(address, bytes)) return cudaErrorInvalidValue;
    enqueue(stream, [=] { std::memset(address, value, bytes); });
    return cudaSuccess;
  });
}

cudaError_t cudaMemset(void* address, int value, size_t bytes) {
  return cudaMemsetAsync(address, value, bytes, nullptr);
}
