/// @file
/// The host side of a matrix operand, and of an operand of the user's own.
#pragma once

#include <kukri/device/binding.h>
#include <kukri/device/check_view.h>
#include <kukri/kernel/repack_job.h>
#include <kukri/operand/operand.h>

namespace kukri {

/// For the `bind()` of a `GemmOperand`: points `slot` at `view`, and gives it a tensor map whose box is `lines` lines
/// of one panel of `layout`. The map's coordinates are the position in a line, the line and the matrix.
KUKRI_HIDDEN inline Status map_tiles(Slot& slot, const AnyView& view, const TileLayout& layout, int lines) {
  using namespace detail;
  KUKRI_TRY(check_extents("a mapped view", view));
  KUKRI_TRY(check_memory("a mapped view", view));
  if (view.empty() || !is_aligned(view))
    return {StatusCode::InvalidArgument,
            "a mapped view must have elements, in lines that start on multiples of 16 bytes"};
  slot = make_slot(view);
  return add_tensor_map(slot, view, {layout, lines});
}

namespace detail {

/// Stands in for an operand that is not read, since a tensor map needs an address even for boxes that lie outside it.
inline AnyView placeholder(const AnyView& operand, const Binding& binding) {
  const int last = binding.call.signature->port_count - 1;
  const char* const d = binding.scratch[last] != nullptr ? binding.scratch[last]
                                                         : static_cast<const char*>(binding.call.port(last).view.data);
  return {.type = operand.type, .data = d - reinterpret_cast<u64>(d) % 16, .rows = 1, .columns = 1};
}

/// Readies a slot for the iterator of one of the operands' matrices to read `planned`.
KUKRI_HIDDEN inline Status bind_tiles(Binding& binding, int matrix, const AnyView& planned, Slot& slot, Slot& edge) {
  const Call& call = binding.call;
  const Blueprint& blueprint = binding.blueprint;
  const LaunchPlan& plan = binding.plan;
  const Tensor& tensor = call.tensors[matrix];
  const bool is_a = matrix == 0;
  const AnyView view = call.shape().k > 0 ? planned : placeholder(planned, binding);
  const OperandTile& tile = is_a ? blueprint.a : blueprint.b;
  slot = make_slot(view);
  slot.value = tensor.value;
  if (blueprint.signature.needs(is_a ? Operand::A : Operand::B).by_threads()) {
    slot.keep_spare(ThreadCopy{call.operand_states[matrix], static_cast<int>(tensor.picked_among), is_aligned(view)});
    return {};
  }
  const bool own_matrices = slot.batch_stride != 0 || call.batch_count == 1;
  // A box must not evict a cache line that another box has yet to read its part of.
  const bool whole_lines = (slot.line_stride | tile.part_length() * tile.layout.element_bytes) % 128 == 0;
  const bool own_bytes = tile.part_length() >= view.line_length() || (whole_lines && tile.layout.panel_bytes >= 128);
  slot.streams = (is_a ? plan.schedule.grid.n : plan.schedule.grid.m) == 1 && own_matrices && own_bytes &&
                 is_worth_streaming(1.0 * span(view) * size_of(view.type.element), binding.launch.device);
  if (blueprint.config.copy != Copy::Tma) return {};
  if (!tma_can_reach(view))
    return {StatusCode::NotSupported, "a line of %lld elements is too long for TMA", view.line_length()};
  // What follows a short line may be another matrix's.
  const bool is_long = view.line_length() * size_of(view.type.element) >= 1024;
  const bool reads_ahead = (slot.streams || is_long) && tile.k_major && slot.line_stride % 256 == 0;
  Box box{tile.layout, tile.box_lines(), reads_ahead, blueprint.arithmetic.rounds_to_tf32};
  KUKRI_TRY(add_tensor_map(slot, view, box));
  const auto extent = static_cast<int>(is_a ? planned.rows : planned.columns);
  binding.operands.fit.last_boxes[is_a ? 0 : 1] = (extent - 1) / box.lines * box.lines;
  box.lines = extent % box.lines;
  return tile.trimmed && box.lines > 0 ? add_tensor_map(edge, view, box) : Status{};
}

KUKRI_HIDDEN inline Status bind_matrix(Binding& binding, int matrix, Slot& slot) {
  return bind_tiles(binding, matrix, binding.plan.matrices[matrix].view, slot,
                    binding.operands.slots[SlotOrder(binding.blueprint).edges + matrix]);
}

/// An encoded operand is read where it is, 16 bytes at a time.
inline Status check_records(const Call& call, const Tensor& operand, const char* name) {
  if (call.empty() || !operand.touched || reinterpret_cast<u64>(operand.view.data) % 16 == 0) return {};
  return {StatusCode::InvalidArgument, "%s is packed or compressed, and must be aligned to 16 bytes", name};
}

inline RepackJob repack_job(const OperandPlan& operand, const AnyView& source) {
  if (operand.packed_bytes == 0) return {};
  const s64 bytes = size_of(source.type.element);
  const RepackShape shape(static_cast<int>(bytes));
  // A tile is a multiple of 8 elements each way, so it also covers the padding of split lines.
  const s64 along =
      ceil_div<s64>(source.line_length(), (operand.spreads ? 1 : RepackShape::kSide) * shape.piece_length);
  const s64 across = ceil_div<s64>(source.lines(), RepackShape::kSide * shape.cell_lines);
  const s64 per_matrix =
      operand.spreads ? ceil_div<s64>(along * source.lines(), RepackShape::kThreads) : along * across;
  return {.source = make_slot(source),
          .target = static_cast<char*>(const_cast<void*>(operand.view.data)),
          .target_line_stride = operand.view.ld * bytes,
          .target_batch_stride = operand.view.batch_stride * bytes,
          .lines = static_cast<int>(source.lines()),
          .length = static_cast<int>(source.line_length()),
          .transposes = operand.view.type.layout != source.type.layout,
          .spreads = operand.spreads,
          .along = static_cast<u32>(along),
          .per_matrix = static_cast<u32>(per_matrix),
          .tiles = per_matrix * operand.view.batch_count};
}

template <>
struct PassPlan<RepackParams> {
  static constexpr Phase kPhase = Phase::BeforePiece;

