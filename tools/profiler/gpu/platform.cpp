#include "platform.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <system_error>

namespace kukri::profiler {
namespace {

using util::throw_if_failed;

const cudaDeviceProp& properties() {
  static const cudaDeviceProp kProperties = [] {
    cudaDeviceProp found{};
    throw_if_failed(cudaGetDeviceProperties(&found, 0));
    return found;
  }();
  return kProperties;
}

}  // namespace

std::string open_platform(char** arguments) {
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
    fmt::print("No GPU was found ({}).\n", cudaGetErrorString(error));
    std::fflush(stdout);
    const auto emulated = std::filesystem::read_symlink("/proc/self/exe").replace_filename("cutlass_profiler_emulated");
    execv(emulated.c_str(), arguments);
    throw std::system_error(errno, std::generic_category(), "could not start " + emulated.string());
  }
  return fmt::format("{}, {} SMs. Ratios are the time of cuBLAS's fastest kernel over ours.", properties().name,
                     properties().multiProcessorCount);
}

std::string size_refusal(const Problem& problem) {
  const double outputs = static_cast<double>(problem.m * problem.n) * static_cast<double>(problem.batch_count);
  const double needed = problem.bytes() + outputs * sizeof(Expected);
  if (needed <= static_cast<double>(properties().totalGlobalMem)) return {};
  return fmt::format("the operands and the reference need {:.0f} GiB, but the GPU has {}", needed / 0x1p30,
                     properties().totalGlobalMem >> 30);
}

int operand_sets(const Problem& problem) {
  return static_cast<int>(std::min(std::ceil(3.0 * properties().l2CacheSize / problem.bytes()), 1000.0));
}

}  // namespace kukri::profiler
