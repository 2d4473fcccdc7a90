/// @file
/// Epilogues that are put together at run time.
#pragma once

#include <kukri/core/status.h>
#include <kukri/library/operation.h>

#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace kukri::library {

/// See kukri/epilogue/activation.h.
enum class Activation { None, Relu, Gelu, GeluTanh, Silu, Sigmoid };

/// Any input port, such as `PerColumn{bias}`, with its type as a value.
struct Input {
  PortType type;
  AnyPort port;

  Input(PortKind kind, const AnyView& view) : type{kind, view.type}, port{view} {}

  template <class Port>
    requires requires { Port::kType.kind; }
  Input(const Port& typed) : type(Port::kType), port(typed.any()) {}
};

/// An input of an expression, and the C++ identifier by which that knows it.
struct NamedInput {
  std::string name;
  Input input;
};

/// Any ready reduction, such as `per_row<Reduce::ArgMax>(best)`, with its type as a value.
struct Reduced {
  PortType type;
  AnyPort port;

  /// `results` has a type, an address and a batch stride. `columns` is for `Reduce::Pick`.
  Reduced(PortKind kind, Reduce reduce, const AnyView& results, const IndexList& columns = {})
      : type(detail::reduction_port(kind, reduce, results.type.element)),
        port(detail::erased_reduction(type, results.data, results.batch_stride, columns)) {}

  template <PortKind kKind, Reduce kReduce, class T>
  Reduced(const Reduction<kKind, kReduce, T>& typed) : type(typed.kType), port(typed.any()) {}
};

/// The arguments of `op::rotary()`.
struct Rotation {
  Input positions;
  const f32* frequencies = nullptr;
  int head = 0;
  int columns = 0;
  Pairing pairing = Pairing::Halves;
};

/// Makes D a `Scatter`.
struct Scattering {
  IndexList rows;
  std::optional<DataType> term{};  ///< As for `scatter_through()`.
};

/// An epilogue of optional steps, which are applied in the order of the fields. Only the first three and `scatter`
/// suit complex types. Set fields by name: later releases add more.
///
/// @code
/// Operation operation;
/// KUKRI_TRY(make_operation(a, b, {.bias = PerColumn{bias}, .activation = Activation::Gelu, .d = d}, operation));
/// @endcode
struct Recipe {
  /// alpha A B + beta C, under the BLAS rules. A gated B takes no C.
  cf64 alpha{1, 0};
  cf64 beta{};
  AnyView c{};

  /// Further factors of A B, not of C. If B is gated, its second product has `up_scale` in place of `b_scale`.
  std::optional<Input> a_scale{};
  std::optional<Input> b_scale{};
  std::optional<Input> up_scale{};

  std::optional<Input> bias{};
  std::optional<Input> up_bias{};

  /// Outputs for the values so far, which a backward pass needs.
  std::optional<AnyView> before_activation{};
  std::optional<AnyView> up_before_activation{};

  /// If B is gated, the result is activation(gate) x up.
  Activation activation = Activation::None;

  /// A C++ expression that replaces the value. It sees that as `x`, the `inputs` by their names, `row`, `column` and
  /// `batch`, the values of a gated B before the activation as `gate` and `up`, and the code in `definitions`.
  std::string expression{};
  std::vector<NamedInput> inputs{};
  std::string definitions{};

  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  std::optional<Input> residual{};
  std::optional<Rotation> rotary{};

  /// Of the values so far. With any, `d` may be left out.
  std::vector<Reduced> reductions{};

  /// Receives the largest magnitude so far, over the whole batch. In device memory.
  f32* abs_max = nullptr;

  std::optional<Input> d_scale{};
  AnyView d{};

  /// As for `store_scaled()`.
  std::optional<AnyView> d_block_scales{};
  std::optional<Scattering> scatter{};
};

/// Each combination of steps, types and texts is a kernel of its own. The numbers are its arguments.
Status make_operation(const AnyOperand& a, const AnyOperand& b, const Recipe& recipe, Operation& operation);

}  // namespace kukri::library
