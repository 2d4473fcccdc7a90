/// @file
/// Refuses calls whose operands do not fit together, before anything is launched.
#pragma once

#include <kukri/device/call.h>
#include <kukri/device/check_view.h>
#include <kukri/device/overlap.h>

namespace kukri::detail {

using kukri::name_of;

inline const char* name_of(Operand operand, const Call& call) {
  if (operand == Operand::A) return "A";
  return operand == Operand::Up ? "B's up matrix" : call.signature.gated() ? "B's gate" : "B";
}

/// What messages call a port: "C" and "D" for matrices that are the only input or output, else "input 1" or "output 0".
struct PortName {
  char text[24];

  PortName(const Signature& signature, int port) {
    int inputs = 0;
    while (!signature.ports[inputs].is_output()) ++inputs;
    const bool input = port < inputs;
    if (signature.ports[port].is_matrix() && (input ? inputs : signature.port_count - inputs) == 1) {
      __builtin_strcpy(text, input ? "C" : "D");
    } else {
      std::snprintf(text, sizeof text, "%s %d", input ? "input" : "output", input ? port : port - inputs);
    }
  }
};

/// A tensor has one matrix if the groups divide it, and else one for each of the batch. An input may have one for all.
inline Status check_batch(const char* name, const AnyView& view, const Call& call, bool divided, bool input) {
  if (view.batch_count == 1 && (input || divided)) return {};
  if (divided) {
    return {StatusCode::InvalidArgument, "%s has %lld matrices, but it must be one, since the groups divide it", name,
            view.batch_count};
  }
  return check_match(name, view.batch_count, "matrices", call.grouped() ? "A" : "D", call.batch_count(),
                     call.grouped() ? "groups" : "matrices");
}

inline Status check_port(const Call& call, int port) {
  if (call.is_unread(port)) return {};
  const PortName name(call.signature, port);
  const PortType& type = call.signature.ports[port];
  const AnyView view = call.port_view(port);
  KUKRI_TRY(check_extents(name.text, view));
  if (view.type.conjugate) return {StatusCode::NotSupported, "%s is conjugated, which only A and B can be", name.text};
  if (type.is_matrix()) {
    KUKRI_TRY(check_match(name.text, view.rows, "rows", "A", call.a.rows, "rows"));
    KUKRI_TRY(check_match(name.text, view.columns, "columns", name_of(Operand::B, call), call.b.columns, "columns"));
    KUKRI_TRY(check_batch(name.text, view, call, call.signature.grouping() == Grouping::AlongM, !type.is_output()));
  }
  if (call.empty() && !type.reduces() && !(call.zeroes_rest() && type.is_output())) return {};
  KUKRI_TRY(check_memory(name.text, view));
  return type.is_output() ? check_distinct(name.text, view) : Status{};
}

inline Status check_scales(const Call& call, Operand operand) {
  const bool is_a = operand == Operand::A;
  const AnyView& scales = call.scales[static_cast<int>(operand)];
  char name[48];
  std::snprintf(name, sizeof name, "the scale matrix of %s", name_of(operand, call));
  if (scales.type.element != DataType::F32)
    return {StatusCode::InvalidArgument, "%s holds %s; it must hold f32", name, name_of(scales.type.element)};
  const s64 block = call.signature.scale_block(operand);
  const s64 across = ceil_div(is_a ? call.a.rows : call.b.columns, block);
  const s64 along = ceil_div<s64>(call.a.columns, kScaleDepth);
  if (scales.rows != (is_a ? across : along) || scales.columns != (is_a ? along : across)) {
    return {StatusCode::InvalidArgument,
            "%s is %lld x %lld, but blocks of %lld x %lld need %lld x %lld",
            name,
            scales.rows,
            scales.columns,
            is_a ? block : kScaleDepth,
            is_a ? kScaleDepth : block,
            is_a ? across : along,
            is_a ? along : across};
  }
  KUKRI_TRY(check_batch(name, scales, call, is_a && call.grouped(), true));
  return call.empty() || !call.reads_operands ? Status{} : check_memory(name, scales);
}

/// Packed weights are read where they are, 16 bytes at a time.
inline Status check_packed(const char* name, const AnyView& words) {
  if (reinterpret_cast<u64>(words.data) % 16 != 0)
    return {StatusCode::InvalidArgument, "the packed weights of %s must be aligned to 16 bytes", name};
  return check_memory(name, words);
}

inline Status check_operand(const Call& call, Operand operand) {
  const char* const name = name_of(operand, call);
  const bool is_a = operand == Operand::A;
  const bool divided = is_a ? call.grouped() : call.signature.grouping() == Grouping::AlongK;
  KUKRI_TRY(check_batch(name, call.operand(operand), call, divided, true));
  if (call.signature.scaled()) KUKRI_TRY(check_scales(call, operand));
  if (call.empty() || !call.reads_operands) return {};
  return (!is_a && call.signature.quantized() ? check_packed : check_memory)(name, call.stored(operand));
}

/// Where a pointer array points is known only on the device.
inline bool share_elements(const AnyView& x, const AnyView& y) {
  return !x.empty() && !y.empty() && !x.indirect && !y.indirect && overlap(Footprint::of(x), Footprint::of(y));
}

/// Blocks run in any order, so what one writes no other may read or write.
inline Status check_sharing(const Call& call, int output) {
  const AnyView view = call.port_view(output);
  const auto refusal = [&](const char* other, const char* remark) {
    return Status{StatusCode::InvalidArgument, "%s shares elements with %s%s", PortName(call.signature, output).text,
                  other, remark};
  };
  for (int i = 0; i < call.operand_count() && call.reads_operands; ++i) {
    const auto operand = static_cast<Operand>(i);
    if (share_elements(view, call.stored(operand))) return refusal(name_of(operand, call), "");
    if (share_elements(view, call.scales[i])) return refusal("the scales of ", name_of(operand, call));
  }
  for (int port = 0; port < output; ++port) {
    const PortType& type = call.signature.ports[port];
    const bool may_coincide = type.is_matrix() && !type.is_output() && call.signature.ports[output].is_matrix();
    if (call.is_unread(port) || (may_coincide && coincide(view, call.ports[port].view))) continue;
    if (share_elements(view, call.port_view(port))) {
      return refusal(PortName(call.signature, port).text, may_coincide ? " without being the same matrix" : "");
    }
  }
  return {};
}

inline Status check_options(const Options& options) {
  if (options.max_sms < 0)
    return {StatusCode::InvalidArgument, "max_sms is %d; it must not be negative", options.max_sms};
  if (options.workspace == nullptr && options.workspace_bytes != 0) {
    return {StatusCode::InvalidArgument, "the workspace is null but workspace_bytes is %zu", options.workspace_bytes};
  }
  return {};
}

inline Status check_groups(const Groups& groups) {
  if (groups.count < 0)
    return {StatusCode::InvalidArgument, "A has %d groups; the count must not be negative", groups.count};
  if (groups.count > 0 && groups.values == nullptr)
    return {StatusCode::InvalidArgument, "A has %d groups, but their array is null", groups.count};
  return {};
}

inline Status check_call(const Call& call, const Options& options) {
  KUKRI_TRY(check_options(options));
  KUKRI_TRY(check_groups(call.groups));
  KUKRI_TRY(check_extents("A", call.a));
  for (int i = 1; i < call.operand_count(); ++i) {
    const char* const name = name_of(static_cast<Operand>(i), call);
    const AnyView& view = call.operand(static_cast<Operand>(i));
    KUKRI_TRY(check_extents(name, view));
    KUKRI_TRY(check_match(name, view.rows, "rows", "A", call.a.columns, "columns"));
    KUKRI_TRY(check_match(name, view.columns, "columns", "the gate", call.b.columns, "columns"));
  }
  // D comes first, since the other ports are measured against it.
  for (int port = call.signature.port_count - 1; port >= 0; --port) KUKRI_TRY(check_port(call, port));
  for (int i = 0; i < call.operand_count(); ++i) KUKRI_TRY(check_operand(call, static_cast<Operand>(i)));
  for (int port = 0; port < call.signature.port_count && !call.empty(); ++port) {
    if (call.signature.ports[port].is_output()) KUKRI_TRY(check_sharing(call, port));
  }
  return {};
}

}  // namespace kukri::detail
