/// @file
/// Spares the launches of a plan the translation of its arguments, which takes as long as all else that they do.
#pragma once

#include <optional>

#include "c_api/translation.h"

namespace kukri::library::c_api {

/// A tensor of a call, and its address in a launch.
struct Argument {
  kukri_tensor kukri_gemm_args::* tensor;
  const void* (*address)(const kukri_launch_args& at);
};

#define KUKRI_ARGUMENT(name)                                                                   \
  Argument {                                                                                   \
    &kukri_gemm_args::name, [](const kukri_launch_args& at) -> const void* { return at.name; } \
  }

/// Those of a linear layer.
inline constexpr Argument kLayerArguments[] = {KUKRI_ARGUMENT(a),
                                               KUKRI_ARGUMENT(b),
                                               KUKRI_ARGUMENT(d),
                                               KUKRI_ARGUMENT(up),
                                               KUKRI_ARGUMENT(c),
                                               KUKRI_ARGUMENT(a_scale),
                                               KUKRI_ARGUMENT(b_scale),
                                               KUKRI_ARGUMENT(up_scale),
                                               KUKRI_ARGUMENT(bias),
                                               KUKRI_ARGUMENT(up_bias),
                                               KUKRI_ARGUMENT(before_activation),
                                               KUKRI_ARGUMENT(up_before_activation),
                                               KUKRI_ARGUMENT(residual),
                                               KUKRI_ARGUMENT(d_scale)};

#undef KUKRI_ARGUMENT

/// The translation of a call that has only `kLayerArguments`. Their addresses are then in its views and nowhere else.
class KeptOperation {
 public:
  /// Nothing for any other call.
  static std::optional<KeptOperation> of(const Translation& call) {
    const internal::OperationKind& kind = call.operation.kind();
    kukri_gemm_args args = call.args();
    const bool has_more = given(args.scatter) || given(args.d_block_scales) || given(args.rotary_positions) ||
                          args.input_count + args.reduction_count > 0 || args.abs_max != nullptr;
    if (has_more || kind.a != OperandForm{} || kind.b != OperandForm{.gated = kind.b.gated}) return {};
    args.max_workspace_bytes = SIZE_MAX;
    // Each argument stands for its own address, so that the views tell where they are from.
    for (const Argument& argument : kLayerArguments) {
      if (given(args.*argument.tensor)) (args.*argument.tensor).data = &argument;
    }
    KeptOperation kept;
    return kept.call_.read(&args).ok() ? std::optional(kept) : std::nullopt;
  }

  Status launch(const Plan& plan, const kukri_launch_args& at) const {
    Operation operation = call_.operation;
    for (detail::Tensor& tensor : operation.stored_call().tensors) {
      if (tensor.view.data != nullptr) tensor.view.data = static_cast<const Argument*>(tensor.view.data)->address(at);
    }
    Options options = call_.options;
    options.stream = at.stream;
    options.workspace = at.workspace;
    options.workspace_bytes = at.workspace_bytes;
    options.early_start = at.no_early_start == 0;
    return launch_gemm(plan, operation, options);
  }

 private:
  Translation call_;
};

}  // namespace kukri::library::c_api
