/// @file
/// The entry point of the small kernels that run before or after a GEMM's, or on their own.
#pragma once

#include <kukri/arch/thread.h>

namespace kukri::detail {

/// `Body::Job` is the one parameter, which the host fills in. It states `kThreads` and `kSharedBytes`.
template <class Body>
KUKRI_HIDDEN __global__ void __launch_bounds__(Body::Job::kThreads, Body::kBlocksPerSm)
    job_kernel(const __grid_constant__ typename Body::Job job) {
  Body::run(job);
}

}  // namespace kukri::detail
