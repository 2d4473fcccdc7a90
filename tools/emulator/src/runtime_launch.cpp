// The CUDA runtime's functions for kernels.
#include <kukri/arch/target.h>

#include <span>
#include <utility>

#include "machine.h"
#include "runtime.h"

using namespace kukri::emulator;

namespace {

constexpr int kMostThreads = 1024;
constexpr int kMostClusterBlocks = 8;
constexpr int kDefaultSharedLimit = 48 * 1024;

bool is_flat(const dim3& shape) { return shape.x > 0 && shape.y == 1 && shape.z == 1; }

dim3 cluster_shape(const cudaLaunchConfig_t& config) {
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    const auto& [x, y, z] = attribute.val.clusterDim;
    if (attribute.id == cudaLaunchAttributeClusterDimension) return {x, y, z};
  }
  return {};
}

int shared_limit(const void* entry) {
  const std::map<const void*, int>& limits = current_device().shared_limits;
  return limits.contains(entry) ? limits.at(entry) : kDefaultSharedLimit;
}

cudaError_t validate(const cudaLaunchConfig_t& config, const void* entry) {
  const dim3 cluster = cluster_shape(config);
  if (!is_flat(config.gridDim) || !is_flat(config.blockDim) || !is_flat(cluster) || config.blockDim.x > kMostThreads ||
      config.blockDim.x % kLanes != 0 || cluster.x > kMostClusterBlocks || config.gridDim.x % cluster.x != 0) {
    return cudaErrorInvalidConfiguration;
  }
  if (current_device().device.arch < 90 && config.numAttrs > 0) return cudaErrorNotSupported;
  return std::cmp_greater(config.dynamicSmemBytes, shared_limit(entry)) ? cudaErrorInvalidValue : cudaSuccess;
}

void run(const Launch& launch) {
  Runtime& state = runtime();
  if (state.fault_unreported) return;
  if (const auto fault = run_grid(launch, state.seed++)) {
    state.fault = *fault;
    state.fault_unreported = true;
  }
}

}  // namespace

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* entry) {
  const std::scoped_lock lock(runtime().mutex);
  *attributes = {};
  attributes->maxDynamicSharedSizeBytes = shared_limit(entry);
  attributes->ptxVersion = current_device().device.arch;
  attributes->maxThreadsPerBlock = kMostThreads;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* entry, cudaFuncAttribute attribute, int value) {
  return runtime_call([&] {
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaErrorNotSupported;
    if (value > shared_capacity(current_device().device)) return cudaErrorInvalidValue;
    current_device().shared_limits[entry] = value;
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* entry, const cudaLaunchConfig_t* config) {
  return runtime_call([&] {
    const Device& device = current_device().device;
    const auto fit = static_cast<int>((shared_capacity(device) + 1024) / (config->dynamicSmemBytes + 1024));
    *clusters = std::min(fit, 2048 / static_cast<int>(config->blockDim.x)) * current_context().sm_count /
                static_cast<int>(cluster_shape(*config).x);
    return validate(*config, entry);
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* entry, void** arguments) {
  return runtime_call([&] {
    if (const cudaError_t error = validate(*config, entry); error != cudaSuccess) return error;
    Launch launch{.device = current_device().device,
                  .blocks = static_cast<int>(config->gridDim.x),
                  .threads = static_cast<int>(config->blockDim.x),
                  .cluster_size = static_cast<int>(cluster_shape(*config).x),
                  .shared_bytes = static_cast<int>(config->dynamicSmemBytes),
                  .kernel = static_cast<const KernelEntry*>(entry)->bind(arguments)};
    enqueue(config->stream, [launch = std::move(launch)] { run(launch); });
    return cudaSuccess;
  });
}
