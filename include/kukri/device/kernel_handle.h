/// @file
/// A compiled kernel, whether it came from nvcc or from NVRTC.
#pragma once

#include <kukri/core/blueprint.h>
#include <kukri/device/device_info.h>

namespace kukri::detail {

/// The configuration of one launch.
class LaunchShape {
 public:
  LaunchShape(const Blueprint& blueprint, int clusters, cudaStream_t stream) {
    const int cluster_size = blueprint.config.cluster.m * blueprint.config.cluster.n;
    config_.gridDim = dim3(clusters * cluster_size);
    config_.blockDim = dim3(blueprint.threads);
    config_.dynamicSmemBytes = blueprint.shared_bytes;
    config_.stream = stream;
    config_.attrs = attributes_;
    if (cluster_size > 1) add(cudaLaunchAttributeClusterDimension).clusterDim = {static_cast<u32>(cluster_size), 1, 1};
  }
  LaunchShape(const LaunchShape&) = delete;
  LaunchShape& operator=(const LaunchShape&) = delete;

  /// Lets the kernel set itself up while its predecessor in the stream finishes.
  void start_early() {
    add(cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed = 1;
  }

  const cudaLaunchConfig_t* get() const { return &config_; }

 private:
  cudaLaunchAttributeValue& add(cudaLaunchAttributeID id) {
    attributes_[config_.numAttrs].id = id;
    return attributes_[config_.numAttrs++].val;
  }

  cudaLaunchConfig_t config_{};
  cudaLaunchAttribute attributes_[2]{};
};

/// A kernel and what has been learnt about it on each device. Safe to share between threads.
class KernelHandle {
 public:
  KernelHandle(const void* entry, const Blueprint& blueprint) : entry_(entry), blueprint_(blueprint) {}

  const Blueprint& blueprint() const { return blueprint_; }

  /// Readies the kernel on the current device, or says why it cannot run there.
  Status prepare(const DeviceInfo& device) { return resident_clusters(device) > 0 ? Status{} : load(device); }

  /// How many clusters run at once. Valid after `prepare()`.
  int resident_clusters(const DeviceInfo& device) const { return resident_.get(device.index); }

  Status launch(const DeviceInfo& device, const LaunchShape& shape, void** arguments) {
    if (cudaLaunchKernelExC(shape.get(), entry_, arguments) == cudaSuccess) return {};
    // cudaDeviceReset() forgets the kernel's shared-memory limit, so set that again before giving up.
    static_cast<void>(cudaGetLastError());
    KUKRI_TRY(load(device));
    return cuda_status(cudaLaunchKernelExC(shape.get(), entry_, arguments), "launch the kernel");
  }

 private:
  Status load(const DeviceInfo& device) {
    if (device.arch != 90) {
      return {StatusCode::NotSupported, "this kernel uses wgmma, which only sm_90a has; the GPU is sm_%d", device.arch};
    }
    cudaFuncAttributes attributes{};
    const cudaError_t error = cudaFuncGetAttributes(&attributes, entry_);
    const bool no_image = error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction;
    if (const Status status = cuda_status(error, "load the kernel"); !status.ok() && !no_image) return status;
    if (no_image || attributes.maxThreadsPerBlock < blueprint_.threads) {
      return {StatusCode::NotSupported,
              "this kernel uses wgmma but was not compiled for sm_90a; add -gencode=arch=compute_90a,code=sm_90a"};
    }
    KUKRI_TRY(
        cuda_status(cudaFuncSetAttribute(entry_, cudaFuncAttributeMaxDynamicSharedMemorySize, blueprint_.shared_bytes),
                    "reserve the kernel's shared memory"));

    int clusters = device.sm_count * blueprint_.config.blocks_per_sm;
    if (blueprint_.config.cluster.m * blueprint_.config.cluster.n > 1) {
      const LaunchShape shape(blueprint_, device.sm_count, nullptr);
      KUKRI_TRY(cuda_status(cudaOccupancyMaxActiveClusters(&clusters, entry_, shape.get()), "count resident clusters"));
    }
    if (clusters == 0) return {StatusCode::NotSupported, "the GPU has no room for one cluster of this kernel"};
    resident_.set(device.index, clusters);
    return {};
  }

  const void* entry_;
  Blueprint blueprint_;
  PerDevice resident_;
};

}  // namespace kukri::detail
