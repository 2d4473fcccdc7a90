/// @file
/// What a caller can say about a call besides its operands, and what the library says back.
#pragma once

#include <cuda_runtime_api.h>
#include <kukri/core/config.h>
#include <kukri/core/slot.h>

namespace kukri {

/// How to run a call. Set fields by name: later releases add more.
struct Options {
  cudaStream_t stream = nullptr;

  /// Scratch memory on the device, at any alignment and in any state, which nothing else uses until the call has run.
  /// The kernel is chosen to fit it. If it is null, scratch memory comes from a stream-ordered pool.
  void* workspace = nullptr;
  size_t workspace_bytes = 0;

  /// The most scratch memory to use, from either source. With 0, `gemm()` serves every call that has no reduction
  /// or `Scatter`.
  size_t max_workspace_bytes = ~size_t{0};

  /// Launches at most this many blocks at once, which leaves the other SMs to other kernels. 0 means no limit.
  int max_sms = 0;

  /// Makes the bits of a row of D independent of M and of the batch count, by never choosing to split K.
  bool batch_invariant = false;

  /// Lets a kernel set itself up while the one before it runs. A profiler counts that wait as the kernel's own time.
  bool early_start = true;
};

namespace detail {

/// One of a list of kernels, and the way to run it.
struct Choice {
  int index = 0;
  int slices = 1;
  int resident = 0;
  bool starts_early = true;
  // For an elastic kernel.
  int width = 0;
  TileShape cluster{};
  int stages = 0;
  int spread = 0;  ///< For a direct one.
};

/// A choice, and what it was made for.
struct Pinned {
  const void* list = nullptr;  ///< That the kernel is in. In the run-time library, null if there is nothing to compute.
  const void* kind = nullptr;  ///< Of the run-time library's operation.
  Choice choice{};
  ProblemShape shape{};
  int depth = 0;  ///< K, which the shape leaves out if alpha is 0.
  u64 context = 0;
  int max_sms = 0;
  bool batch_invariant = false;
};

}  // namespace detail

/// What a call would do. Keep it, and whoever made it launches that very kernel again, on any operands of the same
/// types and extents. It owns nothing, may be copied and shared between threads, and lasts as long as its CUDA context.
struct Plan {
  Config config{};             ///< Complete, with the fields that are chosen per problem.
  size_t workspace_bytes = 0;  ///< What it needs.
  int resident_clusters = 0;   ///< How many run at once.
  char explanation[256]{};     ///< One line on why this kernel, and what limits it.
  detail::Pinned pinned{};     ///< @private
};

}  // namespace kukri
