#include <fmt/format.h>
#include <kukri/library/recipe.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "recipe_checks.h"
#include "registry.h"

namespace kukri::library {
namespace {

struct ReadyFunctor {
  const char* name;
  int cost;
};

/// In the order of `Activation`.
constexpr std::array kActivations{ReadyFunctor{"Identity", 0},
                                  ReadyFunctor{"op::Relu", op::Relu::kCost},
                                  ReadyFunctor{"op::Gelu", op::Gelu::kCost},
                                  ReadyFunctor{"op::GeluTanh", op::GeluTanh::kCost},
                                  ReadyFunctor{"op::Silu", op::Silu::kCost},
                                  ReadyFunctor{"op::Sigmoid", op::Sigmoid::kCost}};

/// `kukri_steps()` takes single values. The steps after it may look along a row.
constexpr const char* kFunctorText = R"({definitions}
struct KukriRecipe {{
  static constexpr int kColumns = {columns};
  {scalar} kukri_alpha, kukri_beta, kukri_least, kukri_most;
  int kukri_rotated;
  KUKRI_HOST_DEVICE auto kukri_steps({parameters}) const {{
    const auto gate = {gate};
    const auto up = {up};
    const auto x = {x};
    {coordinates}
#line 1 "expression"
    const auto kukri_y = {y};
    return Results{{gate, up, kukri_y}};
  }}
  KUKRI_HOST_DEVICE auto operator()({all_parameters}) const {{
    const auto kukri_all = each([this](auto... values) {{ return kukri_steps(values...); }}, {arguments});
    const auto kukri_gate = each([](auto all) {{ return detail::pick<0>(all); }}, kukri_all);
    const auto kukri_up_value = each([](auto all) {{ return detail::pick<1>(all); }}, kukri_all);
    const auto kukri_x = each([](auto all) {{ return detail::pick<2>(all); }}, kukri_all);
    const auto kukri_y = {rotated};
    const auto kukri_d = {d};
    return Results{{{results}}};
  }}
}};)";

template <class Scalar>
struct FunctorState {
  std::array<Scalar, 4> numbers;
  int rotated;
};

constexpr int kScaleBlock = 128;

/// The port of `Recipe::d`.
std::pair<PortType, AnyPort> port_of_d(const Recipe& recipe) {
  if (!recipe.scatter) return {{PortKind::Store, recipe.d.type}, {recipe.d}};
  const DataType element = recipe.d.type.element;
  return {detail::scatter_port(recipe.scatter->term.value_or(detail::default_term(element)), element),
          detail::erased_scatter(recipe.d, recipe.scatter->rows)};
}

bool clamps(const Recipe& recipe) { return recipe.least != Recipe{}.least || recipe.most != Recipe{}.most; }

bool is_linear(const Recipe& r) {
  return !r.a_scale && !r.b_scale && !r.up_scale && !r.bias && !r.up_bias && !r.before_activation &&
         !r.up_before_activation && r.activation == Activation::None && r.expression.empty() && r.inputs.empty() &&
         !clamps(r) && !r.residual && r.abs_max == nullptr && !r.d_scale && !r.rotary && r.reductions.empty() &&
         !r.d_block_scales;
}

/// Adds the ports to an epilogue step by step, and can write the functor's text on the way.
class FunctorWriter {
 public:
  FunctorWriter(const Recipe& recipe, bool gated, bool writes) : recipe_(recipe), gated_(gated), writes_(writes) {}

  detail::AnyEpilogue& epilogue() { return epilogue_; }

  /// A bit for each step that a recipe can have.
  u64 steps() const { return steps_; }

  /// If the ports were too many, only the first have been added.
  int port_count() const { return port_count_; }

