/// @file
/// The host side of a convolution's operands.
#pragma once

#include <kukri/conv/arrange.h>
#include <kukri/conv/maps.h>
#include <kukri/conv/operand.h>
#include <kukri/epilogue/port_plan.h>
#include <kukri/operand/matrix_plan.h>

namespace kukri::detail {

/// The hooks through which the planner meets a convolution.
class ConvPlanner {
 public:
  KUKRI_HIDDEN static void describe(const AnyView& view, const ConvShape& shape, Place place, Call& call) {
    static constexpr TensorPlanner kMatrix{.bind = bind_operand, .may_repack = may_repack};
    // No other block asks for a tile's pixels at the same time, so L2 answers each on its own.
    static constexpr TensorPlanner kPatches{.bind = bind_operand, .may_repack = may_repack, .line_effort = 3.2};
    static constexpr TensorPlanner kMemory{.bind = bind_walk};
    static constexpr ProblemPlanner kProblems{.count_units = BatchSet::count_units,
                                              .expect = expect,
                                              .check = check,
                                              .arrange = arrange,
                                              .fit = fit,
                                              .needs_whole_matrices = true};
    const bool is_a = place.operand() == Operand::A;
    place.name = is_a                                     ? (shape.pass == ConvPass::Forward ? "x" : "dy")
                 : shape.pass == ConvPass::WeightGradient ? "x"
                                                          : "f";
    call.add_operand(place, view, role_of(shape.pass, place.operand()) == ConvRole::Patches ? kPatches : kMatrix);
    call.tensors[kMaxMatrices + place.index] = {.planner = &kMemory, .name = place.name};
    call.problems = &kProblems;
    ConvShape kept = shape;
    if (!is_a && shape != shape_of(call)) kept.flaw = ConvShape::Flaw::Strangers;
    keep(kept, call);
  }

 private:
  using Params = PhaseSet<3>::Params;

  /// The two operands share their states.
  static ConvShape shape_of(const Call& call) {
    static_assert(sizeof(ConvShape) <= sizeof call.operand_states);
    ConvShape shape;
    __builtin_memcpy(static_cast<void*>(&shape), &call.operand_states, sizeof shape);
    return shape;
  }

  static void keep(const ConvShape& shape, Call& call) { __builtin_memcpy(&call.operand_states, &shape, sizeof shape); }

  static Status check(const Call& call) {
    const ConvShape shape = shape_of(call);
    if (shape.arranged) return {};
    KUKRI_TRY(check_shape(shape));
    return check_epilogue(call, shape);
  }

  /// A call that is refused stays as it is, so that the error speaks of what the caller gave.
  KUKRI_HIDDEN static void arrange(Call& call) {
    static constexpr TensorPlanner kPhased{.check = check_port, .bind = bind_rows, .has_own_extents = true};
    if (!check(call).ok()) return;
    ConvShape shape = shape_of(call);
    fold_pixels(shape, call);
    shape.phased = has_phases(shape, call);
    shape.arranged = true;
    keep(shape, call);
    const Walk walk = make_walk(shape);
    cut_into_problems(shape, walk, call);
    for (int i = 0; i < 2; ++i)
      call.tensors[kMaxMatrices + i].view = shape.memory(static_cast<Operand>(i), call.tensors[i].view);
    for (int port = 0; port < call.signature->port_count && shape.phased; ++port) {
      if (call.signature->ports[port].is_matrix()) call.tensors[Call::kFirstPort + port].planner = &kPhased;
    }
    call.problem_params = ProblemParams::of(Params{walk.phases, 0, digest(shape, call)});
  }

  static u64 digest(const ConvShape& shape, const Call& call) {
    u64 all = mix(mix(mix(shape.images, shape.groups), call.tensors[0].view.ld), call.tensors[1].view.ld);
    for (const int word : reinterpret_bits<Array<int, sizeof shape.sides / 4>>(shape.sides).values)
      all = mix(all, word);
    return all;
  }

  /// TMA would fill most of each step with zeros for a pixel of a few channels, so threads copy those.
  static bool may_repack(const Call& call, int index) {
    constexpr int kLeastPixelBytes = 32;
    const ConvShape shape = shape_of(call);
    const AnyView memory = call.stored(index);
    const bool is_thin = memory.columns * size_of(memory.type.element) < kLeastPixelBytes;
    return shape.groups == 1 && !memory.empty() && memory.rows <= kMaxExtent && memory.ld >= memory.columns &&
           (!is_thin || role_of(shape.pass, static_cast<Operand>(index)) != ConvRole::Patches);
  }

