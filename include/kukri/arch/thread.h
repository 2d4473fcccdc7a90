/// @file
/// Where a thread is, and how threads wait for each other. Grids, clusters and blocks are one-dimensional.
#pragma once

#include <kukri/core/utility.h>

namespace kukri::arch {

/// Within the block. Blocks and grids have one dimension.
KUKRI_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }

/// Within the grid.
KUKRI_DEVICE int block_index() { return static_cast<int>(blockIdx.x); }

/// Of the grid.
KUKRI_DEVICE int block_count() { return static_cast<int>(gridDim.x); }

/// The number of the block's cluster in the grid. Needs sm_90, as the next two do.
KUKRI_DEVICE int cluster_index() {
  int value;
  asm("mov.u32 %0, %%clusterid.x;" : "=r"(value));
  return value;
}

/// Of the grid.
KUKRI_DEVICE int cluster_count() {
  int value;
  asm("mov.u32 %0, %%nclusterid.x;" : "=r"(value));
  return value;
}

/// The number of the block in its cluster.
KUKRI_DEVICE int cluster_rank() {
  int value;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(value));
  return value;
}

/// The `value` of lane `source`. All lanes of the warp call it.
KUKRI_DEVICE u32 shuffle(u32 value, int source) { return __shfl_sync(~0U, value, source); }

/// Has the bit of each lane whose `vote` is true. All lanes of the warp call it.
KUKRI_DEVICE u32 ballot(bool vote) { return __ballot_sync(~0U, vote); }

/// True in one lane, always the same. All lanes of the warp call it. Needs sm_90.
KUKRI_DEVICE bool elect_one() {
  u32 elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
  return elected != 0;
}

/// Waits for every lane of the warp, and orders their memory accesses.
KUKRI_DEVICE void sync_warp() { __syncwarp(); }

/// Waits for every thread of the block, and orders their memory accesses.
KUKRI_DEVICE void sync_block() { __syncthreads(); }

/// Waits for `threads` threads of the block, in whole warps, and orders their memory accesses. They name the same
/// `barrier`, from 1 to 15.
KUKRI_DEVICE void sync_threads(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

/// Counts the thread among the `threads` that a `sync_threads()` waits for, and goes on.
KUKRI_DEVICE void pass_threads(int barrier, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

/// Waits for every thread of the cluster. It orders no memory but barriers that `fence_barrier_init()` published.
KUKRI_DEVICE void sync_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory");
}

/// Does nothing, but has `word` computed or read by now. The assembler drops what no instruction uses, so one value
/// raises an event that only profilers count.
KUKRI_DEVICE void demand(u32 word) {
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %0, 0x9E3779B9; @p pmevent 15; }" ::"r"(word));
}

/// Stops the kernel with an error that ends the context. Only the emulator can tell the `reason`, since a `printf`
/// would serialise `wgmma`.
KUKRI_DEVICE void trap(const char* /*reason*/) { asm volatile("trap;"); }

/// Gives up all but `kCount` registers per thread. The whole warpgroup calls it.
template <int kCount>
KUKRI_DEVICE void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kCount));
}

/// Waits until the block has spare registers for `kCount` per thread. The whole warpgroup calls it.
template <int kCount>
KUKRI_DEVICE void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kCount));
}

/// Waits until earlier kernels of the stream have finished. A kernel that may start early touches no global memory
/// before this.
KUKRI_DEVICE void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Lets the next kernel of the stream start, if it was launched to start early.
KUKRI_DEVICE void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Keeps the compiler from working a word out anew wherever it is used, or from using it any earlier.
template <class T>
KUKRI_DEVICE void keep_in_register(T& value) {
  asm volatile("" : "+r"(value));
}

}  // namespace kukri::arch
