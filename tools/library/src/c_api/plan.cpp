// Plans in the C API.
#include <memory>

#include "c_api/kept_operation.h"

struct kukri_plan {  // NOLINT(readability-identifier-naming)
  kukri::Plan plan;
  kukri_gemm_args args;
  // What `args` pointed to.
  std::string expression;
  std::string definitions;
  std::vector<std::pair<std::string, kukri_tensor>> inputs;
  std::vector<kukri_reduction> reductions;
  std::optional<kukri::library::c_api::KeptOperation> kept;
};

namespace kukri::library::c_api {
namespace {

Status create_plan(const Translation& call, kukri_plan** made, size_t* workspace_bytes) {
  if (made == nullptr) return {StatusCode::InvalidArgument, "plan is null"};
  auto plan = std::make_unique<kukri_plan>();
  KUKRI_TRY(prepare(call.operation, call.options, call.request, plan->plan));
  kukri_gemm_args& args = plan->args = call.args();
  args.size = sizeof args;
  args.config = nullptr;
  args.max_workspace_bytes = SIZE_MAX;
  if (args.expression != nullptr) args.expression = (plan->expression = args.expression).c_str();
  if (args.definitions != nullptr) args.definitions = (plan->definitions = args.definitions).c_str();
  for (const auto& [name, tensor] : std::span(args.inputs, args.input_count)) plan->inputs.emplace_back(name, tensor);
  plan->reductions.assign(args.reductions, args.reductions + args.reduction_count);
  plan->kept = KeptOperation::of(call);
  if (workspace_bytes != nullptr) *workspace_bytes = plan->plan.workspace_bytes;
  *made = plan.release();
  return {};
}

void place_tensors(const kukri_launch_args& at, kukri_gemm_args& args) {
  for (const auto& [tensor, address] : kLayerArguments) {
    if ((args.*tensor).type != KUKRI_ABSENT) (args.*tensor).data = address(at);
  }
  const std::pair<kukri_tensor*, const void*> places[] = {
      {&args.a_block_scales, at.a_block_scales},   {&args.b_block_scales, at.b_block_scales},
      {&args.up_block_scales, at.up_block_scales}, {&args.a_steps.k_scale, at.a_k_scale},
      {&args.b_steps.k_scale, at.b_k_scale},       {&args.rotary_positions, at.rotary_positions},
      {&args.d_block_scales, at.d_block_scales}};
  for (const auto& [tensor, address] : places) {
    if (tensor->type != KUKRI_ABSENT) tensor->data = address;
  }
  const std::pair<kukri_indices*, const void*> lists[] = {
      {&args.a_steps.gather, at.a_gather}, {&args.b_steps.gather, at.b_gather}, {&args.scatter, at.scatter}};
  for (const auto& [list, address] : lists) {
    if (list->bytes != 0) list->data = address;
  }
  args.rotary_frequencies = at.rotary_frequencies;
  args.groups = at.groups;
  if (args.problems.sizes != nullptr) args.problems = at.problems;
  if (args.abs_max != nullptr) args.abs_max = at.abs_max;
  args.stream = at.stream;
  args.no_early_start = at.no_early_start;
  args.workspace = at.workspace;
  args.workspace_bytes = at.workspace_bytes;
}

Status launch_plan(const kukri_plan* plan, const kukri_launch_args* given) {
  if (plan == nullptr) return {StatusCode::InvalidArgument, "plan is null"};
  kukri_launch_args at;
  KUKRI_TRY(read_versioned(given, at));
  if (plan->kept) return plan->kept->launch(plan->plan, at);
  kukri_gemm_args args = plan->args;
  if (args.abs_max != nullptr && at.abs_max == nullptr)
    return {StatusCode::InvalidArgument, "the plan has an abs_max, but its address is null"};
  if (args.input_count > 0 && at.inputs == nullptr)
    return {StatusCode::InvalidArgument, "the plan has named inputs, but their addresses are null"};
  if (args.reduction_count > 0 && at.reductions == nullptr)
    return {StatusCode::InvalidArgument, "the plan has reductions, but their addresses are null"};
  place_tensors(at, args);
  kukri_reduction reductions[detail::kMaxPorts];
  for (int i = 0; i < args.reduction_count; ++i) {
    reductions[i] = plan->reductions[i];
    reductions[i].results.data = at.reductions[i];
    reductions[i].columns.data = at.reduction_columns != nullptr ? at.reduction_columns[i] : nullptr;
  }
  args.reductions = reductions;
  kukri_named_input inputs[detail::kMaxPorts];
  for (int i = 0; i < args.input_count; ++i) {
    inputs[i] = {plan->inputs[i].first.c_str(), plan->inputs[i].second};
    inputs[i].tensor.data = at.inputs[i];
  }
  args.inputs = inputs;
  Translation call;
  KUKRI_TRY(call.read(&args));
  return launch_gemm(plan->plan, call.operation, call.options);
}

}  // namespace
}  // namespace kukri::library::c_api

kukri_status kukri_plan_create(const kukri_gemm_args* args, kukri_plan** plan, size_t* workspace_bytes) {
  using namespace kukri::library::c_api;
  return with_translation(args, [&](const Translation& call) { return create_plan(call, plan, workspace_bytes); });
}

kukri_status kukri_plan_launch(const kukri_plan* plan, const kukri_launch_args* args) {
  using namespace kukri::library::c_api;
  return at_boundary([&] { return launch_plan(plan, args); });
}

void kukri_plan_destroy(kukri_plan* plan) { delete plan; }
