// Prints how long a warm call keeps the host busy, beside cublasGemmEx.
#include <cublas_v2.h>
#include <fmt/core.h>
#include <kukri/library/gemm.h>
#include <kukri/util/device_buffer.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>

#include "header_only.h"

namespace kukri::benchmarks {
namespace {

using util::DeviceBuffer;
using util::throw_if_failed;
using Contender = std::function<void(const Views&)>;

constexpr int kCalls = 100;  // Too few to fill the stream's queue, which would make the host wait.
constexpr int kRounds = 31;
constexpr s64 kShift = 64;  // Each call of a burst has other addresses, so nothing about them can be kept.

void must(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

/// Microseconds per call.
double time_burst(const Contender& contender, Views views) {
  throw_if_failed(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kCalls; ++i) {
    contender(views);
    views.a.data += kShift;
    views.b.data += kShift;
    views.d.data += kShift;
  }
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / kCalls;
}

/// The first contender is the peer.
void print_row(s64 m, s64 n, s64 k, const std::vector<Contender>& contenders) {
  const DeviceBuffer<bf16> a(m * k + kCalls * kShift);
  const DeviceBuffer<bf16> b(k * n + kCalls * kShift);
  const DeviceBuffer<bf16> d(m * n + kCalls * kShift);
  std::vector<std::array<double, kRounds>> samples(contenders.size());
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i)
      samples[i][round] = time_burst(contenders[i], {{a.data(), m, k}, {b.data(), k, n}, {d.data(), m, n}});
  }
  fmt::print("{:>18}", fmt::format("{}x{}x{}", m, n, k));
  for (std::array<double, kRounds>& times : samples) {
    std::ranges::sort(times);
    fmt::print("{:>12.2f} us {:.2f}x", times[kRounds / 2], samples[0][kRounds / 2] / times[kRounds / 2]);
  }
  fmt::print("\n");
}

void run() {
  const DeviceBuffer<char> workspace(std::size_t{64} << 20);
  Options options{.workspace = workspace.data(), .workspace_bytes = workspace.size()};
  throw_if_failed(cudaStreamCreate(&options.stream));
  cublasHandle_t handle = nullptr;
  must(cublasCreate(&handle));
  must(cublasSetStream(handle, options.stream));
  must(cublasSetWorkspace(handle, workspace.data(), workspace.size()));

  const std::vector<Contender> contenders{
      [&](const Views& x) {
        const auto m = static_cast<int>(x.d.rows);
        const auto n = static_cast<int>(x.d.columns);
        const auto k = static_cast<int>(x.a.columns);
        const float one = 1;
        const float zero = 0;
        must(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &one, x.b.data, CUDA_R_16BF, k, x.a.data,
                          CUDA_R_16BF, k, &zero, x.d.data, CUDA_R_16BF, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
      },
      [&](const Views& x) { throw_if_failed(header_only_gemm(x, options)); },
      [&](const Views& x) { throw_if_failed(library::gemm(library::make_operation(x.a, x.b, x.d), options)); },
      [&](const Views& x) { throw_if_failed(header_only_gemm(x, {.stream = options.stream})); }};
  fmt::print("{:>18}{:>21}{:>21}{:>21}{:>21}\n", "bf16", "cublasGemmEx", "gemm()", "library::gemm()",
             "gemm(), no workspace");
  print_row(256, 256, 256, contenders);
  print_row(16, 4096, 4096, contenders);
  print_row(2048, 2048, 2048, contenders);
  print_row(128, 128, 65536, contenders);
}

}  // namespace
}  // namespace kukri::benchmarks

int main() {
  try {
    kukri::benchmarks::run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kukri_host_time: %s\n", error.what());
    return 1;
  }
}
