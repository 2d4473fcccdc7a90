/// @file
/// Scratch memory for one call.
#pragma once

#include <kukri/device/device_info.h>
#include <kukri/device/launch_plan.h>

namespace kukri::detail {

/// A pool of Kukri's own, since the default one gives its memory back at every synchronisation and changing that would
/// affect the whole program.
KUKRI_HIDDEN inline Status workspace_pool(int device, cudaMemPool_t& pool) {
  static PerDevice<cudaMemPool_t> pools;
  if (pools.get(device) == nullptr) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    u64 kept_bytes = u64{1} << 30;
    // Making a pool is harmless during a capture, but must be declared so.
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
    cudaError_t error = cudaMemPoolCreate(&pool, &properties);
    if (error == cudaSuccess) error = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes);
    if (error == cudaSuccess && !pools.set(device, pool)) error = cudaMemPoolDestroy(pool);
    static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
    KUKRI_TRY(cuda_status(error, "make a pool for the workspace"));
  }
  pool = pools.get(device);
  return {};
}

/// The caller's workspace, or else memory that goes back to the pool after the work enqueued meanwhile.
class Workspace {
 public:
  explicit Workspace(const Options& options) : options_(options) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  ~Workspace() {
    if (borrowed_ != nullptr) static_cast<void>(cudaFreeAsync(borrowed_, options_.stream));
  }

  /// The caller's is known to be large enough.
  KUKRI_HIDDEN Status reserve(size_t bytes, const DeviceInfo& device) {
    next_ = static_cast<char*>(options_.workspace);
    if (next_ == nullptr && bytes > 0) {
      cudaMemPool_t pool = nullptr;
      KUKRI_TRY(workspace_pool(device.index, pool));
      if (const cudaError_t error = cudaMallocFromPoolAsync(&borrowed_, bytes, pool, options_.stream);
          error != cudaSuccess) {
        char action[128];
        std::snprintf(action, sizeof action, "allocate a workspace of %zu bytes, which max_workspace_bytes can avoid",
                      bytes);
        borrowed_ = nullptr;
        return cuda_status(error, action);
      }
      next_ = static_cast<char*>(borrowed_);
    }
    if (bytes > 0) next_ += -reinterpret_cast<u64>(next_) % kWorkspaceAlignment;
    return {};
  }

  /// The next part.
  char* take(s64 bytes) {
    next_ += bytes;
    return next_ - bytes;
  }

 private:
  const Options& options_;
  void* borrowed_ = nullptr;
  char* next_ = nullptr;
};

}  // namespace kukri::detail
