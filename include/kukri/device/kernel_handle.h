/// @file
/// A compiled kernel, whether it came from nvcc or from NVRTC.
#pragma once

#include <kukri/core/blueprint.h>
#include <kukri/device/device_info.h>
#include <kukri/device/options.h>

namespace kukri::detail {

struct LaunchShape {
  int blocks = 1;
  int cluster_size = 1;
  cudaStream_t stream = nullptr;
  bool starts_early = false;  ///< Whether the kernel may set itself up while its predecessor in the stream finishes.
};

/// Says why a GPU cannot run a blueprint's kernel, however that was compiled.
inline Status check_device(const Blueprint& blueprint, const DeviceInfo& device) {
  if (blueprint.specialized() && device.arch != 90) {
    return {StatusCode::NotSupported, "the warp-specialised mainloop needs sm_90a; the GPU is sm_%d", device.arch};
  }
  if (device.arch < blueprint.least_arch()) {
    return {StatusCode::NotSupported,
            "%s %s needs sm_%d; the GPU is sm_%d",
            blueprint.cluster_size > 1 ? "a cluster for" : "multiplying",
            name_of(blueprint.signature.a.element),
            blueprint.least_arch(),
            device.arch};
  }
  if (blueprint.shared_bytes > device.shared_bytes) {
    return {StatusCode::NotSupported, "the kernel needs %d bytes of shared memory but the GPU has %d; use fewer stages",
            blueprint.shared_bytes, device.shared_bytes};
  }
  return {};
}

/// A kernel and what has been learnt about it on each device. Safe to share between threads.
class KernelHandle {
 public:
  KUKRI_HIDDEN KernelHandle(const void* entry, int threads, int shared_bytes)
      : entry_(entry), threads_(threads), shared_bytes_(shared_bytes) {}

  /// Readies the kernel on the current device, if the program has a working image for it.
  Status load(const DeviceInfo& device, bool& runnable) {
    if (image_arch_.get(device.index) == 0) KUKRI_TRY(probe(device));
    runnable = image_arch_.get(device.index) > 0;
    return {};
  }

  /// The kernel has been loaded and is runnable.
  Status launch(const DeviceInfo& device, LaunchShape shape, const void* const* arguments) const {
    // Code that was compiled for an older GPU does not wait for its predecessor.
    shape.starts_early &= image_arch_.get(device.index) >= 90;
    const Launch launch(shape, threads_, shared_bytes_);
    const auto attempt = [&] { return launch_(&launch.config, entry_, const_cast<void**>(arguments)); };
    if (attempt() == cudaSuccess) return {};
    // Another context has its own shared-memory limit for the kernel, so set that again before giving up.
    static_cast<void>(take_error_());
    KUKRI_TRY(allow_shared_memory(shared_bytes_));
    return status_of(attempt(), "launch the kernel");
  }

  /// How many clusters would run at once in the device's context if each block took `shared_bytes`. The kernel itself
  /// takes none, so that nothing else sets its limit.
  KUKRI_HIDDEN Status count_clusters(const DeviceInfo& device, int cluster_size, int shared_bytes, int& count) const {
    const Launch launch({.blocks = cluster_size * device.sm_count, .cluster_size = cluster_size}, threads_,
                        shared_bytes);
    CUctx_st* context = device.context->handle;
    if (driver().push_context(context) != 0) return {StatusCode::CudaError, "could not enter the stream's context"};
    Status status = allow_shared_memory(device.shared_bytes);
    if (status.ok()) status = status_of(count_clusters_(&count, entry_, &launch.config), "count resident clusters");
    driver().pop_context(&context);
    return status;
  }

 private:
  struct Launch {
    cudaLaunchAttribute attributes[2]{};
    cudaLaunchConfig_t config;

