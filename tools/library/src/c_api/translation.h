/// @file
/// Reads the general call of the C API.
#pragma once

#include <kukri/library/gemm.h>

#include "c_api/convolution.h"
#include "c_api/structure.h"

namespace kukri::library::c_api {

/// A `kukri_gemm_args` in the C++ library's terms.
class Translation {
 public:
  Operation operation;
  Options options;
  Config request;

  Status read(const kukri_gemm_args* given) {
    KUKRI_TRY(read_versioned(given, args_));
    KUKRI_TRY(check_enum("math", args_.math, KUKRI_MATH_DEFAULT, KUKRI_MATH_SATURATING));
    KUKRI_TRY(check_enum("grouping", args_.grouping, KUKRI_NO_GROUPS, KUKRI_GROUPS_ALONG_K));
    KUKRI_TRY(check_enum("activation", args_.activation, KUKRI_NO_ACTIVATION, KUKRI_SIGMOID));
    KUKRI_TRY(check_enum("m", args_.m, 0, kMaxExtent));
    KUKRI_TRY(check_enum("n", args_.n, 0, kMaxExtent));
    KUKRI_TRY(check_enum("k", args_.k, 0, kMaxExtent));
    KUKRI_TRY(check_enum("batch_count", args_.batch_count, 0, kMaxExtent));
    if (args_.config != nullptr) KUKRI_TRY(parse_config(args_.config, request));
    if (request.math == Math::Default) request.math = static_cast<Math>(args_.math);
    options = {.stream = args_.stream,
               .workspace = args_.workspace,
               .workspace_bytes = args_.workspace_bytes,
               .max_workspace_bytes = args_.max_workspace_bytes,
               .max_sms = args_.max_sms,
               .batch_invariant = args_.batch_invariant != 0,
               .early_start = args_.no_early_start == 0};
    AnyOperand a;
    AnyOperand b;
    Recipe recipe;
    const StructureFlags structure(args_);
    if (args_.convolution.pass != KUKRI_NO_CONVOLUTION) {
      KUKRI_TRY(read_convolution(args_, a, b));
    } else {
      KUKRI_TRY(read_a(a));
      KUKRI_TRY(read_b(b));
    }
    KUKRI_TRY(structure.apply(a, b));
    read_list(a, b);
    KUKRI_TRY(read_inputs(recipe));
    KUKRI_TRY(read_outputs(recipe));
    structure.put_back(args_);
    return make_operation(a, b, recipe, operation);
  }

  /// As this release has them.
  const kukri_gemm_args& args() const { return args_; }

 private:
  s64 count_unless(int grouping) const { return args_.grouping == grouping ? 1 : args_.batch_count; }
  Extents of_output() const { return {args_.m, args_.n, count_unless(KUKRI_GROUPS_ALONG_M)}; }
  s64 scale_depth() const { return detail::ceil_div<s64>(args_.k, detail::BlockScaling::kDepth); }

  static Status read_indices(const char* name, const kukri_indices& indices, s64 count, IndexList& list) {
    if (indices.bytes != 4 && indices.bytes != 8)
      return {StatusCode::InvalidArgument, "%s.bytes is %lld; it must be 4 or 8", name, s64{indices.bytes}};
    list.data = indices.data;
    list.count = static_cast<int>(count);
    list.bytes = static_cast<int>(indices.bytes);
    return {};
  }

  /// Gives `extent` and `depth` the values that they have in memory. The operand's `form` tells of any block scales.
  static Status read_gather(const char* name, const kukri_operand_steps& steps, s64& extent, s64& depth,
                            AnyOperand& operand) {
    if (!given(steps.gather)) return {};
    const bool along_k = steps.gather_along_k != 0;
    KUKRI_TRY(check_enum("gather_extent", steps.gather_extent, 0, kMaxExtent));
    KUKRI_TRY(read_indices(name, steps.gather, along_k ? depth : extent, operand.indices));
    (along_k ? depth : extent) = steps.gather_extent;
    operand.form.gather = along_k ? Gather::AlongK : operand.form.scaled ? Gather::WithScales : Gather::Lines;
    return {};
  }

  static Status read_transform(const kukri_operand_steps& steps, AnyOperand& operand) {
    KUKRI_TRY(check_enum("the type in the steps of an operand", steps.type, KUKRI_ABSENT, KUKRI_CF64));
    const bool converts = steps.type != KUKRI_ABSENT && element_of(steps.type) != operand.view.type.element;
    if (!converts && !given(steps.k_scale)) return {};
    if (is_complex(operand.view.type.element))
      return {StatusCode::InvalidArgument, "a complex operand is neither converted nor scaled along K"};
    if (converts) operand.convert_to(element_of(steps.type));
    if (!given(steps.k_scale)) return {};
    KUKRI_TRY(check_enum("k_scale.type", steps.k_scale.type, KUKRI_F16, KUKRI_S32));
    operand.scale_along_k(element_of(steps.k_scale.type), steps.k_scale.data);
    return {};
  }

