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

/// An epilogue of optional steps, which are applied in the order of the fields. Only the first three suit complex
/// types. Set fields by name: later releases add more.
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

  /// Receives the largest magnitude so far, over the whole batch. In device memory.
  f32* abs_max = nullptr;

  std::optional<Input> d_scale{};
  AnyView d{};
};

/// Each combination of steps, types and texts is a kernel of its own. The numbers are its arguments.
Status make_operation(const AnyOperand& a, const AnyOperand& b, const Recipe& recipe, Operation& operation);

}  // namespace kukri::library
