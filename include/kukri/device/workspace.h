/// @file
/// Scratch memory for one call.
#pragma once

#include <kukri/device/device_info.h>
#include <kukri/device/launch_plan.h>

namespace kukri::detail {

/// A pool of Kukri's own, since the default one gives its memory back at every synchronisation and changing that would
/// affect the whole program. The caller holds a `RelaxedCapture`.
KUKRI_HIDDEN inline Status workspace_pool(int device, cudaMemPool_t& pool) {
  static PerDevice<cudaMemPool_t> pools;
  if (pools.get(device) == nullptr) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    u64 kept_bytes = u64{1} << 30;
    cudaError_t error = cudaMemPoolCreate(&pool, &properties);
    if (error == cudaSuccess) error = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes);
    if (error == cudaSuccess && !pools.set(device, pool)) error = cudaMemPoolDestroy(pool);
    KUKRI_TRY(cuda_status(error, "make a pool for the workspace"));
  }
  pool = pools.get(device);
  return {};
}

/// Hands out one part of a workspace after another.
struct Scratch {
  char* next = nullptr;

  char* take(s64 bytes) {
    next += bytes;
    return next - bytes;
  }
};

/// The caller's workspace, or else memory that goes back to the pool after the work enqueued meanwhile.
class Workspace {
 public:
  explicit Workspace(const Options& options) : options_(options) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  ~Workspace() {
    if (borrowed_ != nullptr) static_cast<void>(cudaFreeAsync(borrowed_, options_.stream));
  }

  /// The caller's is known to be large enough. It is called once.
  KUKRI_HIDDEN Status reserve(size_t bytes, const DeviceInfo& device, Scratch& scratch) {
    scratch.next = static_cast<char*>(options_.workspace);
    if (scratch.next == nullptr && bytes > 0) {
      cudaMemPool_t pool = nullptr;
      KUKRI_TRY(workspace_pool(device.index, pool));
      if (const cudaError_t error = cudaMallocFromPoolAsync(&borrowed_, bytes, pool, options_.stream);
          error != cudaSuccess) {
        char action[64];
        std::snprintf(action, sizeof action, "allocate a workspace of %zu bytes", bytes);
        borrowed_ = nullptr;
        denied_bytes_ = bytes;
        return cuda_status(error, action);
      }
      scratch.next = static_cast<char*>(borrowed_);
    }
    if (bytes > 0) scratch.next += -reinterpret_cast<u64>(scratch.next) % kWorkspaceAlignment;
    return {};
  }

  /// What the pool could not give.
  size_t denied_bytes() const { return denied_bytes_; }

 private:
  RelaxedCapture relaxed_;
  const Options& options_;
  void* borrowed_ = nullptr;
  size_t denied_bytes_ = 0;
};

/// Calls `attempt(options, workspace)`, and again with a lower limit on the workspace for as long as the pool cannot
/// give that. Only outputs that a pass finishes cannot do without.
template <class Attempt>
KUKRI_HIDDEN Status with_workspace(const Call& call, Options options, Attempt attempt) {
  Status denial;
  while (true) {
    Workspace workspace(options);
    const Status status = attempt(options, workspace);
    if (workspace.denied_bytes() == 0) return status.ok() || denial.ok() ? status : denial;
    denial = status;
    options.max_workspace_bytes = call.signature->defers() ? workspace.denied_bytes() - 1 : 0;
  }
}

}  // namespace kukri::detail
