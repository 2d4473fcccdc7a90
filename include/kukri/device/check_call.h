/// @file
/// Refuses calls whose tensors do not fit together, before anything is launched.
#pragma once

#include <kukri/core/index_list.h>
#include <kukri/device/call.h>
#include <kukri/device/check_view.h>
#include <kukri/device/options.h>
#include <kukri/device/overlap.h>

namespace kukri::detail {

/// What messages call a tensor. A port is "C" or "D" if it is a matrix and the only input or output, and else such as
/// "input 1" or "output 0".
struct TensorName {
  char text[48];

  TensorName(const Call& call, int index) {
    const Signature& signature = *call.signature;
    const int port = index - Call::kFirstPort;
    if (port < 0) {
      __builtin_strcpy(__builtin_stpcpy(text, call.tensors[index].prefix), call.tensors[index].name);
      return;
    }
    int inputs = 0;
    while (!signature.ports[inputs].is_output()) ++inputs;
    const bool input = port < inputs;
    if (signature.ports[port].is_matrix() && (input ? inputs : signature.port_count - inputs) == 1) {
      __builtin_strcpy(text, input ? "C" : "D");
      return;
    }
    const int number = input ? port : port - inputs;
    const char digits[] = {'1', static_cast<char>('0' + number % 10), '\0'};
    __builtin_strcpy(__builtin_stpcpy(text, input ? "input " : "output "), digits + (number < 10 ? 1 : 0));
  }
};

/// A gives M and K, and B gives N.
inline Status check_extent(const char* name, s64 extent, const char* unit, Axis axis, const Call& call) {
  return check_match(name, extent, unit, call.tensors[axis == Axis::N ? 1 : 0].name, call.extent(axis),
                     axis == Axis::M ? "rows" : "columns");
}

/// For a matrix that has one element for each block.
inline Status check_blocks(const Call& call, const Tensor& tensor, const char* name) {
  const AnyView& view = tensor.view;
  const auto [m, n] = tensor.block;
  const s64 rows = ceil_div<s64>(call.extent(tensor.down), m);
  const s64 columns = ceil_div<s64>(call.extent(tensor.across), n);
  if (view.rows == rows && view.columns == columns) return {};
  return {StatusCode::InvalidArgument,
          "%s is %lld x %lld, but blocks of %d x %d need %lld x %lld",
          name,
          view.rows,
          view.columns,
          m,
          n,
          rows,
          columns};
}

/// A matrix is one if the problems divide it, and else there is one for each. An input may have one for all.
inline Status check_matrix(const Call& call, const Tensor& tensor, const char* name, bool is_input) {
  const AnyView& view = tensor.view;
  if (tensor.block == GridShape{1, 1}) {
    KUKRI_TRY(check_extent(name, view.rows, "rows", tensor.down, call));
    KUKRI_TRY(check_extent(name, view.columns, "columns", tensor.across, call));
  } else {
    KUKRI_TRY(check_blocks(call, tensor, name));
  }
  const bool divided = tensor.spans(call.signature->divided());
  if (view.batch_count == 1 && (is_input || divided)) return {};
  if (divided) {
    return {StatusCode::InvalidArgument, "%s has %lld matrices, but it must be one, since the %s divide it", name,
            view.batch_count, call.problems->noun};
  }
  return check_match(name, view.batch_count, "matrices", call.problems->owner, call.batch_count, call.problems->noun);
}

inline Status check_tensor(const Call& call, int index) {
  const Tensor& tensor = call.tensors[index];
  const PortType* const port = index >= Call::kFirstPort ? &call.signature->ports[index - Call::kFirstPort] : nullptr;
  if (tensor.planner == nullptr || (port != nullptr && !tensor.touched)) return {};
  const TensorName name(call, index);
  const bool is_output = port != nullptr && port->is_output();
  if (tensor.planner->check != nullptr) KUKRI_TRY(tensor.planner->check(call, tensor, name.text));
  if (tensor.down != Axis::None && !tensor.planner->has_own_extents)
    KUKRI_TRY(check_matrix(call, tensor, name.text, !is_output));
  const bool is_used = call.empty() ? is_output && (port->reduces() || call.fills_outputs) : tensor.touched;
  if (!is_used || tensor.owner != nullptr) return {};
  KUKRI_TRY(check_memory(name.text, call.stored(index)));
  return is_output ? check_distinct(name.text, tensor.view) : Status{};
}

/// Where a pointer array points is known only on the device.
inline bool share_elements(const AnyView& x, const AnyView& y) {
  return !x.empty() && !y.empty() && !x.indirect && !y.indirect && overlap(Footprint::of(x), Footprint::of(y));
}

/// For the list that a tensor brings. Its entries are in device memory, where kernels skip those that name nothing.
inline Status check_indices(const Call& call, const IndexList& list, const char* owner) {
  if (list.count < 0 || list.count > kMaxExtent)
    return {StatusCode::InvalidArgument, "%s has %d indices; it must be from 0 to %lld", owner, list.count, kMaxExtent};
  if (list.count == 0) return {};
  if (list.data == nullptr || reinterpret_cast<u64>(list.data) % list.bytes != 0)
    return {StatusCode::InvalidArgument, "the indices of %s are at %p, which is null or misaligned", owner, list.data};
  const AnyView view{{list.bytes == 8 ? DataType::F64 : DataType::S32}, list.data, 1, list.count, list.count};
  for (int port = 0; port < call.signature->port_count; ++port) {
    const AnyView& output = call.port(port).view;
    // An output that makes no sense gets its own error.
    if (!call.signature->ports[port].is_output() || !check_extents("", output).ok() || !check_memory("", output).ok() ||
        !share_elements(output, view))
      continue;
    return {StatusCode::InvalidArgument, "%s shares elements with the indices of %s",
            TensorName(call, Call::kFirstPort + port).text, owner};
  }
  return {};
}

/// Blocks run in any order, so what one writes no other may read or write.
inline Status check_sharing(const Call& call, int output) {
  const Tensor& written = call.tensors[output];
  for (int index = 0; index < output; ++index) {
    const Tensor& other = call.tensors[index];
    if (other.planner == nullptr || !other.touched || other.owner != nullptr) continue;
    const bool is_read_first =
        index >= Call::kFirstPort ? !call.signature->ports[index - Call::kFirstPort].is_output() : other.overwritten;
    const bool may_coincide =
        is_read_first && other.down != Axis::None && written.down != Axis::None && written.block == other.block;
    if ((may_coincide && coincide(written.view, other.view)) || !share_elements(written.view, call.stored(index)))
      continue;
    return {StatusCode::InvalidArgument, "%s shares elements with %s%s", TensorName(call, output).text,
            TensorName(call, index).text, may_coincide ? " without being the same matrix" : ""};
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

inline Status check_call(const Call& call, const Options& options) {
  KUKRI_TRY(check_options(options));
  if (call.problems->check != nullptr) KUKRI_TRY(call.problems->check(call));
  // The matrices come first, since everything is measured against them.
  for (int index = 0; index < call.tensor_count(); ++index) {
    const Tensor& tensor = call.tensors[index];
    if (tensor.down != Axis::None && (tensor.touched || index < Call::kFirstPort))
      KUKRI_TRY(check_extents(TensorName(call, index).text, tensor.view));
  }
  for (int index = 0; index < call.tensor_count(); ++index) KUKRI_TRY(check_tensor(call, index));
  for (int port = 0; port < call.signature->port_count && !call.empty(); ++port) {
    if (call.signature->ports[port].is_output()) KUKRI_TRY(check_sharing(call, Call::kFirstPort + port));
  }
  return {};
}

}  // namespace kukri::detail
