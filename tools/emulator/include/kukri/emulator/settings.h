/// @file
/// Chooses the machine that the emulator stands in for.
#pragma once

namespace kukri::emulator {

/// Set fields by name: later releases add more.
struct Device {
  int arch = 90;  ///< The compute capability.
  int sm_count = 132;
  unsigned long long pool_bytes = ~0ULL;  ///< The most that a stream-ordered pool gives at once.
};

/// Kukri remembers what it has learnt about a device, so a device cannot change. Returns the number of a new one,
/// for `cudaSetDevice()`. Device 0 is an H100, unless the environment variable `KUKRI_EMULATOR_ARCH` gives another
/// compute capability, such as 89.
int add_device(const Device& device);

/// Makes a new context current that has only some of the current device's SMs, as a green context does. Streams belong
/// to the context that they were made in, and `cudaSetDevice()` returns to the primary one.
void enter_context(int sm_count);

/// Sets the seed of the order in which clusters, threads and asynchronous operations run. It starts as the value of
/// the environment variable `KUKRI_EMULATOR_SEED`, or 0. The same seed gives the same order.
void set_seed(unsigned long long seed);

}  // namespace kukri::emulator
