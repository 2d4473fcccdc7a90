/// @file
/// The types of a GEMM, as one value.
#pragma once

#include <kukri/core/matrix_view.h>
#include <kukri/core/needs.h>

namespace kukri {

/// How a tensor of an epilogue relates to the elements of the product.
enum class PortKind { PerMatrix, PerRow, PerColumn, PerElement, Coordinates, Seed, Store, PerBlock, Lookup };

/// How an output folds many results into one. `kukri::monoid` has the meanings, and `Own` is any other way.
enum class Reduce { None, Sum, Max, AbsMax, Min, ArgMax, ArgMin, LogSumExp, Pick, Own };

/// What a kernel must know about a port at compile time.
struct PortType {
  PortKind kind = PortKind::Store;
  MatrixType matrix{};
  Reduce reduce = Reduce::None;
  bool own = false;  ///< Whether a class of the user's moves its data. `Fused` sets it.

  /// @cond
  u8 result_words = 1;       // The elements that make up one result of a reduction.
  u8 own_partial_bytes = 0;  // Of the value of the user's monoid.
  bool ordered = false;      // Whether that must be joined in order.
  s16 block = 1;             // The columns that one element stands for.
  bool deferred = false;     // Whether a store goes to the workspace, for passes to finish.
  DataType final_element{};  // That those write.
  /// @endcond

  /// Whether it is a `Reduction`.
  KUKRI_HOST_DEVICE constexpr bool reduces() const { return reduce != Reduce::None; }

  /// Whether it is written.
  KUKRI_HOST_DEVICE constexpr bool is_output() const {
    return kind == PortKind::Store || kind == PortKind::PerBlock || reduces();
  }

  /// Whether its tensor has the extents of the product.
  KUKRI_HOST_DEVICE constexpr bool is_matrix() const {
    return kind == PortKind::PerElement || kind == PortKind::Seed || kind == PortKind::Store;
  }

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
  int functor_columns = 1;              ///< That the functor sees at once.

  /// The adjacent columns that must lie in one chunk of the epilogue.
  constexpr int row_block() const {
    int columns = functor_columns;
    for (int i = 0; i < port_count; ++i) columns = detail::larger<int>(columns, ports[i].block);
    return columns;
  }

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

  /// Whether problems divide K, and a step may start before its problem does.
  KUKRI_HOST_DEVICE constexpr bool steps_overlap() const { return divided() == detail::Axis::K && a_needs.whole_steps; }

  /// Whether a copy of an operand may have to start or end at any place along K, or else along its other dimension.
  /// Its lines must then not run that way.
  constexpr bool is_cut(Operand operand, bool along_k) const {
    using detail::Axis, detail::Picked;
    if (along_k) return needs(operand).picked == Picked::Depth || (divided() == Axis::K && !steps_overlap());
    return needs(operand).picked == Picked::Extent || (divided() == Axis::M && operand == Operand::A);
  }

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

  /// Whether any output is finished by a pass, from what the kernel leaves in the workspace.
  constexpr bool defers() const {
    bool any = reduces();
    for (int i = 0; i < port_count; ++i) any = any || ports[i].deferred;
    return any;
  }

  /// Whether each output is made of one sum alone, which leaves a kernel the most registers.
  constexpr bool is_lean() const { return port_count == 1 && sums() == 1; }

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
