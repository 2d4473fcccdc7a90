/// @file
/// Runs a test's own kernel, on the GPU or on the emulator.
#pragma once

#include <gtest/gtest.h>
#include <kukri/arch/target.h>
#include <kukri/util/device_buffer.h>

#include <array>

namespace kukri::test {

using util::DeviceBuffer;

struct Grid {
  int threads = 32;
  int blocks = 1;
  int cluster = 1;
  int shared_bytes = 48 * 1024;
};

/// The arguments have the parameters' exact types.
template <auto kKernel, class... Arguments>
cudaError_t enqueue(const Grid& grid, Arguments... arguments) {
  cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {static_cast<u32>(grid.cluster), 1, 1};
  const cudaLaunchConfig_t config{dim3(grid.blocks), dim3(grid.threads), static_cast<size_t>(grid.shared_bytes),
                                  nullptr,           &cluster,           grid.cluster > 1};
  std::array<void*, sizeof...(Arguments)> pointers{static_cast<void*>(&arguments)...};
  return cudaLaunchKernelExC(&config, arch::kernel_entry<kKernel>(), pointers.data());
}

/// Waits for the kernel, and returns its error's message, or nothing.
template <auto kKernel, class... Arguments>
std::string try_launch(const Grid& grid, Arguments... arguments) {
  cudaError_t error = enqueue<kKernel>(grid, arguments...);
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  static_cast<void>(cudaGetLastError());
  return error == cudaSuccess ? "" : cudaGetErrorString(error);
}

template <auto kKernel, class... Arguments>
void launch(const Grid& grid, Arguments... arguments) {
  EXPECT_EQ(try_launch<kKernel>(grid, arguments...), "");
}

}  // namespace kukri::test