  std::string write(DataType scalar) {
    const bool gated = has(gated_);
    const ReadyFunctor activation = kActivations[static_cast<int>(recipe_.activation)];
    epilogue_.functor_cost = activation.cost;
    if (gated) add_parameter("kukri_up");

    const std::string a_scale = argument(recipe_.a_scale);
    const auto product = [&](const char* sum, const std::optional<Input>& scale) {
      // An f32 scale would narrow an integer sum.
      const bool widens = scalar == DataType::F64 && (scale || !a_scale.empty());
      const std::string scaled = step("Multiply", sum, recipe_.alpha.x != 1 || widens ? "kukri_alpha" : "");
      return step("Multiply", step("Multiply", scaled, a_scale), argument(scale));
    };
    std::string gate = product("kukri_sum", recipe_.b_scale);
    if (has(recipe_.beta.x != 0))
      gate = step("Add", gate, text("kukri_beta * {}", argument({{PortKind::PerElement, recipe_.c}})));
    gate = step("Add", gate, argument(recipe_.bias));
    std::string up = gated ? product("kukri_up", recipe_.up_scale) : "0";
    up = step("Add", up, argument(recipe_.up_bias));
    const std::string x = step("Multiply", text("{}{{}}(gate)", activation.name), gated ? "up" : "");

    std::string y = custom_value();
    if (has(clamps(recipe_))) y = text("op::Clamp{{kukri_least, kukri_most}}({})", y);
    y = step("Add", y, argument(recipe_.residual));
    const std::string parameters = parameters_;
    const std::string arguments = arguments_;
    const std::string rotated = rotation();
    const std::string d = stored_value();
    const std::string results = outputs();

    if (!writes_) return {};
    using fmt::arg;
    const char* const coordinates = recipe_.expression.empty() ? "" : "const auto [row, column, batch] = kukri_index;";
    return fmt::format(kFunctorText, arg("definitions", recipe_.definitions), arg("scalar", name_of(scalar)),
                       arg("columns", epilogue_.functor_columns), arg("parameters", parameters),
                       arg("all_parameters", parameters_), arg("arguments", arguments), arg("rotated", rotated),
                       arg("d", d), arg("gate", gate), arg("up", up), arg("x", x), arg("coordinates", coordinates),
                       arg("y", y), arg("results", results));
  }

 private:
  bool has(bool step) {
    steps_ = 2 * steps_ + (step ? 1 : 0);
    return step;
  }

  /// Null if the step is left out.
  template <class T>
  const T* given(const std::optional<T>& step) {
    has(step.has_value());
    return step ? &*step : nullptr;
  }

  /// If no text is written, any that is not empty will do.
  template <class... Values>
  std::string text(fmt::format_string<Values...> pattern, Values&&... values) const {
    return writes_ ? fmt::format(pattern, std::forward<Values>(values)...) : "_";
  }

  void add_port(const PortType& type, const AnyPort& port) {
    if (port_count_++ < detail::kMaxPorts) epilogue_.add_port(type, port);
  }

  /// Returns the name of the input's parameter, or nothing if there is no input.
  std::string argument(const std::optional<Input>& input, std::string name = {}) {
    if (!input) return {};
    if (name.empty()) name = text("kukri_{}", port_count_);
    add_port(input->type, input->port);
    add_parameter(name);
    return name;
  }

  void add_parameter(const std::string& name) {
    parameters_ = text("{}, auto {}", parameters_, name);
    arguments_ = text("{}, {}", arguments_, name);
  }

  std::string step(const char* functor, const std::string& value, const std::string& operand) {
    epilogue_.functor_cost += operand.empty() ? 0 : 1;
    return has(!operand.empty()) ? text("op::{}{{}}({}, {})", functor, value, operand) : value;
  }

  std::string custom_value() {
    if (recipe_.expression.empty()) return "x";
    epilogue_.functor_cost += detail::kCostOf<void>;
    for (const NamedInput& named : recipe_.inputs) argument(named.input, named.name);
    argument(Coordinates{}, "kukri_index");
    return text("({}\n)", recipe_.expression);  // It may end in a comment.
  }

  std::string rotation() {
    const Rotation* const rotary = given(recipe_.rotary);
    if (rotary == nullptr) return "kukri_x";
    const auto& [positions, frequencies, head, columns, pairing] = *rotary;
    has(pairing == Pairing::Halves);
    epilogue_.functor_columns = 256 % head == 0 ? head : 2;
    epilogue_.functor_cost += op::Rotary<2, Pairing::Halves>::kCost;
    const std::string position = argument(positions);
    const std::string table = argument(Lookup{frequencies, head / 2});
    return text("op::Rotary<{}, Pairing({})>{{kukri_rotated}}(kukri_x, {}, {}, {})", head, fmt::underlying(pairing),
                position, table, argument(Coordinates{}));
  }

  /// With block scales, it is `Results`.
  std::string stored_value() {
    const std::string scale = argument(recipe_.d_scale);
    epilogue_.functor_cost += scale.empty() ? 0 : 1;
    std::string value = has(!scale.empty()) ? text("each(op::Multiply{{}}, kukri_y, {})", scale) : "kukri_y";
    if (!has(recipe_.d_block_scales.has_value())) return value;
    epilogue_.functor_columns = std::max(epilogue_.functor_columns, kScaleBlock);
    epilogue_.functor_cost += op::QuantizeBlocks<e4m3>::kCost;
    has(recipe_.d.type.element == DataType::E4M3);
    has(recipe_.d.type.element == DataType::E5M2);
    return text("op::QuantizeBlocks<kukri::{}>{{}}({})", name_of(recipe_.d.type.element), value);
  }

