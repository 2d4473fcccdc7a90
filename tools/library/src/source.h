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

  bool operator==(const Source&) const = default;
};

/// `config` is complete and legal.
Source gemm_source(const OperationKind& kind, const Config& config);

/// A kernel template in `kukri::detail` that takes the same argument as the GEMM kernel.
Source pass_source(const Source& gemm, const char* kernel);

Source repack_source(int element_bytes, bool split);
Source reduce_source(const OperationKind& kind, int port);
Source link_source(const Signature& signature);
Source scatter_source(const PortType& port);
Source clear_source();
Source complete_source(DataType element);
Source sparse_source(const char* body);
Source pack_source(DataType element);
Source unpack_source(DataType element, const WeightFormat& format);
Source narrow_source(DataType from, DataType to);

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
