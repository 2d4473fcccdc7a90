/// @file
/// The checks and the timer that programs adapted from CUTLASS's examples use.
#pragma once

#include <cutlass/cutlass.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>

#define KUKRI_EXIT_UNLESS(call, success, describe)                                     \
  {                                                                                    \
    if (const auto kukri_result = (call); kukri_result != (success)) {                 \
      std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, describe(kukri_result)); \
      std::exit(EXIT_FAILURE);                                                         \
    }                                                                                  \
  }

#define CUTLASS_CHECK(...) KUKRI_EXIT_UNLESS((__VA_ARGS__), cutlass::Status::kSuccess, cutlassGetStatusString)
#define CUDA_CHECK(...) KUKRI_EXIT_UNLESS((__VA_ARGS__), cudaSuccess, cudaGetErrorString)

class GpuTimer {
 public:
  GpuTimer() {
    for (cudaEvent_t& event : events_) CUDA_CHECK(cudaEventCreate(&event));
  }

  GpuTimer(const GpuTimer&) = delete;
  GpuTimer& operator=(const GpuTimer&) = delete;

  ~GpuTimer() {
    for (cudaEvent_t event : events_) cudaEventDestroy(event);
  }

  void start(cudaStream_t stream = nullptr) {
    stream_ = stream;
    CUDA_CHECK(cudaEventRecord(events_[0], stream_));
  }

  void stop() { CUDA_CHECK(cudaEventRecord(events_[1], stream_)); }

  /// Waits for the work before `stop()`.
  float elapsed_millis() {
    float milliseconds = 0;
    CUDA_CHECK(cudaEventSynchronize(events_[1]));
    CUDA_CHECK(cudaEventElapsedTime(&milliseconds, events_[0], events_[1]));
    return milliseconds;
  }

 private:
  cudaStream_t stream_ = nullptr;
  cudaEvent_t events_[2]{};
};
