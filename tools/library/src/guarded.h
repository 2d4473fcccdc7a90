/// @file
/// What each entry of the library does first.
#pragma once

#include <kukri/core/status.h>
#include <pthread.h>

#include <atomic>
#include <exception>

namespace kukri::library::internal {

/// Whether the process was forked from one that had used the library. Its locks may then be held for ever.
inline bool is_forked() {
  static std::atomic<bool> forked;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
  return forked;
}

/// Turns what the file system or the allocator throws into a Status.
template <class Body>
Status guarded(Body body) {
  if (is_forked())
    return {StatusCode::CudaError, "CUDA does not work in a forked child of a process that used it; spawn the child"};
  try {
    return body();
  } catch (const std::exception& error) {
    return {StatusCode::CompileError, "could not build the kernel: %s", error.what()};
  }
}

}  // namespace kukri::library::internal
