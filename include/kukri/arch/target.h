/// @file
/// What the code being compiled may use, and how the host names a kernel.
#pragma once

#include <kukri/core/macros.h>

namespace kukri::arch {

/// Whether this compilation pass is for sm_90a. Only device code may depend on it.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr bool kHasWgmma = true;
#else
inline constexpr bool kHasWgmma = false;
#endif

/// Whether this pass's code runs on Hopper alone.
inline constexpr bool kIsHopperOnly = kHasWgmma;

/// The compute capability that this pass is for, such as 80. Only device code may depend on it.
#ifdef __CUDA_ARCH__
inline constexpr int kArch = __CUDA_ARCH__ / 10;
#else
inline constexpr int kArch = 0;
#endif

#ifndef __CUDACC_RTC__
/// What the CUDA runtime's C functions take for a `__global__` function.
template <auto kKernel>
KUKRI_HIDDEN const void* kernel_entry() {
  return reinterpret_cast<const void*>(kKernel);
}
#endif

}  // namespace kukri::arch
