/// @file
/// From source text to a kernel that can be launched.
#pragma once

#include <kukri/core/status.h>

#include <string>

#include "source.h"

namespace kukri::library::internal {

/// A compiled kernel, and what the compiler said about it.
struct Image {
  std::string code;
  std::string log;
};

struct Compiler {
  /// All that decides the image besides the source text: the compiler's version, its options and the headers.
  std::string (*identity)(int arch);
  Status (*compile)(const Source& source, int arch, Image& image);
};

extern const Compiler kNvrtc;

/// Compiles the source, unless the disk cache has its image.
Status cached_image(const Compiler& compiler, const Source& source, int arch, Image& image);

/// A failure that quotes the log from its first error on.
Status compile_error(const std::string& log);

/// Gives what `cudaLaunchKernelExC` takes for the source's kernel. It stays loaded for the life of the process.
/// The library for GPUs and the library for the emulator differ in this function alone.
Status load_kernel(const Source& source, int arch, const void*& entry);

}  // namespace kukri::library::internal
