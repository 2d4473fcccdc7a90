/// @file
/// The emulator's `kukri/arch/thread.h`.
#pragma once

#include <kukri/core/utility.h>
#include <kukri/emulator/keywords.h>

namespace kukri::emulator {

void set_registers(int count);

}  // namespace kukri::emulator

namespace kukri::arch {

int thread_index();
int block_index();
int block_count();
int cluster_index();
int cluster_count();
int cluster_rank();
u32 shuffle(u32 value, int source);
u32 ballot(bool vote);
bool elect_one();
void sync_warp();
void sync_block();
void sync_threads(int barrier, int threads);
void pass_threads(int barrier, int threads);
void sync_cluster();
void trap(const char* reason);
inline void demand(u32 /*word*/) {}

template <int kCount>
void shrink_registers() {
  emulator::set_registers(kCount);
}

template <int kCount>
void grow_registers() {
  emulator::set_registers(kCount);
}

// Emulated kernels never overlap.
inline void wait_for_earlier_kernels() {}
inline void admit_next_kernel() {}

template <class T>
inline void keep_in_register(T& /*value*/) {}

}  // namespace kukri::arch
