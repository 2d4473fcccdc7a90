/// @file
/// Barriers in shared memory (`mbarrier`), eight bytes each. A phase ends when all arrivals and all expected bytes
/// have come. Needs sm_90.
#pragma once

#include <kukri/core/tile_layout.h>

namespace kukri::arch {

/// Sets up 8 bytes as a barrier, each of whose phases ends after this many arrivals. One thread calls it.
KUKRI_DEVICE void barrier_init(SharedAddress barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

/// Publishes initialised barriers to TMA and to the cluster. A block or cluster synchronisation follows.
KUKRI_DEVICE void fence_barrier_init() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

/// Counts one arrival, and releases the thread's earlier accesses to those that wait.
KUKRI_DEVICE void barrier_arrive(SharedAddress barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

/// Arrives at the barrier with the same address in block `rank` of the cluster, which must not have exited.
KUKRI_DEVICE void barrier_arrive_at(SharedAddress barrier, int rank) {
  asm volatile(
      "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
      "  mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
      "r"(rank)
      : "memory");
}

/// Arrives once this thread's `copy_async` calls so far have finished. It does not wait for that.
KUKRI_DEVICE void barrier_arrive_after_copies(SharedAddress barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
}

/// Arrives, and makes the phase wait for `bytes` more bytes from TMA.
KUKRI_DEVICE void barrier_arrive_expecting(SharedAddress barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

/// Counts `bytes` expected bytes as come, though nothing was copied.
KUKRI_DEVICE void barrier_waive_bytes(SharedAddress barrier, int bytes) {
  asm volatile("mbarrier.complete_tx.relaxed.cta.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

/// Waits while the current phase has this parity. A fresh barrier is in phase 0.
KUKRI_DEVICE void barrier_wait(SharedAddress barrier, u32 parity) {
  asm volatile(
      "{ .reg .pred done;"
      "  retry: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
      "  @!done bra retry; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

/// As `barrier_wait`, and then sees what other blocks of the cluster have sent.
KUKRI_DEVICE void barrier_wait_for_cluster(SharedAddress barrier, u32 parity) {
  asm volatile(
      "{ .reg .pred done;"
      "  retry: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 done, [%0], %1;"
      "  @!done bra retry; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

/// Starts storing 16 bytes in the shared memory of block `rank`, and counts them on that block's barrier (`st.async`).
KUKRI_DEVICE void send_to(int rank, SharedAddress address, const Vector<u32, 4>& value, SharedAddress barrier) {
  asm volatile(
      "{ .reg .b32 target, signal; mapa.shared::cluster.u32 target, %1, %0; mapa.shared::cluster.u32 signal, %2, %0;"
      "  st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [target], {%3, %4, %5, %6}, [signal]; }" ::
          "r"(rank),
      "r"(address), "r"(barrier), "r"(value[0]), "r"(value[1]), "r"(value[2]), "r"(value[3])
      : "memory");
}

}  // namespace kukri::arch
