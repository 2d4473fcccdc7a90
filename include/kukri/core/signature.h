/// @file
/// The types of a GEMM, as one value.
#pragma once

#include <kukri/core/matrix_view.h>
#include <kukri/core/needs.h>

namespace kukri {

/// How a tensor of an epilogue relates to the elements of the product.
enum class PortKind { PerMatrix, PerRow, PerColumn, PerElement, Coordinates, Seed, Store };

/// How an output folds many results into one. A NaN among them gives NaN.
enum class Reduce { None, Sum, Max, AbsMax };

/// What a kernel must know about a port at compile time.
struct PortType {
  PortKind kind = PortKind::Store;
  MatrixType matrix{};
  Reduce reduce = Reduce::None;
  bool own = false;  ///< Whether a class of the user's moves its data. `Fused` sets it.

  /// Whether it is a `Reduction`.
  KUKRI_HOST_DEVICE constexpr bool reduces() const { return reduce != Reduce::None; }

  /// Whether it is written.
  KUKRI_HOST_DEVICE constexpr bool is_output() const { return kind == PortKind::Store || reduces(); }

  /// Whether its tensor has the extents of the product.
  KUKRI_HOST_DEVICE constexpr bool is_matrix() const { return kind == PortKind::PerElement || kind >= PortKind::Seed; }

  /// Whether it moves through shared memory.
  KUKRI_HOST_DEVICE constexpr bool is_staged() const { return is_matrix() && kind != PortKind::Seed && !own; }

  bool operator==(const PortType&) const = default;
};

namespace detail {

/// The most inputs and outputs, together, that an epilogue can have.
inline constexpr int kMaxPorts = 16;

/// The most matrices of A and B together. A's is number 0.
inline constexpr int kMaxMatrices = 3;

}  // namespace detail

/// Everything besides the Config and the functor that a kernel is compiled for.
struct Signature {
  MatrixType a{};
  MatrixType b{};
  OperandNeeds a_needs{};
  OperandNeeds b_needs{};
  int port_count = 0;
  PortType ports[detail::kMaxPorts]{};  ///< The epilogue's inputs, then its outputs.

  /// What A or B asks of a kernel.
  KUKRI_HOST_DEVICE constexpr const OperandNeeds& needs(Operand operand) const {
    return operand == Operand::A ? a_needs : b_needs;
  }

  /// Whether the lines of the caller's operand run along K.
  constexpr bool k_major(Operand operand) const {
    return operand == Operand::A ? a.layout == RowMajor : b.layout == ColumnMajor;
  }

  /// The dimension that the problems of the set divide among them, at places that only the device knows.
  KUKRI_HOST_DEVICE constexpr detail::Axis divided() const { return a_needs.divided; }

  /// The matrices of B, which is the number of sums that the functor takes.
  KUKRI_HOST_DEVICE constexpr int sums() const { return b_needs.matrices; }

  /// The index of the last port of a kind, or -1.
  KUKRI_HOST_DEVICE constexpr int find(PortKind kind) const {
    int port = port_count - 1;
    while (port >= 0 && ports[port].kind != kind) --port;
    return port;
  }

  /// Whether any output is a `Reduction` of the library's.
  constexpr bool reduces() const {
    bool any = false;
    for (int i = 0; i < port_count; ++i) any = any || (ports[i].reduces() && !ports[i].own);
    return any;
  }

  /// Whether any input moves through shared memory.
  constexpr bool stages_inputs() const {
    bool any = false;
    for (const PortType& port : ports) any = any || (port.is_staged() && !port.is_output());
    return any;
  }

  /// The type of the last `Store`, for which the kernel's defaults are chosen.
  KUKRI_HOST_DEVICE constexpr MatrixType d() const {
    return find(PortKind::Store) >= 0 ? ports[find(PortKind::Store)].matrix : MatrixType{};
  }

  bool operator==(const Signature&) const = default;
};

}  // namespace kukri
