#include <fmt/format.h>
#include <kukri/library/recipe.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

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

constexpr const char* kFunctorText = R"({definitions}
struct KukriRecipe {{
  {scalar} kukri_alpha, kukri_beta, kukri_least, kukri_most;
  KUKRI_HOST_DEVICE auto operator()({parameters}) const {{
    const auto gate = {gate};
    const auto up = {up};
    const auto x = {x};
    {coordinates}
#line 1 "expression"
    const auto kukri_y = {y};
    return Results{{{results}}};
  }}
}};)";

bool clamps(const Recipe& recipe) { return recipe.least != Recipe{}.least || recipe.most != Recipe{}.most; }

bool is_linear(const Recipe& r) {
  return !r.a_scale && !r.b_scale && !r.up_scale && !r.bias && !r.up_bias && !r.before_activation &&
         !r.up_before_activation && r.activation == Activation::None && r.expression.empty() && r.inputs.empty() &&
         !clamps(r) && !r.residual && r.abs_max == nullptr && !r.d_scale;
}

Status check_name(const std::string& name, const Recipe& recipe) {
  constexpr std::array kTaken{"x", "gate", "up", "row", "column", "batch"};
  const auto is_word = [](unsigned char letter) { return letter == '_' || (letter < 128 && std::isalnum(letter)); };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) || !std::ranges::all_of(name, is_word))
    return {StatusCode::InvalidArgument, "an input is named \"%s\", which is not a C++ identifier", name.c_str()};
  if (std::ranges::count(kTaken, name) > 0 || name.starts_with("kukri_") ||
      std::ranges::count(recipe.inputs, name, &NamedInput::name) > 1)
    return {StatusCode::InvalidArgument, "an input is named \"%s\", but that name is taken", name.c_str()};
  return {};
}

Status check_recipe(const AnyOperand& a, const AnyOperand& b, const Recipe& recipe) {
  const auto refusal = [](const char* reason) { return Status{StatusCode::InvalidArgument, "%s", reason}; };
  if (is_complex(a.view.type.element) || is_complex(recipe.d.type.element))
    return refusal("complex types take alpha, beta and C, but no other step of an epilogue");
  if (static_cast<std::size_t>(recipe.activation) >= kActivations.size()) return refusal("the activation is unknown");
  if (!(recipe.least <= recipe.most)) return refusal("the least value of the clamp must not exceed the most");
  if (b.form.gated && recipe.beta.x != 0) return refusal("a gated B takes no C; use the residual");
  if (!b.form.gated && (recipe.up_scale || recipe.up_bias || recipe.up_before_activation))
    return refusal("up_scale, up_bias and up_before_activation need a gated B");
  if (recipe.expression.empty() && !recipe.inputs.empty()) return refusal("named inputs need an expression");
  for (const NamedInput& named : recipe.inputs) KUKRI_TRY(check_name(named.name, recipe));
  return {};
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
    if (gated) parameters_ = text("{}, auto kukri_up", parameters_);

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
    const std::string results = outputs(step("Multiply", "kukri_y", argument(recipe_.d_scale)));

    if (!writes_) return {};
    using fmt::arg;
    const char* const coordinates = recipe_.expression.empty() ? "" : "const auto [row, column, batch] = kukri_index;";
    return fmt::format(kFunctorText, arg("definitions", recipe_.definitions), arg("scalar", name_of(scalar)),
                       arg("parameters", parameters_), arg("gate", gate), arg("up", up), arg("x", x),
                       arg("coordinates", coordinates), arg("y", y), arg("results", results));
  }

 private:
  bool has(bool step) {
    steps_ = 2 * steps_ + (step ? 1 : 0);
    return step;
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
    parameters_ = text("{}, auto {}", parameters_, name);
    return name;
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

  /// Returns their values.
  std::string outputs(const std::string& d) {
    std::string values;
    const auto store = [&](const std::optional<AnyView>& view, const std::string& value) {
      if (!has(view.has_value())) return;
      add_port({PortKind::Store, view->type}, {*view});
      values = text("{}{}, ", values, value);
    };
    store(recipe_.before_activation, "gate");
    store(recipe_.up_before_activation, "up");
    store(recipe_.d, d);
    if (!has(recipe_.abs_max != nullptr)) return values;
    const auto largest = per_matrix<Reduce::AbsMax>(recipe_.abs_max);
    add_port(largest.kType, largest.any());
    return values + "kukri_y";
  }

  const Recipe& recipe_;
  bool gated_;
  bool writes_;
  detail::AnyEpilogue epilogue_;
  u64 steps_ = 1;
  int port_count_ = 0;
  std::string parameters_ = "auto kukri_sum";
};

template <class Scalar>
Status cook(const AnyOperand& a, const AnyOperand& b, const Recipe& recipe, Operation& operation) {
  FunctorWriter writer(recipe, b.form.gated, false);
  writer.write(kDataTypeOf<Scalar>);
  if (writer.port_count() > detail::kMaxPorts) {
    return {StatusCode::InvalidArgument, "the epilogue has %d inputs and outputs; the limit is %d", writer.port_count(),
            detail::kMaxPorts};
  }
  static internal::Registry<std::tuple<u64, Activation, std::string, std::string, std::string>, FunctorSource> sources;
  const u64 steps = writer.steps();
  std::string names;
  for (const NamedInput& named : recipe.inputs) names.append(named.name).push_back(' ');
  const FunctorSource& source = sources.get(
      internal::hash_of(steps, recipe.activation, recipe.expression),
      std::tie(steps, recipe.activation, recipe.expression, recipe.definitions, names), [&] {
        return FunctorSource{"KukriRecipe", FunctorWriter(recipe, b.form.gated, true).write(kDataTypeOf<Scalar>)};
      });
  const double alpha = a.view.columns > 0 ? recipe.alpha.x : 0;
  const std::array state{convert<Scalar>(alpha), convert<Scalar>(recipe.beta.x), convert<Scalar>(recipe.least),
                         convert<Scalar>(recipe.most)};
  writer.epilogue().reads_operands = alpha != 0;
  writer.epilogue().functor = &state;
  operation = {a, b, writer.epilogue(), source, sizeof state};
  return {};
}

}  // namespace

Status make_operation(const AnyOperand& a, const AnyOperand& b, const Recipe& recipe, Operation& operation) {
  if (is_linear(recipe) && !b.form.gated) {
    if (!is_complex(recipe.d.type.element) && is_complex(a.view.type.element))
      return {StatusCode::InvalidArgument, "A is complex, so D must be too"};
    operation = make_operation(a, b, recipe.d, recipe.alpha, recipe.beta, recipe.c);
    return {};
  }
  KUKRI_TRY(check_recipe(a, b, recipe));
  const DataType d = recipe.d.type.element;
  const bool wide = a.view.type.element == DataType::F64 || d == DataType::F64 || d == DataType::S32 ||
                    (recipe.beta.x != 0 && recipe.c.type.element == DataType::F64);
  return (wide ? cook<f64> : cook<f32>)(a, b, recipe, operation);
}

}  // namespace kukri::library