  Status read_a(AnyOperand& a) const {
    const s64 count = args_.grouping != KUKRI_NO_GROUPS ? 1 : args_.batch_count;
    Extents extents{args_.m, args_.k, count};
    a.form = {.grouping = static_cast<Grouping>(args_.grouping), .scaled = given(args_.a_block_scales)};
    KUKRI_TRY(read_gather("a_steps.gather", args_.a_steps, extents.rows, extents.columns, a));
    KUKRI_TRY(read_tensor("a", args_.a, extents, Role::Input, a.view));
    KUKRI_TRY(read_transform(args_.a_steps, a));
    if (args_.grouping != KUKRI_NO_GROUPS)
      a.groups = {args_.groups, static_cast<int>(args_.batch_count), args_.groups_are_sizes != 0,
                  args_.zeroes_rest != 0};
    if (!a.form.scaled) return {};
    KUKRI_TRY(check_enum("a_block", args_.a_block, 0, detail::BlockScaling::kDepth));
    a.form.scale_block = std::max(1, args_.a_block);
    const Extents blocks{detail::ceil_div<s64>(extents.rows, a.form.scale_block), scale_depth(), count};
    return read_tensor("a_block_scales", args_.a_block_scales, blocks, Role::Input, a.scales);
  }

  Status read_b(AnyOperand& b) const {
    Extents extents{args_.k, args_.n, count_unless(KUKRI_GROUPS_ALONG_K)};
    b.form = {.gated = given(args_.up), .scaled = given(args_.b_block_scales)};
    KUKRI_TRY(read_gather("b_steps.gather", args_.b_steps, extents.columns, extents.rows, b));
    KUKRI_TRY(read_tensor("b", args_.b, extents, Role::Input, b.view));
    if (b.form.gated) KUKRI_TRY(read_tensor("up", args_.up, extents, Role::Input, b.up));
    if (b.form.gated && b.up.type != b.view.type)
      return {StatusCode::InvalidArgument, "up must have the type and the layout of b"};
    KUKRI_TRY(read_transform(args_.b_steps, b));
    if (args_.weights.type != KUKRI_NO_WEIGHTS) {
      b.form.weights = {static_cast<WeightType>(args_.weights.type), args_.weights.group,
                        args_.weights.zero_points != 0};
      b.view.type.layout = b.up.type.layout = ColumnMajor;
      KUKRI_TRY(detail::check_weights(b));
    }
    if (!b.form.scaled) return {};
    KUKRI_TRY(check_enum("b_block", args_.b_block, 0, detail::BlockScaling::kDepth));
    b.form.scale_block = args_.b_block > 0 ? args_.b_block : detail::BlockScaling::kDepth;
    const Extents blocks{scale_depth(), detail::ceil_div<s64>(extents.columns, b.form.scale_block),
                         extents.batch_count};
    if (b.form.gated)
      KUKRI_TRY(read_tensor("up_block_scales", args_.up_block_scales, blocks, Role::Input, b.up_scales));
    return read_tensor("b_block_scales", args_.b_block_scales, blocks, Role::Input, b.scales);
  }

  void read_list(AnyOperand& a, AnyOperand& b) const {
    const auto [sizes, lda, ldb, ldc, ldd] = args_.problems;
    const auto wide = [](const int64_t* array) { return reinterpret_cast<const s64*>(array); };
    a.form.listed = b.form.listed = sizes != nullptr || lda != nullptr || ldb != nullptr || ldd != nullptr;
    a.list = {sizes, wide(lda), wide(ldb), wide(ldc), wide(ldd)};
  }

  Status read_input(const char* name, const kukri_tensor& tensor, std::optional<Input>& input) const {
    if (!given(tensor)) return {};
    AnyView view;
    KUKRI_TRY(read_tensor(name, tensor, of_output(), Role::EpilogueInput, view));
    if (tensor.layout <= KUKRI_COLUMN_MAJOR) {
      input.emplace(PortKind::PerElement, view);
    } else {
      input.emplace(static_cast<PortKind>(tensor.layout - KUKRI_PER_MATRIX), view);
    }
    return {};
  }

  Status read_inputs(Recipe& recipe) const {
    recipe.alpha = {args_.alpha[0], args_.alpha[1]};
    recipe.beta = {args_.beta[0], args_.beta[1]};
    if (!detail::is_zero(recipe.beta)) KUKRI_TRY(read_tensor("c", args_.c, of_output(), Role::Input, recipe.c));
    KUKRI_TRY(read_input("a_scale", args_.a_scale, recipe.a_scale));
    KUKRI_TRY(read_input("b_scale", args_.b_scale, recipe.b_scale));
    KUKRI_TRY(read_input("up_scale", args_.up_scale, recipe.up_scale));
    KUKRI_TRY(read_input("bias", args_.bias, recipe.bias));
    KUKRI_TRY(read_input("up_bias", args_.up_bias, recipe.up_bias));
    KUKRI_TRY(read_input("residual", args_.residual, recipe.residual));
    KUKRI_TRY(read_input("d_scale", args_.d_scale, recipe.d_scale));
    KUKRI_TRY(read_rotation(recipe));
    recipe.activation = static_cast<Activation>(args_.activation);
    recipe.least = args_.least;
    recipe.most = args_.most;
    if (args_.expression != nullptr) recipe.expression = args_.expression;
    if (args_.definitions != nullptr) recipe.definitions = args_.definitions;
    KUKRI_TRY(check_enum("input_count", args_.input_count, 0, args_.inputs != nullptr ? detail::kMaxPorts : 0));
    for (const auto& [name, tensor] : std::span(args_.inputs, args_.input_count)) {
      std::optional<Input> input;
      if (name != nullptr) KUKRI_TRY(read_input(name, tensor, input));
      if (!input) return {StatusCode::InvalidArgument, "each of the inputs needs a name and a tensor"};
      recipe.inputs.push_back({name, *input});
    }
    return {};
  }

