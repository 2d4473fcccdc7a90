/// @file
/// The emulator's `kukri/arch/target.h`. The header that each file of this folder replaces has the contracts.
#pragma once

#include <kukri/core/utility.h>
#include <kukri/emulator/keywords.h>

#include <functional>

namespace kukri::emulator {

/// What stands for a `__global__` function in the runtime's calls.
struct KernelEntry {
  /// Copies a launch's arguments into the function that each thread runs.
  std::function<void()> (*bind)(void** arguments);
};

template <class... Parameters, int... kIndices>
KUKRI_HIDDEN std::function<void()> bind(void (*kernel)(Parameters...), [[maybe_unused]] void** arguments,
                                        detail::Indices<kIndices...> /*indices*/) {
  return [kernel, ... values = *static_cast<const Parameters*>(arguments[kIndices])] { kernel(values...); };
}

template <class... Parameters>
constexpr detail::IndicesBelow<sizeof...(Parameters)> parameter_indices(void (* /*kernel*/)(Parameters...)) {
  return {};
}

}  // namespace kukri::emulator

namespace kukri::arch {

/// Every instruction is compiled in. One that the emulated device lacks fails when it runs.
inline constexpr bool kHasWgmma = true;
inline constexpr bool kIsHopperOnly = false;
inline constexpr int kArch = 90;

template <auto kKernel>
KUKRI_HIDDEN const void* kernel_entry() {
  static constexpr emulator::KernelEntry kEntry{
      [](void** arguments) { return emulator::bind(kKernel, arguments, emulator::parameter_indices(kKernel)); }};
  return &kEntry;
}

}  // namespace kukri::arch
