/// @file
/// The C++ text that instantiates a kernel.
#pragma once

#include <kukri/core/config.h>
#include <kukri/library/operation.h>

#include <span>
#include <string>

namespace kukri::library::internal {

/// A translation unit and the `__global__` function to take from it.
struct Source {
  std::string text;
  std::string kernel;
};

/// `config` is complete and legal.
Source gemm_source(const OperationKind& kind, const Config& config);

/// The kernel that finishes the work of a GEMM kernel with a K partition.
Source combine_source(Source gemm);

Source repack_source(int element_bytes, bool split);
Source reduce_source(const Signature& signature, int port);
Source clear_source();
Source pack_source(DataType element);

struct Header {
  const char* path;
  const char* text;
};

/// Kukri's headers, and those that the emulator puts in their place. They are built into the library, so it needs no
/// checkout and its kernels always match its planner.
std::span<const Header> library_headers();
std::span<const Header> emulator_headers();

/// Changes whenever any of the headers does.
std::string fingerprint(std::span<const Header> headers);

}  // namespace kukri::library::internal
