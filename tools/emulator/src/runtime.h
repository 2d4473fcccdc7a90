/// @file
/// What the emulator's versions of the CUDA runtime's functions share.
#pragma once

#include <cuda_runtime_api.h>
#include <kukri/core/utility.h>
#include <kukri/emulator/settings.h>

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace kukri::emulator {

struct DeviceState {
  Device device;
  std::map<const void*, int> shared_limits;  ///< Of the kernels that have asked for more than the default.
};

struct Runtime {
  std::recursive_mutex mutex;
  std::vector<DeviceState> devices{1};
  u64 seed = 0;
  bool fault_unreported = false;
  std::string fault = "unspecified launch failure";
};

Runtime& runtime();
DeviceState& current_device();

/// The most shared memory that a block can have.
int shared_capacity(const Device& device);

/// Runs the body of a runtime function: one at a time, and with its error kept for `cudaGetLastError()`.
cudaError_t runtime_call(const std::function<cudaError_t()>& body);

/// The result of a call that waits for the device. Unlike a GPU, the emulator reports a fault once and carries on.
cudaError_t synchronize();

/// Does the work now, or when the graph that the stream is capturing and all its instances are gone.
void release(cudaStream_t stream, std::function<void()> work);

/// Does the work now, or on each launch of the graph that the stream is capturing.
void enqueue(cudaStream_t stream, std::function<void()> work);

}  // namespace kukri::emulator
