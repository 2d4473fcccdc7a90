/// @file
/// Leads from the form of an operand to the classes of its wrappers.
#pragma once

#include <kukri/conv/plan.h>
#include <kukri/list/plan.h>
#include <kukri/operand/any_operand.h>
#include <kukri/sparse/plan.h>
#include <kukri/structured/plan.h>

namespace kukri::detail {

/// What the wrappers of a form ask for, from the innermost on.
constexpr OperandNeeds needs_of(const AnyOperand& operand) {
  const OperandForm& form = operand.form;
  OperandNeeds needs = form.weights.type != WeightType::None ? Quantization::of(form.weights) : OperandNeeds{};
  if (form.sparse) needs = Sparsity::of(operand.view.type.element);
  if (form.pass != ConvPass::None) needs = Convolving::of(form.pass, form.dimensions);
  if (form.structure == Structure::Triangular) needs = TriangularRules::around(needs);
  if (form.structure == Structure::Symmetric) needs = SymmetricRules::around(needs);
  if (form.structure == Structure::Crossed) needs = CrossedRules::around(needs);
  if (form.gather == Gather::Lines || form.gather == Gather::AlongK)
    needs = Gathering::around(needs, form.gather == Gather::AlongK);
  if (form.transform.kind != TransformForm::Kind::None) needs = Transforming::around(needs, form.transform.source);
  if (form.scaled) needs = BlockScaling::around(needs, form.scale_block);
  if (form.gather == Gather::WithScales) needs = Gathering::around(needs, false);
  if (form.gated) needs = Gating::around(needs);
  if (form.grouping == Grouping::AlongM) needs = GroupSet<Axis::M>::around(needs);
  if (form.grouping == Grouping::AlongK) needs = GroupSet<Axis::K>::around(needs);
  if (form.listed) needs = ListSet::around(needs);
  return form.on_triangle ? OnTriangleRules::around(needs) : needs;
}

/// A template, so that a view is not converted to it.
template <SameAs<AnyOperand> T>
KUKRI_HIDDEN void describe(const T& operand, Place place, Call& call) {
  const OperandForm& form = operand.form;
  if (form.pass != ConvPass::None) return ConvPlanner::describe(operand.view, operand.convolution, place, call);
  const auto add = [&](AnyView view, const AnyView& scales, Place own) {
    const TransformForm& transform = form.transform;
    if (transform.kind != TransformForm::Kind::None) view.type.element = transform.source;
    if (form.weights.type != WeightType::None) {
      describe_packed(view, form.weights, own, call);
    } else {
      form.sparse ? describe_sparse(view, own, call) : describe(view, own, call);
    }
    if (form.structure != Structure::None) StructurePlanner::describe(form.structure, operand.half, own, call);
    if (form.gather == Gather::Lines || form.gather == Gather::AlongK)
      describe_picks(operand.indices, form.gather == Gather::AlongK, own, call);
    if (transform.kind != TransformForm::Kind::None) describe_transform(operand.functor_state, own, call);
    if (transform.kind == TransformForm::Kind::ScaleAlongK)
      describe_depth_scales(transform.scale, reinterpret_bits<const void*>(operand.functor_state[0]), own, call);
    if (form.scaled) describe_scales(scales, form.scale_block, own, call);
    if (form.gather == Gather::WithScales) describe_picks(operand.indices, false, own, call);
  };
  const bool is_pair = form.gated && place.operand() == Operand::B;
  add(operand.view, operand.scales, is_pair ? kGate : place);
  if (is_pair) add(operand.up, operand.up_scales, kUp);
  if (form.grouping == Grouping::AlongM) describe_groups<Axis::M>(operand.groups, call);
  if (form.grouping == Grouping::AlongK) describe_groups<Axis::K>(operand.groups, call);
  if (form.listed) describe_list(operand.list, place, call);
  if (form.on_triangle) StructurePlanner::describe(operand.triangle, call);
}

}  // namespace kukri::detail
