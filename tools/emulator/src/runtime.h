/// @file
/// What the emulator's versions of the CUDA runtime's functions share.
#pragma once

#include <cuda_runtime_api.h>
#include <kukri/core/utility.h>
#include <kukri/emulator/settings.h>

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

struct CUctx_st {  // NOLINT(readability-identifier-naming): the toolkit declares it.
  kukri::u64 id;
  int sm_count;
};

namespace kukri::emulator {

struct DeviceState {
  Device device;
  CUctx_st* primary = nullptr;               ///< Null until a thread uses it.
  std::map<const void*, int> shared_limits;  ///< Of the kernels that have asked for more than the default.
};

struct Runtime {
  std::recursive_mutex mutex;
  std::vector<DeviceState> devices{1};
  std::deque<CUctx_st> contexts;
  std::set<cudaStream_t> strict_captures;  ///< Those in the global mode.
  u64 seed = 0;
  bool fault_unreported = false;
  std::string fault = "unspecified launch failure";
};

Runtime& runtime();
DeviceState& current_device();

/// The calling thread's context, which is the primary one if it had none.
CUctx_st& current_context();
void leave_contexts();
CUctx_st* context_of(cudaStream_t stream);

/// The driver's function of this name that deals with contexts, or null.
void* context_function(std::string_view name);

/// For a call that CUDA forbids while any thread captures in the global mode, unless the calling thread has relaxed its
/// own. Such a call fails and spoils those captures.
cudaError_t risk_captures(cudaStream_t stream = nullptr);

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
