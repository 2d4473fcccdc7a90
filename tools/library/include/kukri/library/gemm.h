/// @file
/// The run-time library: it compiles the kernel that a call needs, and keeps it in memory and on disk.
/// Every function is thread-safe.
#pragma once

#include <kukri/core/config.h>
#include <kukri/core/status.h>
#include <kukri/library/operation.h>

#include <string>

namespace kukri::library {

/// Enqueues an operation on `options.stream` of the current device. A `config` that names a tile is completed as for
/// `Gemm`. Otherwise the library picks among the kernels that agree with its set fields.
Status gemm(const Operation& operation, const Options& options = {}, const Config& config = {});

/// Replaces `config` by the complete one that `gemm()` would run, and compiles that kernel. Launches nothing.
Status prepare(const Operation& operation, const Options& options, Config& config);

/// What a kernel takes of an SM.
struct Resources {
  int registers = 0;  ///< Per thread, at launch.
  int spilled_bytes = 0;
  int shared_bytes = 0;
  bool serialized = false;  ///< Whether the assembler made each `wgmma` wait for the one before.
};

/// Compiles the kernel of a Config for an H100, and reports on it. Needs no GPU.
Status inspect(const Operation& operation, const Config& config, Resources& resources);

/// The fields of a Config that are set, as C++: "Config{.tile = {128, 256, 64}, ...}".
std::string to_string(const Config& config);

}  // namespace kukri::library