  /// Returns their values.
  std::string outputs() {
    std::string values;
    const auto add = [&](const PortType& type, const AnyPort& port, const char* value) {
      add_port(type, port);
      values = text("{}{}, ", values, value);
    };
    if (const AnyView* const view = given(recipe_.before_activation))
      add({PortKind::Store, view->type}, {*view}, "kukri_gate");
    if (const AnyView* const view = given(recipe_.up_before_activation))
      add({PortKind::Store, view->type}, {*view}, "kukri_up_value");
    const auto& scales = recipe_.d_block_scales;
    if (has(internal::stores(recipe_))) {
      const auto [type, port] = port_of_d(recipe_);
      add(type, port, scales ? "detail::pick<0>(kukri_d)" : "kukri_d");
    }
    if (scales)
      add({.kind = PortKind::PerBlock, .matrix = scales->type, .block = kScaleBlock}, {*scales},
          "detail::pick<1>(kukri_d)");
    if (const auto largest = per_matrix<Reduce::AbsMax>(recipe_.abs_max); has(recipe_.abs_max != nullptr))
      add(largest.kType, largest.any(), "kukri_y");
    for (const Reduced& reduced : recipe_.reductions) add(reduced.type, reduced.port, "kukri_y");
    return values;
  }

  const Recipe& recipe_;
  bool gated_;
  bool writes_;
  detail::AnyEpilogue epilogue_;
  u64 steps_ = 1;
  int port_count_ = 0;
  std::string parameters_ = "auto kukri_sum";
  std::string arguments_ = "kukri_sum";
};

template <class Scalar>
Status cook(const AnyOperand& a, const AnyOperand& b, const Recipe& recipe, Operation& operation) {
  FunctorWriter writer(recipe, b.form.gated, false);
  writer.write(kDataTypeOf<Scalar>);
  if (writer.port_count() > detail::kMaxPorts) {
    return {StatusCode::InvalidArgument, "the epilogue has %d inputs and outputs; the limit is %d", writer.port_count(),
            detail::kMaxPorts};
  }
  static internal::Registry<std::tuple<u64, int, int, Activation, std::string, std::string, std::string>, FunctorSource>
      sources;
  const u64 steps = writer.steps();
  const int head = recipe.rotary ? recipe.rotary->head : 0;
  const int ports = writer.port_count();
  std::string names;
  for (const NamedInput& named : recipe.inputs) names.append(named.name).push_back(' ');
  const FunctorSource& source = sources.get(
      internal::hash_of(steps, recipe.activation, recipe.expression),
      std::tie(steps, head, ports, recipe.activation, recipe.expression, recipe.definitions, names), [&] {
        return FunctorSource{"KukriRecipe", FunctorWriter(recipe, b.form.gated, true).write(kDataTypeOf<Scalar>)};
      });
  const double alpha = a.depth() > 0 ? recipe.alpha.x : 0;
  const FunctorState<Scalar> state{{convert<Scalar>(alpha), convert<Scalar>(recipe.beta.x),
                                    convert<Scalar>(recipe.least), convert<Scalar>(recipe.most)},
                                   recipe.rotary ? recipe.rotary->columns : 0};
  writer.epilogue().reads_operands = alpha != 0;
  writer.epilogue().functor = &state;
  operation = {a, b, writer.epilogue(), source, sizeof state};
  return {};
}

}  // namespace

Status make_operation(const AnyOperand& a, const AnyOperand& b, const Recipe& recipe, Operation& operation) {
  const bool needs_text =
      a.form.transform.kind == TransformForm::Kind::Named || b.form.transform.kind == TransformForm::Kind::Named;
  if (is_linear(recipe) && !b.form.gated && !needs_text) {
    KUKRI_TRY(internal::check_linear(a, recipe));
    const auto [type, port] = port_of_d(recipe);
    operation = internal::make_linear(a, b, type, port, recipe.alpha, recipe.beta, recipe.c);
    return {};
  }
  KUKRI_TRY(internal::check_recipe(a, b, recipe));
  const DataType d = recipe.d.type.element;
  const bool wide = a.view.type.element == DataType::F64 || d == DataType::F64 || d == DataType::S32 ||
                    (recipe.beta.x != 0 && recipe.c.type.element == DataType::F64);
  return (wide ? cook<f64> : cook<f32>)(a, b, recipe, operation);
}

}  // namespace kukri::library
