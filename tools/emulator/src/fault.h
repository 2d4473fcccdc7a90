/// @file
/// How the emulator stops a kernel that breaks a rule of the hardware.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace kukri::emulator {

struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Fault(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace kukri::emulator
