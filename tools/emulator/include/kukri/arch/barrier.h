/// @file
/// The emulator's `kukri/arch/barrier.h`.
#pragma once

#include <kukri/core/tile_layout.h>

namespace kukri::arch {

void barrier_init(SharedAddress barrier, int arrivals);
void fence_barrier_init();
void barrier_arrive(SharedAddress barrier);
void barrier_arrive_at(SharedAddress barrier, int rank);
void barrier_arrive_after_copies(SharedAddress barrier);
void barrier_arrive_expecting(SharedAddress barrier, int bytes);
void barrier_waive_bytes(SharedAddress barrier, int bytes);
void barrier_wait(SharedAddress barrier, u32 parity);
inline void barrier_wait_for_cluster(SharedAddress barrier, u32 parity) { barrier_wait(barrier, parity); }
void send_to(int rank, SharedAddress address, const Vector<u32, 4>& value, SharedAddress barrier);

}  // namespace kukri::arch