  static Status fit(const Call& call, const Blueprint& blueprint, const OperandPlan* matrices, ProblemShape& problem,
                    ProblemParams& params) {
    if (problem.k == 0) return {};
    const ConvShape shape = shape_of(call);
    const Walk walk = make_walk(shape, blueprint);
    for (int i = 0; i < 2 && blueprint.specialized(); ++i) {
      const auto operand = static_cast<Operand>(i);
      const char* const obstacle = tma_obstacle(shape, walk, operand, matrices[i].view, blueprint.tile(operand));
      if (obstacle == nullptr) continue;
      return {StatusCode::NotSupported, "TMA cannot fetch %s; name Loop::Multistage, or leave the kernel open",
              obstacle};
    }
    if (shape.pass != ConvPass::WeightGradient) problem.k = static_cast<int>(most_taps(walk) * walk.tap_depth);
    params = ProblemParams::of(Params{walk.phases, walk.tap_depth});
    return {};
  }

  /// Between them, the phases have each tap once.
  static ExpectedWork expect(const Schedule& schedule) {
    const auto& [phases, tap_depth, unused] = schedule.params<Params>();
    double steps = 1.0 * tap_depth / schedule.tile.k;
    for (const Phases::Side& side : phases.sides) steps *= 1.0 * side.taps / side.stride;
    return {BatchSet::count_units(schedule), phases.count > 0 ? larger(1.0, steps) : schedule.k_steps};
  }

  /// If the operands are not read, one pixel stands in for them.
  static Walk walk_of(const Binding& binding) {
    return binding.call.shape().k > 0 ? make_walk(shape_of(binding.call), binding.blueprint) : Walk{};
  }

  KUKRI_HIDDEN static Status bind_operand(Binding& binding, int index, Slot& slot) {
    const auto operand = static_cast<Operand>(index);
    const ConvShape shape = shape_of(binding.call);
    const Walk walk = walk_of(binding);
    const bool is_read = binding.call.shape().k > 0;
    const AnyView& planned = binding.plan.matrices[index].view;
    AnyView memory = is_read ? as_read(shape, operand, walk, planned, binding.blueprint.specialized())
                             : placeholder(planned, binding);
    slot = memory.empty() ? Slot{} : make_slot(memory);
    if (!binding.blueprint.specialized()) return {};
    const OperandTile& tile = binding.blueprint.tile(operand);
    const Box box{tile.layout, tile.box_lines(), false, binding.blueprint.arithmetic.rounds_to_tf32};
    if (role_of(shape.pass, operand) != ConvRole::Patches) return add_tensor_map(slot, memory, box);
    memory.columns *= memory.batch_count;
    memory.batch_count = 1;
    return add_pixel_map(slot, memory, walk, shape.dimensions, box);
  }

  static Status bind_walk(Binding& binding, int index, Slot& slot) {
    Walk walk = walk_of(binding);
    if (binding.call.shape().k > 0) {
      const ConvShape shape = shape_of(binding.call);
      const auto operand = static_cast<Operand>(index - kMaxMatrices);
      const AnyView memory = as_read(shape, operand, walk, binding.call.tensors[index].view, false);
      walk.aligned = !memory.empty() && async_can_reach(memory);
      const Walk::Side& width = walk.sides[0];
      walk.dense =
          memory.ld == walk.channels && width.step == 1 && (shape.pass != ConvPass::DataGradient || width.stride == 1);
      walk.by_taps = is_mapped_by_taps(shape, operand, walk);
    }
    slot.keep_spare(walk);
    return {};
  }

  static Status bind_rows(Binding& binding, int /*index*/, Slot& slot) {
    const ConvShape shape = shape_of(binding.call);
    const Walk walk = make_walk(shape);
    PhaseRows<3> rows{Divisor(walk.phases.count)};
    for (int i = 0; i < 3; ++i) {
      rows.sides[i] = {static_cast<u32>(shape.sides[i].input), Divisor(walk.sides[i].places),
                       Divisor(walk.phases.sides[i].count)};
    }
    slot.keep_spare(rows);
    slot.reordered = true;
    return {};
  }
};

template <class T, int kDimensions, ConvPass kPass, Operand kOperand>
KUKRI_HIDDEN void describe(const ConvOperand<T, kDimensions, kPass, kOperand>& operand, Place place, Call& call) {
  ConvPlanner::describe(operand.view, operand.shape, place, call);
}

}  // namespace kukri::detail