  static Status enqueue(const Binding& binding, const Pass& pass) {
    if (!binding.plan.repacks()) return {};
    const Call& call = binding.call;
    RepackParams params{};
    for (int i = 0; i < call.matrix_count(); ++i) {
      if (!call.tensors[i].planner->packs_itself) params.jobs[i] = repack_job(binding.plan.matrices[i], call.stored(i));
    }
    return params.tiles() > 0 ? binding.launch(*pass.kernel, params.tiles(), 1, &params) : Status{};
  }
};

KUKRI_HIDDEN inline void describe(const AnyView& view, Place place, Call& call) {
  static constexpr TensorPlanner kPlanner{.bind = bind_matrix};
  call.add_operand(place, view, kPlanner);
}

template <class View>
void describe(const Conjugate<View>& operand, Place place, Call& call) {
  describe(operand.view, place, call);
}

template <class T>
Status bind_own([[maybe_unused]] Binding& binding, [[maybe_unused]] int matrix, [[maybe_unused]] Slot& slot) {
  if constexpr (requires { &T::bind; }) {
    const T& operand = *static_cast<const T*>(binding.call.tensors[matrix].owner);
    return operand.bind(slot, matrix == 0 ? binding.blueprint.a : binding.blueprint.b);
  }
  return {};
}

template <OwnOperand T>
void describe(const T& operand, Place place, Call& call) {
  static constexpr TensorPlanner kPlanner{.bind = bind_own<T>};
  AnyView view{.type = T::kType, .rows = static_cast<s64>(operand.rows), .columns = static_cast<s64>(operand.columns)};
  view.ld = view.line_length();
  if constexpr (requires { operand.batch_count; }) view.batch_count = operand.batch_count;
  call.add_operand(place, view, kPlanner).owner = &operand;
  call.has_known_parts = false;
}

}  // namespace detail
}  // namespace kukri
