/// @file
/// The emulator's `kukri/arch/memory.h`.
#pragma once

#include <kukri/core/tile_layout.h>

namespace kukri::emulator {

/// The size of one load or store, and the alignment that it needs.
struct Access {
  int bytes;
  int alignment;

  template <class T>
  static constexpr Access of() {
    return {sizeof(T), detail::smaller<int>(alignof(T), 16)};
  }
};

void load_shared(void* value, SharedAddress address, Access access);
void store_shared(SharedAddress address, const void* value, Access access);
void load_global(void* value, const void* address, Access access);
void store_global(void* address, const void* value, Access access);
void copy_async(SharedAddress destination, const void* source, int bytes, bool inside);
void copy_async_wait(int pending);
Array<u32, 4> load_matrices(SharedAddress line, bool transpose);
void store_matrices(SharedAddress line, const Array<u32, 4>& registers, bool transpose);

}  // namespace kukri::emulator

namespace kukri::arch {

SharedAddress shared_base();

template <class T>
T load_shared(SharedAddress address) {
  T value;
  emulator::load_shared(&value, address, emulator::Access::of<T>());
  return value;
}

template <class T>
void store_shared(SharedAddress address, const T& value) {
  emulator::store_shared(address, &value, emulator::Access::of<T>());
}

template <class T>
T load_global(const void* address) {
  T value;
  emulator::load_global(&value, address, emulator::Access::of<T>());
  return value;
}

template <class T>
void store_global(void* address, const T& value) {
  emulator::store_global(address, &value, emulator::Access::of<T>());
}

inline void prefetch_global(const void* /*address*/) {}
inline void prefetch_near(const void* /*address*/) {}

inline void copy_async(SharedAddress destination, const void* source, bool inside = true) {
  emulator::copy_async(destination, source, 16, inside);
}

inline void copy_async_if(bool wanted, SharedAddress destination, const void* source, bool inside) {
  if (wanted) copy_async(destination, source, inside);
}

inline void copy_async_word(SharedAddress destination, const void* source, bool inside) {
  emulator::copy_async(destination, source, 4, inside);
}

void copy_async_commit();

template <int kPending>
void copy_async_wait() {
  emulator::copy_async_wait(kPending);
}

template <bool kTranspose>
Array<u32, 4> load_matrices(SharedAddress line) {
  return emulator::load_matrices(line, kTranspose);
}

template <bool kTranspose>
void store_matrices(SharedAddress line, const Array<u32, 4>& registers) {
  emulator::store_matrices(line, registers, kTranspose);
}

}  // namespace kukri::arch
