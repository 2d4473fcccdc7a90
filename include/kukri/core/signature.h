/// @file
/// The types of a GEMM, as one value.
#pragma once

#include <kukri/core/matrix_view.h>

namespace kukri {

/// How an epilogue reads or writes a tensor.
enum class PortKind { PerRow, PerColumn, PerElement, Seed, Store };

/// The dimension that groups divide.
enum class Grouping { None, AlongM, AlongK };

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
  Grouping grouping = Grouping::None;
  int port_count = 0;
  PortType ports[kMaxPorts]{};  ///< The epilogue's inputs, then its outputs. The last one is D.

  KUKRI_HOST_DEVICE constexpr const MatrixType& d() const { return ports[port_count - 1].matrix; }

  /// The index of the `Seed` port, or -1.
  KUKRI_HOST_DEVICE constexpr int seed_port() const {
    for (int i = 0; i < port_count; ++i) {
      if (ports[i].kind == PortKind::Seed) return i;
    }
    return -1;
  }

  bool operator==(const Signature&) const = default;
};

}  // namespace kukri