    Launch(const LaunchShape& shape, int threads, int shared_bytes)
        : config{dim3(shape.blocks), dim3(threads), static_cast<size_t>(shared_bytes), shape.stream, attributes, 0} {
      if (shape.cluster_size > 1)
        add(cudaLaunchAttributeClusterDimension).clusterDim = {static_cast<u32>(shape.cluster_size), 1, 1};
      if (shape.starts_early)
        add(cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed = 1;
    }
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;

    cudaLaunchAttributeValue& add(cudaLaunchAttributeID id) {
      attributes[config.numAttrs].id = id;
      return attributes[config.numAttrs++].val;
    }
  };

  Status status_of(cudaError_t error, const char* action) const {
    if (error != cudaSuccess) static_cast<void>(take_error_());
    return cuda_status(error, action);
  }

  Status allow_shared_memory(int bytes) const {
    if (bytes == 0) return {};
    return status_of(set_attribute_(entry_, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
                     "reserve the kernel's shared memory");
  }

  Status probe(const DeviceInfo& device) {
    cudaFuncAttributes attributes{};
    const cudaError_t error = get_attributes_(&attributes, entry_);
    const bool no_image = error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction;
    if (const Status status = status_of(error, "load the kernel"); !status.ok() && !no_image) return status;
    const bool runnable = !no_image && attributes.maxThreadsPerBlock >= threads_;
    if (runnable) KUKRI_TRY(allow_shared_memory(shared_bytes_));
    image_arch_.set(device.index, runnable ? attributes.ptxVersion : -1);
    return {};
  }

  // Each shared library may have its own CUDA runtime, which knows only that library's kernels, while the dynamic
  // linker gives them all one copy of these member functions. So a handle keeps the runtime of the library that made
  // it.
  cudaError_t (*launch_)(const cudaLaunchConfig_t*, const void*, void**) = cudaLaunchKernelExC;
  cudaError_t (*count_clusters_)(int*, const void*, const cudaLaunchConfig_t*) = cudaOccupancyMaxActiveClusters;
  cudaError_t (*set_attribute_)(const void*, cudaFuncAttribute, int) = cudaFuncSetAttribute;
  cudaError_t (*get_attributes_)(cudaFuncAttributes*, const void*) = cudaFuncGetAttributes;
  cudaError_t (*take_error_)() = cudaGetLastError;

  const void* entry_;
  int threads_;
  int shared_bytes_;
  PerDevice<int> image_arch_;  ///< What the loaded code was written for, or -1 if none works.
};

/// Readies a kernel that runs on every GPU that it was compiled for.
inline Status load_portable(KernelHandle& kernel, const DeviceInfo& device) {
  bool runnable = false;
  KUKRI_TRY(kernel.load(device, runnable));
  return runnable ? Status{} : Status{StatusCode::NotSupported, "this program was not compiled for sm_%d", device.arch};
}

/// Launches the kernels of one call, within its limit on blocks.
struct Launcher {
  const DeviceInfo& device;
  const Options& options;
  bool starts_early = false;

  template <class... Arguments>
  Status operator()(const KernelHandle& kernel, s64 blocks, int cluster_size, const Arguments*... arguments) const {
    const void* const list[] = {arguments...};
    const auto limited = static_cast<int>(smaller<s64>(blocks, options.max_sms > 0 ? options.max_sms : 0x7FFFFFFF));
    return kernel.launch(device, {limited, cluster_size, options.stream, starts_early && options.early_start}, list);
  }
};

/// The handle of `job_kernel<Body>`, in a program that nvcc compiles.
template <class Body>
KUKRI_HIDDEN KernelHandle& job_handle();

/// Readies a GEMM kernel on the current device, or says why it cannot run there.
inline Status prepare_kernel(KernelHandle& kernel, const Blueprint& blueprint, const DeviceInfo& device) {
  KUKRI_TRY(check_device(blueprint, device));
  bool runnable = false;
  KUKRI_TRY(kernel.load(device, runnable));
  if (runnable) return {};
  const char* const suffix = device.arch == 90 ? "a" : "";
  return {StatusCode::NotSupported,
          "this kernel was not compiled for sm_%d%s; add -gencode=arch=compute_%d%s,code=sm_%d%s",
          device.arch,
          suffix,
          device.arch,
          suffix,
          device.arch,
          suffix};
}

}  // namespace kukri::detail
