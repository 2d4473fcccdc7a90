/// @file
/// Compiler requirements and function annotations.
#pragma once

#if __cplusplus < 202002L
#error "Kukri needs C++20: compile with -std=c++20"
#endif

#if defined(__CUDA_ARCH__)
#define KUKRI_HOST_DEVICE __host__ __device__ __forceinline__
#define KUKRI_DEVICE __device__ __forceinline__
#elif defined(__CUDACC__)
// Forced inlining would only give the host compiler more to do.
#define KUKRI_HOST_DEVICE __host__ __device__ inline
#define KUKRI_DEVICE __device__ __forceinline__
#else
#define KUKRI_HOST_DEVICE inline
#define KUKRI_DEVICE inline
#endif

// Planning and launching are left out where only a kernel is compiled.
#if !defined(__CUDACC_RTC__) && !defined(KUKRI_RUN_TIME_COMPILATION)
#define KUKRI_HOST_SIDE
#endif

#define KUKRI_PRAGMA(text) _Pragma(#text)

#ifdef __CUDA_ARCH__
#define KUKRI_UNROLL KUKRI_PRAGMA(unroll)
#define KUKRI_UNROLL_BY(factor) KUKRI_PRAGMA(unroll(factor))
#else
#define KUKRI_UNROLL
#define KUKRI_UNROLL_BY(factor)
#endif

/// Marks whatever leads to a kernel. Two shared libraries may instantiate one template for different GPUs, and the
/// dynamic linker would otherwise give both the same copy.
#ifdef __CUDACC_RTC__
#define KUKRI_HIDDEN
#else
#define KUKRI_HIDDEN __attribute__((visibility("hidden")))
#endif

// nvcc would warn that the mark is needless whenever a functor is in an unnamed namespace.
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diag_suppress 1407
#endif
