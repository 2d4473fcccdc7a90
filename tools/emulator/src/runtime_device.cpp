// The CUDA runtime's functions for devices and errors.
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "pixel_map.h"
#include "runtime.h"
#include "tensor_map.h"

namespace kukri::emulator {
namespace {

constexpr int kL2Bytes = 50 << 20;

thread_local int current_index = 0;
thread_local cudaError_t last_error = cudaSuccess;

bool exists(int device) { return device >= 0 && device < std::ssize(runtime().devices); }

Device device_named(const char* arch) {
  for (const Device device : {Device{80, 108}, {86, 84}, {89, 128}, {90, 132}, {100, 148}, {120, 170}}) {
    if (arch == std::to_string(device.arch)) return device;
  }
  std::fprintf(stderr, "KUKRI_EMULATOR_ARCH is \"%s\"; it must be 80, 86, 89, 90, 100 or 120\n", arch);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

Runtime& runtime() {
  // It outlives the static objects that may call the runtime as they are destroyed.
  static Runtime* const state = [] {
    auto* const fresh = new Runtime;
    if (const char* seed = std::getenv("KUKRI_EMULATOR_SEED")) fresh->seed = std::strtoull(seed, nullptr, 0);
    if (const char* arch = std::getenv("KUKRI_EMULATOR_ARCH")) fresh->devices[0].device = device_named(arch);
    return fresh;
  }();
  return *state;
}

DeviceState& current_device() { return runtime().devices[current_index]; }

int shared_capacity(const Device& device) {
  if (device.arch == 90 || device.arch / 10 == 10) return 227 * 1024;
  return (device.arch == 80 ? 163 : 99) * 1024;
}

cudaError_t runtime_call(const std::function<cudaError_t()>& body) {
  const std::scoped_lock lock(runtime().mutex);
  const cudaError_t error = body();
  if (error != cudaSuccess) last_error = error;
  return error;
}

cudaError_t synchronize() {
  return std::exchange(runtime().fault_unreported, false) ? cudaErrorLaunchFailure : cudaSuccess;
}

int add_device(const Device& device) {
  const std::scoped_lock lock(runtime().mutex);
  runtime().devices.push_back({.device = device});
  return static_cast<int>(runtime().devices.size()) - 1;
}

void set_seed(unsigned long long seed) {
  const std::scoped_lock lock(runtime().mutex);
  runtime().seed = seed;
}

}  // namespace kukri::emulator

using namespace kukri::emulator;

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess:
      return "no error";
    case cudaErrorLaunchFailure:
      return runtime().fault.c_str();
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorInvalidDevice:
      return "invalid device ordinal";
    case cudaErrorInvalidConfiguration:
      return "invalid configuration argument";
    case cudaErrorNotSupported:
      return "operation not supported by the emulator";
    case cudaErrorStreamCaptureUnsupported:
      return "operation not permitted when stream is capturing";
    case cudaErrorStreamCaptureInvalidated:
      return "operation failed due to a previous error during capture";
    default:
      return "invalid argument";
  }
}

cudaError_t cudaGetDeviceCount(int* count) {
  return runtime_call([&] {
    *count = static_cast<int>(runtime().devices.size());
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_index;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call([&] {
    if (!exists(device)) return cudaErrorInvalidDevice;
    current_index = device;
    leave_contexts();
    current_context();
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceSynchronize() { return runtime_call(synchronize); }

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return runtime_call([&] {
    if (!exists(device)) return cudaErrorInvalidDevice;
    const Device& described = runtime().devices[device].device;
    const std::map<cudaDeviceAttr, int> values = {{cudaDevAttrComputeCapabilityMajor, described.arch / 10},
                                                  {cudaDevAttrComputeCapabilityMinor, described.arch % 10},
                                                  {cudaDevAttrMultiProcessorCount, described.sm_count},
                                                  {cudaDevAttrMaxSharedMemoryPerBlockOptin, shared_capacity(described)},
                                                  {cudaDevAttrL2CacheSize, kL2Bytes},
                                                  {cudaDevAttrClockRate, 1980000},
                                                  {cudaDevAttrMemoryClockRate, 2619000},
                                                  {cudaDevAttrGlobalMemoryBusWidth, 5120}};
    if (!values.contains(attribute)) return cudaErrorNotSupported;
    *value = values.at(attribute);
    return cudaSuccess;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return runtime_call([&] {
    if (!exists(device)) return cudaErrorInvalidDevice;
    const Device& described = runtime().devices[device].device;
    *properties = {};
    std::snprintf(properties->name, sizeof properties->name, "Kukri emulator of sm_%d", described.arch);
    properties->major = described.arch / 10;
    properties->minor = described.arch % 10;
    properties->multiProcessorCount = described.sm_count;
    properties->sharedMemPerBlockOptin = shared_capacity(described);
    properties->l2CacheSize = kL2Bytes;
    properties->warpSize = 32;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/, cudaDriverEntryPointQueryResult* result) {
  *function = context_function(symbol);
  if (std::string_view(symbol) == "cuTensorMapEncodeTiled") *function = reinterpret_cast<void*>(&encode_tensor_map);
  if (std::string_view(symbol) == "cuTensorMapEncodeIm2col") *function = reinterpret_cast<void*>(&encode_pixel_map);
  const bool found = *function != nullptr;
  if (result != nullptr) *result = found ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  return cudaSuccess;
}
