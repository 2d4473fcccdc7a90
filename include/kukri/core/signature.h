/// @file
/// The types of a GEMM, as one value.
#pragma once

#include <kukri/core/matrix_view.h>
#include <kukri/core/shape.h>
#include <kukri/core/weight_format.h>

namespace kukri {

/// How a tensor of an epilogue relates to the elements of the product.
enum class PortKind { PerMatrix, PerRow, PerColumn, PerElement, Coordinates, Seed, Store };

/// How an output folds many results into one. A NaN among them gives NaN.
enum class Reduce { None, Sum, Max, AbsMax };

/// The dimension that groups divide.
enum class Grouping { None, AlongM, AlongK };

/// What a kernel must know about a port at compile time.
struct PortType {
  PortKind kind = PortKind::Store;
  MatrixType matrix{};
  Reduce reduce = Reduce::None;

  /// Whether it is a `Reduction`.
  KUKRI_HOST_DEVICE constexpr bool reduces() const { return reduce != Reduce::None; }

  /// Whether it is written.
  KUKRI_HOST_DEVICE constexpr bool is_output() const { return kind == PortKind::Store || reduces(); }

  /// Whether its tensor has the extents of the product.
  KUKRI_HOST_DEVICE constexpr bool is_matrix() const { return is_staged() || kind == PortKind::Seed; }

  /// Whether it moves through shared memory.
  KUKRI_HOST_DEVICE constexpr bool is_staged() const { return kind == PortKind::PerElement || kind == PortKind::Store; }

  bool operator==(const PortType&) const = default;
};

/// The most inputs and outputs, together, that an epilogue can have.
inline constexpr int kMaxPorts = 16;

/// The elements along K that share a scale of a `Scaled` operand.
inline constexpr int kScaleDepth = 128;

/// What an operand is besides a matrix; see kukri/core/operand.h.
struct OperandForm {
  Grouping grouping = Grouping::None;
  bool gated = false;
  bool scaled = false;
  int scale_block = 0;  ///< The rows of A or columns of B that share a scale. 0 stands for 1 in A and for 128 in B.
  WeightFormat weights{};

  bool operator==(const OperandForm&) const = default;
};

/// Everything besides the Config and the functor that a kernel is compiled for.
struct Signature {
  MatrixType a{};
  MatrixType b{};  ///< Quantised weights count as column-major, with the type that they stand for.
  OperandForm a_form{};
  OperandForm b_form{};
  int port_count = 0;
  PortType ports[kMaxPorts]{};  ///< The epilogue's inputs, then its outputs.

  /// The dimension that groups divide.
  KUKRI_HOST_DEVICE constexpr Grouping grouping() const { return a_form.grouping; }

  /// Whether B is `Gated`.
  KUKRI_HOST_DEVICE constexpr bool gated() const { return b_form.gated; }

  /// Whether the operands are `Scaled`.
  KUKRI_HOST_DEVICE constexpr bool scaled() const { return a_form.scaled; }

  /// Whether B is `Quantized`.
  KUKRI_HOST_DEVICE constexpr bool quantized() const { return b_form.weights.type != WeightType::None; }

  /// The matrices of B, which is the number of sums that the functor takes.
  KUKRI_HOST_DEVICE constexpr int parts() const { return gated() ? 2 : 1; }

  /// The rows of A or columns of B that share a scale.
  KUKRI_HOST_DEVICE constexpr int scale_block(Operand operand) const {
    const int block = (operand == Operand::A ? a_form : b_form).scale_block;
    return block != 0 ? block : operand == Operand::A ? 1 : 128;
  }

  /// The index of the last port of a kind, or -1.
  KUKRI_HOST_DEVICE constexpr int find(PortKind kind) const {
    int port = port_count - 1;
    while (port >= 0 && ports[port].kind != kind) --port;
    return port;
  }

  /// The type of the last `Store`, for which the kernel's defaults are chosen.
  KUKRI_HOST_DEVICE constexpr MatrixType d() const {
    return find(PortKind::Store) >= 0 ? ports[find(PortKind::Store)].matrix : MatrixType{};
  }

  bool operator==(const Signature&) const = default;
};

}  // namespace kukri
