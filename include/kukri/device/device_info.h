/// @file
/// What planning needs to know of a GPU, and of the share of it that a stream has.
#pragma once

#include <kukri/choice/gpu_figures.h>
#include <kukri/device/cuda_status.h>
#include <kukri/device/driver.h>

namespace kukri::detail {

inline constexpr int kMaxDevices = 64;

/// Adds a word to a hash, whose high bits are the better ones.
constexpr u64 mix(u64 hash, u64 word) { return (hash ^ hash >> 32 ^ word) * 0x9E3779B97F4A7C15ULL; }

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

/// What has been learnt about a context, which may have only some of its GPU's SMs. It lives as long as the program.
struct ContextInfo {
  CUctx_st* handle;
  u64 id;  ///< Unlike the handle, it is never used again.
  int sm_count;
  ContextInfo* older;
  int resident_clusters[9][3]{};  ///< By their size and the blocks on an SM; zero until asked for. Use atomically.
};

struct DeviceInfo {
  int index = 0;
  int sm_count = 0;      ///< Of the context.
  int arch = 0;          ///< The compute capability, such as 90.
  int shared_bytes = 0;  ///< The most that one block can have.
  int l2_bytes = 0;
  GpuProperties gpu{};
  ContextInfo* context = nullptr;
};

/// Finds the context in which a stream of the current device runs.
KUKRI_HIDDEN inline Status find_context(cudaStream_t stream, const DeviceInfo& device, ContextInfo*& found) {
  const Driver& cuda = driver();
  if (cuda.context_id == nullptr) return {StatusCode::NotSupported, "the driver must support CUDA 12"};
  u64 id = 0;
  // The runtime gives a thread its context only on demand. One that is current already must stay.
  if (cuda.context_id(nullptr, &id) != 0) KUKRI_TRY(cuda_status(cudaSetDevice(device.index), "start using the GPU"));
  CUctx_st* handle = nullptr;
  if (cuda.stream_context(stream, &handle) != 0 || cuda.context_id(handle, &id) != 0)
    return {StatusCode::CudaError, "the stream %p belongs to no context", static_cast<void*>(stream)};

  static ContextInfo* newest = nullptr;
  found = __atomic_load_n(&newest, __ATOMIC_ACQUIRE);
  while (found != nullptr && found->id != id) found = found->older;
  if (found != nullptr) return {};
  SmResource sms{};
  const bool told = cuda.context_resource != nullptr && cuda.context_resource(handle, &sms, ResourceType::Sms) == 0;
  // Threads that meet here each add an entry, which does no harm.
  found = new ContextInfo{handle, id, told ? static_cast<int>(sms.count) : device.sm_count, nullptr};
  while (!__atomic_compare_exchange_n(&newest, &found->older, found, true, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
    continue;
  return {};
}

/// Describes the calling thread's current device, as a stream sees it.
KUKRI_HIDDEN inline Status current_device(DeviceInfo& info, cudaStream_t stream = nullptr) {
  constexpr cudaDeviceAttr kNames[] = {cudaDevAttrMultiProcessorCount,
                                       cudaDevAttrComputeCapabilityMajor,
                                       cudaDevAttrComputeCapabilityMinor,
                                       cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                       cudaDevAttrL2CacheSize,
                                       cudaDevAttrClockRate,
                                       cudaDevAttrMemoryClockRate,
                                       cudaDevAttrGlobalMemoryBusWidth};
  static PerDevice<int> known[8];
  int index = 0;
  KUKRI_TRY(cuda_status(cudaGetDevice(&index), "find a GPU"));
  if (index >= kMaxDevices) {
    return {StatusCode::NotSupported, "the current device is number %d; the limit is %d", index, kMaxDevices - 1};
  }
  // The SM count is never zero, and is stored last.
  for (int i = known[0].get(index) == 0 ? 7 : -1; i >= 0; --i) {
    int value = 0;
    KUKRI_TRY(cuda_status(cudaDeviceGetAttribute(&value, kNames[i], index), "query the GPU"));
    known[i].set(index, value);
  }
  const auto value = [&](int i) { return known[i].get(index); };
  const int arch = 10 * value(1) + value(2);
  // Memory moves its bits twice in a cycle, and the driver counts kilohertz.
  const auto memory_rate = static_cast<int>((2LL * value(6) * value(7) / 8 + 500000) / 1000000);
  info = {index, value(0), arch, value(3), value(4), {arch, value(0), (value(5) + 500) / 1000, memory_rate}};
  KUKRI_TRY(find_context(stream, info, info.context));
  info.sm_count = info.context->sm_count;
  return {};
}

/// While one lives, the thread may allocate, load kernels and wait for a stream that is not capturing. CUDA would
/// otherwise take that for a mistake of whoever is capturing a graph, on any thread, and spoil the graph.
class RelaxedCapture {
 public:
  RelaxedCapture() { exchange(); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { exchange(); }

 private:
  void exchange() { static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode_)); }

  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace kukri::detail
