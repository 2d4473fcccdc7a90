/// @file
/// Staggers the two halves of a block.
#pragma once

#include <kukri/arch/thread.h>

namespace kukri {

/// Has the two halves of a block of `kThreads` start their products in turn. One half then works on its sums while the
/// tensor cores multiply for the other. Every thread makes one, and calls `take()` equally often. It uses barriers 1
/// and 2 of `arch::sync_threads()`.
template <int kThreads>
class Turns {
  static_assert(kThreads % 64 == 0, "kukri: each half of a block that takes turns must be whole warps");

 public:
  KUKRI_DEVICE Turns() : half_(static_cast<int>(arch::shuffle(arch::thread_index() / (kThreads / 2), 0))) {
    if (half_ == 1) pass();
  }
  Turns(const Turns&) = delete;
  Turns& operator=(const Turns&) = delete;

  /// Takes up the second half's last signal, so that the barriers can be used again.
  KUKRI_DEVICE ~Turns() {
    if (half_ == 0) wait();
  }

  /// Calls `start()` once the other half has had its turn. `start` must not wait for that half, as a `TileStream` may.
  template <class Start>
  KUKRI_DEVICE void take(Start start) const {
    wait();
    start();
    pass();
  }

 private:
  KUKRI_DEVICE void wait() const { arch::sync_threads(1 + half_, kThreads); }
  KUKRI_DEVICE void pass() const { arch::pass_threads(2 - half_, kThreads); }

  int half_;
};

}  // namespace kukri
