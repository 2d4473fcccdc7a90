/// @file
/// The programs that one Config of an operation is made of.
#pragma once

#include <kukri/device/binding.h>

#include <vector>

#include "source.h"

namespace kukri::library::internal {

struct Program {
  Source source;
  int threads;
  int shared_bytes;
  detail::Pass pass{};  ///< Without its kernel. Empty for the GEMM kernel.
};

/// A Config without the fields that are kernel arguments.
Config compiled_part(Config config);

/// The repacking kernel, which is also the quickest to compile.
Program repack_program(const Blueprint& blueprint);

/// The GEMM kernel, and then the passes that its parts ask for.
std::vector<Program> programs_of(const OperationKind& kind, const Blueprint& blueprint);

}  // namespace kukri::library::internal
