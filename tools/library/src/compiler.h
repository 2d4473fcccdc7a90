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
  bool works_ahead;  ///< Whether it is by default given kernels that may never be needed.
};

extern const Compiler kNvrtc;

/// The one whose images `load_kernel()` loads.
extern const Compiler& kLoadedCompiler;

/// Whether the disk cache has the source's image.
bool cache_has(const Compiler& compiler, const Source& source, int arch);

/// Whether the disk cache lacks the source's image, and could take it.
bool cache_wants(const Compiler& compiler, const Source& source, int arch);

/// Compiles the source, unless the disk cache has its image or another thread or process is about to put it there.
Status cached_image(const Compiler& compiler, const Source& source, int arch, Image& image);

/// A failure that quotes the log from its first error on.
Status compile_error(const std::string& log);

/// Gives what `cudaLaunchKernelExC` takes for the source's kernel. It stays loaded for the life of the process.
/// The library for GPUs and the library for the emulator differ in this function and its compiler alone.
Status load_kernel(const Source& source, int arch, const void*& entry);

}  // namespace kukri::library::internal
