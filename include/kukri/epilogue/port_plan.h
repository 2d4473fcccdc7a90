/// @file
/// The host side of an epilogue's ports.
#pragma once

#include <kukri/choice/launch_load.h>
#include <kukri/epilogue/ports.h>
#include <kukri/reduction/plan.h>

namespace kukri::detail {

inline Status check_port(const Call& /*call*/, const Tensor& port, const char* name) {
  if (port.view.columns < 0 && port.down == Axis::None) return check_extents(name, port.view);
  if (port.view.type.conjugate) return {StatusCode::NotSupported, "%s is conjugated, which only A and B can be", name};
  return {};
}

/// The slot's value is where a piece lies in the whole.
inline Status bind_coordinates(Binding& binding, int /*index*/, Slot& slot) {
  __builtin_memcpy(&slot.value, &binding.call.origin, sizeof(ElementIndex));
  return {};
}

/// Gives the slot of a store a tensor map, if TMA can write `view`.
KUKRI_HIDDEN inline Status map_store(const Binding& binding, int port, const AnyView& view, Slot& slot) {
  const PortType& type = binding.blueprint.signature.ports[port];
  const TileLayout& layout = binding.blueprint.epilogue.buffers[port].layout;
  const bool by_tma = binding.blueprint.specialized() && type.kind == PortKind::Store && type.is_staged() &&
                      layout.panel_bytes >= 16 && view.lines() >= layout.lines && view.line_length() >= layout.length &&
                      tma_can_reach(view);
  return by_tma ? add_tensor_map(slot, view, {layout, layout.lines}) : Status{};
}

KUKRI_HIDDEN inline Status bind_port(Binding& binding, int index, Slot& slot) {
  const Tensor& tensor = binding.call.tensors[index];
  if (!tensor.touched || tensor.view.empty()) return {};
  // With this much traffic, an output is gone from L2 before it is read, so it need not push the operands out.
  slot.streams = PortLoad(binding.call).bytes > binding.launch.device.l2_bytes;
  return map_store(binding, index - Call::kFirstPort, tensor.view, slot);
}

/// The call has its operands and its number of problems.
KUKRI_HIDDEN inline Tensor& describe_port(const AnyPort& port, int number, Call& call) {
  static constexpr TensorPlanner kPlain{.check = check_port, .bind = bind_port};
  static constexpr TensorPlanner kCoordinates{.bind = bind_coordinates};
  const PortType& type = call.signature->ports[number];
  Tensor& tensor =
      call.tensors[Call::kFirstPort + number] = {.planner = &kPlain, .view = port.view, .value = port.value};
  call.has_known_parts &= !type.own;
  if (port.describe != nullptr) {
    port.describe(tensor, call);
    return tensor;
  }
  if (type.is_matrix() || type.kind == PortKind::PerBlock) {
    tensor.block = {1, type.block};
    tensor.down = Axis::M;
    tensor.across = Axis::N;
    return tensor;
  }
  if (!type.own && type.kind == PortKind::Coordinates) tensor.planner = &kCoordinates;
  tensor.across = type.kind == PortKind::PerRow ? Axis::M : type.kind == PortKind::PerColumn ? Axis::N : Axis::None;
  AnyView& view = tensor.view;
  view.rows = type.kind == PortKind::Coordinates || port.by_value ? 0 : 1;
  if (type.kind != PortKind::Lookup) view.columns = call.extent(tensor.across);
  view.batch_count = call.batch_count;
  if (type.reduces()) describe_reduction(type, call, tensor);
  return tensor;
}

}  // namespace kukri::detail
