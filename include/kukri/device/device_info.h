/// @file
/// What planning needs to know of a GPU.
#pragma once

#include <kukri/device/cuda_status.h>

namespace kukri::detail {

inline constexpr int kMaxDevices = 64;

/// An integer per device that is worked out on first use; 0 means not yet. Threads that race store the same value.
class PerDevice {
 public:
  int get(int device) const { return __atomic_load_n(&values_[device], __ATOMIC_ACQUIRE); }
  void set(int device, int value) { __atomic_store_n(&values_[device], value, __ATOMIC_RELEASE); }

 private:
  int values_[kMaxDevices]{};
};

struct DeviceInfo {
  int index = 0;
  int sm_count = 0;
  int arch = 0;  ///< The compute capability, such as 90.
};

/// Describes the calling thread's current device.
KUKRI_HIDDEN inline Status current_device(DeviceInfo& info) {
  static PerDevice sm_counts;
  static PerDevice archs;
  KUKRI_TRY(cuda_status(cudaGetDevice(&info.index), "find a GPU"));
  if (info.index >= kMaxDevices) {
    return {StatusCode::NotSupported, "the current device is number %d; the limit is %d", info.index, kMaxDevices - 1};
  }
  if (sm_counts.get(info.index) == 0) {
    const cudaDeviceAttr names[] = {cudaDevAttrComputeCapabilityMajor, cudaDevAttrComputeCapabilityMinor,
                                    cudaDevAttrMultiProcessorCount};
    int values[3];
    for (int i = 0; i < 3; ++i) {
      KUKRI_TRY(cuda_status(cudaDeviceGetAttribute(&values[i], names[i], info.index), "query the GPU"));
    }
    archs.set(info.index, 10 * values[0] + values[1]);
    sm_counts.set(info.index, values[2]);
  }
  info.sm_count = sm_counts.get(info.index);
  info.arch = archs.get(info.index);
  return {};
}

}  // namespace kukri::detail
