/// @file
/// The tensor memory accelerator: one thread copies a box of a three-dimensional tensor. Needs sm_90.
#pragma once

#include <kukri/core/slot.h>
#include <kukri/core/tile_layout.h>

namespace kukri::arch {
namespace detail {

KUKRI_DEVICE u64 l2_policy(bool evict_first) { return evict_first ? 0x12F0000000000000 : 0x1000000000000000; }

}  // namespace detail

/// Starts fetching a map, which spares its first copy the wait.
KUKRI_DEVICE void prefetch_tensor_map(const TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/// Starts loading the box at (`position`, `line`, `batch`), with zeros for elements outside the tensor. The whole
/// box's bytes are counted on `barrier`. With `last_use`, L2 gives up the data before any other.
KUKRI_DEVICE void tma_load(SharedAddress destination, const TensorMap& map, int position, int line, int batch,
                           SharedAddress barrier, bool last_use = false) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
      " [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(destination),
      "l"(&map), "r"(position), "r"(line), "r"(batch), "r"(barrier), "l"(detail::l2_policy(last_use))
      : "memory");
}

/// As `tma_load`, into every block of the cluster whose rank's bit is set in `ranks`.
KUKRI_DEVICE void tma_multicast(SharedAddress destination, const TensorMap& map, int position, int line, int batch,
                                SharedAddress barrier, u16 ranks) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
      " [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(destination),
      "l"(&map), "r"(position), "r"(line), "r"(batch), "r"(barrier), "h"(ranks)
      : "memory");
}

/// Starts fetching a run of bytes into L2. Its address and length are multiples of 16.
KUKRI_DEVICE void prefetch_bytes(const void* address, int bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address), "r"(bytes));
}

/// Makes this thread's writes to shared memory visible to TMA and wgmma. A barrier with the issuing thread follows.
KUKRI_DEVICE void fence_async_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

/// Starts storing a box. A line that overhangs the tensor is written up to the next multiple of 16 bytes.
KUKRI_DEVICE void tma_store(const TensorMap& map, int position, int line, int batch, SharedAddress source,
                            bool last_use = false) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group.L2::cache_hint [%0, {%1, %2, %3}], [%4], %5;" ::"l"(&map),
      "r"(position), "r"(line), "r"(batch), "r"(source), "l"(detail::l2_policy(last_use))
      : "memory");
}

/// Closes a group of this thread's stores, even an empty one.
KUKRI_DEVICE void tma_store_commit() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }

/// Waits until at most the newest `kPending` groups of this thread still read shared memory.
template <int kPending>
KUKRI_DEVICE void tma_store_wait() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

}  // namespace kukri::arch
