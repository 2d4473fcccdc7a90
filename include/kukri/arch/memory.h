/// @file
/// Loads and stores by single threads and warps. Every address is aligned to the size of the access.
#pragma once

#include <kukri/core/tile_layout.h>

namespace kukri::arch {

/// The start of the block's dynamic shared memory: a multiple of 1024.
KUKRI_DEVICE SharedAddress shared_base() {
  extern __shared__ __align__(1024) char kukri_shared_memory[];
  return static_cast<SharedAddress>(__cvta_generic_to_shared(kukri_shared_memory));
}

/// Loads up to 16 bytes, from an address that is aligned to their size.
template <class T>
KUKRI_DEVICE T load_shared(SharedAddress address) {
  return *static_cast<const T*>(__cvta_shared_to_generic(address));
}

/// Stores up to 16 bytes, to an address that is aligned to their size.
template <class T>
KUKRI_DEVICE void store_shared(SharedAddress address, const T& value) {
  *static_cast<T*>(__cvta_shared_to_generic(address)) = value;
}

/// As `load_shared()`, from global memory.
template <class T>
KUKRI_DEVICE T load_global(const void* address) {
  __builtin_assume(__isGlobal(address));
  return *static_cast<const T*>(address);
}

/// As `store_shared()`, to global memory.
template <class T>
KUKRI_DEVICE void store_global(void* address, const T& value) {
  __builtin_assume(__isGlobal(address));
  *static_cast<T*>(address) = value;
}

/// Starts fetching the 32-byte sector that holds `address` into L2.
KUKRI_DEVICE void prefetch_global(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

/// The same, into the SM's L1.
KUKRI_DEVICE void prefetch_near(const void* address) { asm volatile("prefetch.global.L1 [%0];" ::"l"(address)); }

/// Starts copying 16 bytes from global to shared memory (`cp.async`). Unless `inside`, it reads nothing and writes
/// zeros.
KUKRI_DEVICE void copy_async(SharedAddress destination, const void* source, bool inside = true) {
  asm volatile("{ .reg .pred skip; setp.eq.u32 skip, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, skip; }" ::"r"(
                   destination),
               "l"(source), "r"(u32{inside})
               : "memory");
}

/// The same, but unless `wanted` it does nothing. A branch would keep the next copy's address from being found ahead.
KUKRI_DEVICE void copy_async_if(bool wanted, SharedAddress destination, const void* source, bool inside) {
  asm volatile(
      "{ .reg .pred go, skip; setp.ne.u32 go, %3, 0; setp.eq.u32 skip, %2, 0;"
      "@go cp.async.cg.shared.global [%0], [%1], 16, skip; }" ::"r"(destination),
      "l"(source), "r"(u32{inside}), "r"(u32{wanted})
      : "memory");
}

/// As `copy_async()`, for 4 bytes.
KUKRI_DEVICE void copy_async_word(SharedAddress destination, const void* source, bool inside) {
  asm volatile(
      "{ .reg .pred skip; setp.eq.u32 skip, %2, 0; cp.async.ca.shared.global [%0], [%1], 4, skip; }" ::"r"(destination),
      "l"(source), "r"(u32{inside})
      : "memory");
}

/// Closes a group of this thread's `copy_async` calls, even an empty one.
KUKRI_DEVICE void copy_async_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits until at most the newest `kPending` groups of this thread are unfinished.
template <int kPending>
KUKRI_DEVICE void copy_async_wait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

/// Loads four 8 x 8 matrices of 16-bit elements (`ldmatrix`), as the inverse of `store_matrices()`.
template <bool kTranspose>
KUKRI_DEVICE Array<u32, 4> load_matrices(SharedAddress line) {
  Array<u32, 4> r;
#define KUKRI_LDMATRIX(form)                                                              \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])                           \
               : "r"(line)                                                                \
               : "memory")
  if constexpr (kTranspose) {
    KUKRI_LDMATRIX(".trans");
  } else {
    KUKRI_LDMATRIX("");
  }
#undef KUKRI_LDMATRIX
  return r;
}

/// Stores four 8 x 8 matrices of 16-bit elements (`stmatrix`). All lanes of the warp call it. Needs sm_90.
///
/// Lane 8j + r gives the address of line r of matrix j. Register j of lane 4g + t holds elements 2t and 2t + 1 of
/// line g or, with `kTranspose`, element g of lines 2t and 2t + 1.
template <bool kTranspose>
KUKRI_DEVICE void store_matrices(SharedAddress line, const Array<u32, 4>& registers) {
#define KUKRI_STMATRIX(form)                                                                           \
  asm volatile("stmatrix.sync.aligned.m8n8.x4" form ".shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(line), \
               "r"(registers[0]), "r"(registers[1]), "r"(registers[2]), "r"(registers[3])              \
               : "memory")
  if constexpr (kTranspose) {
    KUKRI_STMATRIX(".trans");
  } else {
    KUKRI_STMATRIX("");
  }
#undef KUKRI_STMATRIX
}

}  // namespace kukri::arch
