/// @file
/// What planning needs to know of a GPU.
#pragma once

#include <kukri/device/cuda_status.h>

namespace kukri::detail {

inline constexpr int kMaxDevices = 64;

/// A value per device that is worked out on first use; zero means not yet.
template <class T>
class PerDevice {
 public:
  T get(int device) const { return __atomic_load_n(&values_[device], __ATOMIC_ACQUIRE); }

  /// Returns false if another thread came first, whose value then stays.
  bool set(int device, T value) {
    T unset{};
    return __atomic_compare_exchange_n(&values_[device], &unset, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  }

 private:
  T values_[kMaxDevices]{};
};

struct DeviceInfo {
  int index = 0;
  int sm_count = 0;
  int arch = 0;          ///< The compute capability, such as 90.
  int shared_bytes = 0;  ///< The most that one block can have.
  int l2_bytes = 0;
};

/// Describes the calling thread's current device.
KUKRI_HIDDEN inline Status current_device(DeviceInfo& info) {
  constexpr cudaDeviceAttr kNames[] = {cudaDevAttrMultiProcessorCount, cudaDevAttrComputeCapabilityMajor,
                                       cudaDevAttrComputeCapabilityMinor, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                       cudaDevAttrL2CacheSize};
  static PerDevice<int> known[5];
  int index = 0;
  KUKRI_TRY(cuda_status(cudaGetDevice(&index), "find a GPU"));
  if (index >= kMaxDevices) {
    return {StatusCode::NotSupported, "the current device is number %d; the limit is %d", index, kMaxDevices - 1};
  }
  // The SM count is never zero, and is stored last.
  for (int i = known[0].get(index) == 0 ? 4 : -1; i >= 0; --i) {
    int value = 0;
    KUKRI_TRY(cuda_status(cudaDeviceGetAttribute(&value, kNames[i], index), "query the GPU"));
    known[i].set(index, value);
  }
  info = {index, known[0].get(index), 10 * known[1].get(index) + known[2].get(index), known[3].get(index),
          known[4].get(index)};
  return {};
}

}  // namespace kukri::detail
