/// @file
/// Fills in the slots through which a planned launch finds its tensors.
#pragma once

#include <kukri/core/repack_job.h>
#include <kukri/device/launch_load.h>
#include <kukri/device/workspace.h>
#include <kukri/threadblock/operands.h>

namespace kukri::detail {

/// Stands in for an operand that is not read, since a tensor map needs an address even for boxes that lie outside it.
inline AnyView placeholder(const AnyView& operand, const Call& call) {
  const char* const d = static_cast<const char*>(call.ports[call.signature.port_count - 1].view.data);
  return {.type = operand.type, .data = d - reinterpret_cast<u64>(d) % 16, .rows = 1, .columns = 1};
}

inline Slot scale_slot(const Call& call, Operand operand) {
  const AnyView& view = call.scales[static_cast<int>(operand)];
  Slot slot = make_slot(view);
  const s64 down = view.offset(1, 0) * s64{sizeof(f32)};
  const s64 across = view.offset(0, 1) * s64{sizeof(f32)};
  slot.line_stride = operand == Operand::A ? down : across;
  slot.scale_stride = operand == Operand::A ? across : down;
  return slot;
}

/// Fills in the operand's own among the kernel's `slots`.
KUKRI_HIDDEN inline Status bind_operand(Slot* slots, Operand operand, const LaunchPlan& plan,
                                        const Blueprint& blueprint, const Call& call, const DeviceInfo& device) {
  const bool is_a = operand == Operand::A;
  const SlotOrder order(blueprint);
  const auto number = static_cast<int>(operand);
  if (call.signature.scaled()) slots[order.scales + number] = scale_slot(call, operand);
  const AnyView& planned = plan.of(operand).view;
  const AnyView view = call.shape().k > 0 ? planned : placeholder(planned, call);
  const OperandTile& tile = blueprint.tile(operand);
  Slot& slot = slots[number] = make_slot(view);
  slot.value[0] = planned.batch_count;
  // A smaller operand may well be in L2 for the caller's next use.
  const bool own_matrices = slot.batch_stride != 0 || call.batch_count() == 1;
  // A box must not evict a cache line that another box has yet to read its part of.
  const bool whole_lines = (slot.line_stride | tile.part_length() * tile.layout.element_bytes) % 128 == 0;
  const bool own_bytes = tile.part_length() >= view.line_length() || (whole_lines && tile.layout.panel_bytes >= 128);
  slot.streams = (is_a ? plan.schedule.grid.n : plan.schedule.grid.m) == 1 && own_matrices && own_bytes &&
                 span(view) * size_of(view.type.element) > device.l2_bytes / 4;
  if (blueprint.config.copy != Copy::Tma) return {};
  if (!tma_can_reach(view))
    return {StatusCode::NotSupported, "a line of %lld elements is too long for TMA", view.line_length()};
  const bool reads_ahead = slot.streams && tile.k_major && slot.line_stride % 256 == 0;
  Box box{tile.layout, tile.box_lines(), reads_ahead, blueprint.arithmetic.rounds_to_tf32};
  KUKRI_TRY(add_tensor_map(slot, view, box));
  box.lines = static_cast<int>((is_a ? planned.rows : planned.columns) % box.lines);
  return tile.trimmed && box.lines > 0 ? add_tensor_map(slots[order.edges + number], view, box) : Status{};
}

KUKRI_HIDDEN inline Status bind_port(Slot& slot, int port, const Blueprint& blueprint, const Call& call,
                                     const DeviceInfo& device, char* partials) {
  if (call.signature.ports[port].reduces()) {
    slot =
        ReductionPlan(call.whole != nullptr ? *call.whole : call, port, blueprint.epilogue).slot(partials, call.origin);
    return {};
  }
  slot.value = call.ports[port].value;
  if (call.signature.ports[port].kind == PortKind::Coordinates) {
    __builtin_memcpy(&slot.value, &call.origin, sizeof call.origin);
    return {};
  }
  const AnyView view = call.port_view(port);
  if (call.is_unread(port) || view.empty()) return {};
  const TileLayout& layout = blueprint.epilogue.buffers[port].layout;
  slot = make_slot(view);
  // With this much traffic, an output is gone from L2 before it is read, so it need not push the operands out.
  slot.streams = PortLoad(call).bytes > device.l2_bytes;
  const bool by_tma = blueprint.specialized() && call.signature.ports[port].kind == PortKind::Store &&
                      layout.panel_bytes >= 16 && view.lines() >= layout.lines && view.line_length() >= layout.length &&
                      tma_can_reach(view);
  return by_tma ? add_tensor_map(slot, view, {layout, layout.lines}) : Status{};
}

/// Gives a packed operand its place in the workspace, and returns the job that fills it.
inline RepackJob place_operand(OperandPlan& operand, const AnyView& source, Scratch& scratch) {
  if (operand.packed_bytes == 0) return {};
  char* const target = scratch.take(operand.packed_bytes);
  operand.view.data = target;
  const s64 bytes = size_of(source.type.element);
  const RepackShape shape(static_cast<int>(bytes));
  // A tile is a multiple of 8 elements each way, so it also covers the padding of split lines.
  const s64 along =
      ceil_div<s64>(source.line_length(), (operand.spreads ? 1 : RepackShape::kSide) * shape.piece_length);
  const s64 across = ceil_div<s64>(source.lines(), RepackShape::kSide * shape.cell_lines);
  const s64 per_matrix =
      operand.spreads ? ceil_div<s64>(along * source.lines(), RepackShape::kThreads) : along * across;
  return {.source = make_slot(source),
          .target = target,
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

}  // namespace kukri::detail
