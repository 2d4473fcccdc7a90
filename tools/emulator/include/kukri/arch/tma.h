/// @file
/// The emulator's `kukri/arch/tma.h`.
#pragma once

#include <kukri/core/slot.h>
#include <kukri/core/tile_layout.h>

namespace kukri::emulator {

void tma_store_wait(int pending);

}  // namespace kukri::emulator

namespace kukri::arch {

void prefetch_tensor_map(const TensorMap& map);
void tma_load(SharedAddress destination, const TensorMap& map, int position, int line, int batch, SharedAddress barrier,
              bool last_use = false);
void tma_multicast(SharedAddress destination, const TensorMap& map, int position, int line, int batch,
                   SharedAddress barrier, u16 ranks);
void prefetch_bytes(const void* address, int bytes);
void fence_async_proxy();
void tma_store(const TensorMap& map, int position, int line, int batch, SharedAddress source, bool last_use = false);
void tma_store_commit();

template <int kPending>
void tma_store_wait() {
  emulator::tma_store_wait(kPending);
}

}  // namespace kukri::arch