  Status read_rotation(Recipe& recipe) const {
    std::optional<Input> positions;
    KUKRI_TRY(read_input("rotary_positions", args_.rotary_positions, positions));
    if (!positions)
      return args_.rotary_head == 0 ? Status{}
                                    : Status{StatusCode::InvalidArgument, "rotary_head needs rotary_positions"};
    recipe.rotary = {*positions, args_.rotary_frequencies, args_.rotary_head, args_.rotary_columns,
                     args_.rotary_neighbours != 0 ? Pairing::Neighbours : Pairing::Halves};
    return {};
  }

  Status read_reductions(Recipe& recipe) const {
    KUKRI_TRY(
        check_enum("reduction_count", args_.reduction_count, 0, args_.reductions != nullptr ? detail::kMaxPorts : 0));
    for (const auto& [reduce, results, columns] : std::span(args_.reductions, args_.reduction_count)) {
      KUKRI_TRY(check_enum("a reduction's reduce", reduce, KUKRI_SUM, KUKRI_PICK));
      KUKRI_TRY(check_enum("a reduction's layout", results.layout, KUKRI_PER_MATRIX, KUKRI_PER_COLUMN));
      KUKRI_TRY(check_enum("a reduction's flags", results.flags, 0, 0));
      AnyView view;
      IndexList list;
      KUKRI_TRY(read_tensor("a reduction's results", results, of_output(), Role::EpilogueInput, view));
      if (reduce == KUKRI_PICK) KUKRI_TRY(read_indices("a reduction's columns", columns, args_.m, list));
      recipe.reductions.emplace_back(static_cast<PortKind>(results.layout - KUKRI_PER_MATRIX),
                                     static_cast<Reduce>(reduce), view, list);
    }
    return {};
  }

  Status read_d(Recipe& recipe) const {
    Extents extents = of_output();
    if (given(args_.d_block_scales)) {
      const Extents blocks{extents.rows, detail::ceil_div<s64>(args_.n, detail::BlockScaling::kDepth),
                           extents.batch_count};
      KUKRI_TRY(
          read_tensor("d_block_scales", args_.d_block_scales, blocks, Role::Output, recipe.d_block_scales.emplace()));
    }
    if (given(args_.scatter)) {
      KUKRI_TRY(check_enum("scatter_extent", args_.scatter_extent, 0, kMaxExtent));
      KUKRI_TRY(check_enum("scatter_term", args_.scatter_term, KUKRI_ABSENT, KUKRI_CF64));
      Scattering& scatter = recipe.scatter.emplace();
      KUKRI_TRY(read_indices("scatter", args_.scatter, args_.m, scatter.rows));
      if (args_.scatter_term != KUKRI_ABSENT) scatter.term = element_of(args_.scatter_term);
      extents.rows = args_.scatter_extent;
    }
    if (!given(args_.d) && args_.reduction_count > 0) return {};
    return read_tensor("d", args_.d, extents, Role::Output, recipe.d);
  }

  Status read_outputs(Recipe& recipe) const {
    const auto read = [&](const char* name, const kukri_tensor& tensor, std::optional<AnyView>& view) {
      return given(tensor) ? read_tensor(name, tensor, of_output(), Role::Output, view.emplace()) : Status{};
    };
    KUKRI_TRY(read("before_activation", args_.before_activation, recipe.before_activation));
    KUKRI_TRY(read("up_before_activation", args_.up_before_activation, recipe.up_before_activation));
    recipe.abs_max = args_.abs_max;
    KUKRI_TRY(read_reductions(recipe));
    return read_d(recipe);
  }

  kukri_gemm_args args_;
};

static_assert(KUKRI_PER_COLUMN - KUKRI_PER_MATRIX == static_cast<int>(PortKind::PerColumn));
static_assert(KUKRI_MATH_SATURATING == static_cast<int>(Math::Saturating));
static_assert(KUKRI_PICK == static_cast<int>(Reduce::Pick));
static_assert(KUKRI_SIGMOID == static_cast<int>(Activation::Sigmoid));

template <class Body>
kukri_status with_translation(const kukri_gemm_args* args, Body body) {
  return at_boundary([&] {
    Translation call;
    KUKRI_TRY(call.read(args));
    return body(call);
  });
}

}  // namespace kukri::library::c_api
