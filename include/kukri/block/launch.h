/// @file
/// Launches a `__global__` function of your own, on a GPU or on the emulator.
#pragma once

#include <kukri/arch/target.h>
#include <kukri/device/check_view.h>
#include <kukri/device/kernel_handle.h>

namespace kukri {

/// Enqueues `kKernel(parameter)` in so many blocks of `kThreads`, each with `kSharedBytes` of dynamic shared memory.
/// `parameter` has the very type that the kernel takes. With no blocks, it does nothing.
template <auto kKernel, int kThreads, int kSharedBytes, class Parameter>
KUKRI_HIDDEN Status launch_blocks(s64 blocks, const Parameter& parameter, cudaStream_t stream = nullptr) {
  using namespace detail;
  static_assert(kSame<decltype(kKernel), void (*)(Parameter)>, "kukri: the kernel must take this one parameter");
  if (blocks < 0 || blocks > kMaxExtent)
    return {StatusCode::InvalidArgument, "the grid has %lld blocks; it must be from 0 to %lld", blocks, kMaxExtent};
  if (blocks == 0) return {};
  static KernelHandle handle(arch::kernel_entry<kKernel>(), kThreads, kSharedBytes);
  DeviceInfo device;
  KUKRI_TRY(current_device(device, stream));
  if (kSharedBytes > device.shared_bytes) {
    return {StatusCode::NotSupported, "the kernel needs %d bytes of shared memory but the GPU has %d", kSharedBytes,
            device.shared_bytes};
  }
  KUKRI_TRY(load_portable(handle, device));
  const Options options{.stream = stream};
  return Launcher{device, options}(handle, blocks, 1, &parameter);
}

}  // namespace kukri
