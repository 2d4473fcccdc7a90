/// @file
/// NVRTC, loaded on first use, so that a program starts without it and can name what is missing.
#pragma once

#include <nvrtc.h>

#include <filesystem>

namespace kukri::library::internal {

// clang-format off
#define KUKRI_NVRTC_FUNCTIONS(X) \
  X(nvrtcAddNameExpression) X(nvrtcCompileProgram) X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcGetCUBIN) \
  X(nvrtcGetCUBINSize) X(nvrtcGetErrorString) X(nvrtcGetProgramLog) X(nvrtcGetProgramLogSize) X(nvrtcVersion)
// clang-format on

struct Nvrtc {
  std::filesystem::path path;
  int major = 0;
  int minor = 0;
#define KUKRI_X(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  KUKRI_NVRTC_FUNCTIONS(KUKRI_X)
#undef KUKRI_X
};

/// The file that `$KUKRI_NVRTC` names; else the one that the dynamic linker finds; else that of the toolkit with which
/// the library was built. Throws `std::runtime_error`.
const Nvrtc& nvrtc();

}  // namespace kukri::library::internal
