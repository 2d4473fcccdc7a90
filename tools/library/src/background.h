/// @file
/// Fills the disk cache on many cores, while the caller waits or behind its back.
#pragma once

#include <kukri/core/status.h>

#include <span>

#include "source.h"

namespace kukri::library::internal {

/// Compiles those sources that the disk cache lacks, on up to `threads` threads. Gives the first failure.
Status compile_all(std::span<const Source> sources, int arch, int threads);

/// Has another process do the same on the spare cores. That ends with this process, which so never waits for it: a
/// thread could be neither stopped inside the compiler nor left there at exit.
///
/// It is only a head start, so it does nothing if the process cannot be started or the cache cannot be written.
void compile_in_background(std::span<const Source> sources, int arch);

}  // namespace kukri::library::internal

/// What `kukri_compiler` runs. It reads its sources from standard input.
extern "C" int kukri_serve_compilation(int arch, int threads);
