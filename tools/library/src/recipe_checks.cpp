#include "recipe_checks.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <tuple>

namespace kukri::library::internal {
namespace {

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

Status refusal(const char* reason) { return {StatusCode::InvalidArgument, "%s", reason}; }

Status check_rotation(const Rotation& rotation) {
  if (rotation.positions.type.kind != PortKind::PerRow)
    return refusal("a rotary embedding has one position for each row");
  const int head = rotation.head;
  if (head > 0 && head % 2 == 0 && (256 % head == 0 || rotation.pairing == Pairing::Neighbours)) return {};
  return {StatusCode::InvalidArgument,
          "a rotary head of %d is not a power of two up to 256, nor an even number of neighbours", head};
}

Status check_outputs(const Recipe& recipe) {
  for (const Reduced& reduced : recipe.reductions) {
    const auto [kind, reduce, element] =
        std::tuple(reduced.type.kind, reduced.type.reduce, reduced.type.matrix.element);
    if (reduce <= Reduce::None || reduce >= Reduce::Own || kind > PortKind::PerColumn || is_complex(element))
      return refusal("a reduction is a ready one, by row, column or matrix, into real elements");
    if (detail::gives_index(reduce) && element != DataType::S32) return refusal("ArgMax and ArgMin give s32");
    if (reduce == Reduce::Pick && kind != PortKind::PerRow) return refusal("Pick keeps one value of each row");
  }
  if (!stores(recipe) && (recipe.d_scale || recipe.d_block_scales || recipe.scatter))
    return refusal("d_scale, d_block_scales and scatter need a D");
  if (!recipe.d_block_scales) return {};
  if (recipe.scatter) return refusal("a scattered D cannot have block scales");
  const DataType d = recipe.d.type.element;
  if (!is_fp8(d) && d != DataType::S8) return refusal("with d_block_scales, D is fp8 or s8");
  return recipe.d_block_scales->type.element == DataType::F32 ? Status{} : refusal("d_block_scales must hold f32");
}

Status check_terms(const Recipe& recipe) {
  if (recipe.scatter && recipe.scatter->term && is_complex(*recipe.scatter->term) != is_complex(recipe.d.type.element))
    return refusal("the terms of a scatter are complex if and only if D is");
  return {};
}

}  // namespace

bool stores(const Recipe& r) {
  return r.reductions.empty() || r.d.data != nullptr || r.d.rows != 0 || r.d.columns != 0;
}

Status check_linear(const AnyOperand& a, const Recipe& recipe) {
  if (!is_complex(recipe.d.type.element) && is_complex(a.view.type.element))
    return refusal("A is complex, so D must be too");
  return check_terms(recipe);
}

Status check_recipe(const AnyOperand& a, const AnyOperand& b, const Recipe& recipe) {
  if (is_complex(a.view.type.element) || is_complex(recipe.d.type.element))
    return refusal("complex types take alpha, beta and C, but no other step of an epilogue");
  if (recipe.activation < Activation::None || recipe.activation > Activation::Sigmoid)
    return refusal("the activation is unknown");
  if (!(recipe.least <= recipe.most)) return refusal("the least value of the clamp must not exceed the most");
  if (b.form.gated && recipe.beta.x != 0) return refusal("a gated B takes no C; use the residual");
  if (!b.form.gated && (recipe.up_scale || recipe.up_bias || recipe.up_before_activation))
    return refusal("up_scale, up_bias and up_before_activation need a gated B");
  if (recipe.expression.empty() && !recipe.inputs.empty()) return refusal("named inputs need an expression");
  for (const NamedInput& named : recipe.inputs) KUKRI_TRY(check_name(named.name, recipe));
  if (recipe.rotary) KUKRI_TRY(check_rotation(*recipe.rotary));
  KUKRI_TRY(check_terms(recipe));
  return check_outputs(recipe);
}

}  // namespace kukri::library::internal
