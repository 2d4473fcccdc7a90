#include "platform.h"

#include <cstring>

#include "gpu/peers.h"

namespace kukri::profiler {

const char* missing_gpu() {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  return error != cudaSuccess ? cudaGetErrorString(error) : nullptr;
}

Machine open_machine(int device) {
  cudaDeviceProp properties{};
  util::throw_if_failed(cudaSetDevice(device));
  util::throw_if_failed(cudaGetDeviceProperties(&properties, device));
  const auto hertz = [&](cudaDeviceAttr clock) {
    int kilohertz = 0;
    util::throw_if_failed(cudaDeviceGetAttribute(&kilohertz, clock, device));
    return 1000.0 * kilohertz;
  };
  Machine machine{.arch = 10 * properties.major + properties.minor,
                  .sm_count = properties.multiProcessorCount,
                  .l2_bytes = properties.l2CacheSize,
                  .warps_per_sm = properties.maxThreadsPerMultiProcessor / 32,
                  .memory_bytes = static_cast<double>(properties.totalGlobalMem),
                  .hertz = hertz(cudaDevAttrClockRate),
                  .bytes_per_second = 2 * hertz(cudaDevAttrMemoryClockRate) * properties.memoryBusWidth / 8};
  std::memcpy(machine.name, properties.name, sizeof machine.name);
  return machine;
}

std::vector<Contender> peer_contenders(const Operands& operands) {
  const OperationKind kind = operands.problem().operation;
  if (kind == OperationKind::Sparse) return cusparselt_contenders(operands);
  return (convolves(kind) ? cudnn_contenders : is_structured(kind) ? level3_contenders : cublas_contenders)(operands);
}

}  // namespace kukri::profiler
