/// @file
/// The types of a GEMM, as one value.
#pragma once

#include <kukri/core/matrix_view.h>

namespace kukri {

/// How an epilogue reads or writes a tensor.
enum class PortKind { PerRow, PerColumn, PerElement, Store };

struct PortType {
  PortKind kind = PortKind::Store;
  MatrixType matrix{};

  bool operator==(const PortType&) const = default;
};

/// The most inputs and outputs, together, that an epilogue can have.
inline constexpr int kMaxPorts = 8;

/// Everything besides the Config and the functor that a kernel is compiled for.
struct Signature {
  MatrixType a{};
  MatrixType b{};
  int port_count = 0;
  PortType ports[kMaxPorts]{};  ///< The epilogue's inputs, then its outputs. The last one is D.

  KUKRI_HOST_DEVICE constexpr const MatrixType& d() const { return ports[port_count - 1].matrix; }

  bool operator==(const Signature&) const = default;
};

}  // namespace kukri
