/// @file
/// Refuses calls whose operands make no sense, before anything is launched.
#pragma once

#include <kukri/core/status.h>
#include <kukri/device/call.h>
#include <kukri/device/overlap.h>

namespace kukri {

/// The largest M, N, K or batch count. Coordinates are 32-bit, and the last cluster's tiles may overhang the matrix.
inline constexpr s64 kMaxExtent = (s64{1} << 31) - (s64{1} << 13);

/// The most bytes that one operand may span.
inline constexpr s64 kMaxSpanBytes = s64{1} << 40;

namespace detail {

inline bool is_vector(PortKind kind) { return kind == PortKind::PerRow || kind == PortKind::PerColumn; }

/// What messages call a port: "C" and "D" if they are the only ones of their kind, else "input 1" or "output 0".
struct PortName {
  char text[24];

  PortName(const Signature& signature, int port) {
    int inputs = 0;
    while (signature.ports[inputs].kind != PortKind::Store) ++inputs;
    const bool input = port < inputs;
    const bool alone = input ? inputs == 1 && !is_vector(signature.ports[0].kind) : signature.port_count == inputs + 1;
    if (alone) {
      __builtin_strcpy(text, input ? "C" : "D");
    } else {
      std::snprintf(text, sizeof text, "%s %d", input ? "input" : "output", input ? port : port - inputs);
    }
  }
};

/// Elements from the first of a non-empty view to just past its last. Extents and strides are not negative.
inline __int128 span(const AnyView& view) {
  return static_cast<__int128>(view.batch_count - 1) * view.batch_stride +
         static_cast<__int128>(view.lines() - 1) * view.ld + view.line_length();
}

inline Status check_extents(const char* name, const AnyView& view) {
  const struct {
    const char* what;
    s64 value;
  } extents[] = {{"row count", view.rows}, {"column count", view.columns}, {"batch count", view.batch_count}};
  for (const auto& [what, value] : extents) {
    if (value < 0 || value > kMaxExtent) {
      return {
          StatusCode::InvalidArgument, "%s has a %s of %lld; it must be from 0 to %lld", name, what, value, kMaxExtent};
    }
  }
  return {};
}

/// Checks the memory of a view that will be read or written.
inline Status check_memory(const char* name, const AnyView& view) {
  if (view.empty()) return {};
  const int bytes = size_of(view.type.element);
  const int alignment = view.indirect ? sizeof(void*) : bytes;
  if (view.data == nullptr) return {StatusCode::InvalidArgument, "%s is null but not empty", name};
  if (reinterpret_cast<u64>(view.data) % alignment != 0) {
    return {StatusCode::InvalidArgument, "%s is at %p, which is not aligned to its %d-byte elements", name, view.data,
            alignment};
  }
  if (view.ld < 0 || (view.batch_count > 1 && view.batch_stride < 0)) {
    return {StatusCode::InvalidArgument, "%s has a %s of %lld; it must not be negative", name,
            view.ld < 0 ? "leading dimension" : "batch stride", view.ld < 0 ? view.ld : view.batch_stride};
  }
  if (span(view) * bytes >= kMaxSpanBytes) {
    return {StatusCode::InvalidArgument,
            "%s (%lld x %lld, leading dimension %lld, batch of %lld) spans 2^40 bytes or more, which is the limit",
            name,
            view.rows,
            view.columns,
            view.ld,
            view.batch_count};
  }
  return {};
}

inline Status check_match(const char* name, s64 extent, const char* unit, const char* other, s64 other_extent,
                          const char* other_unit) {
  if (extent == other_extent) return {};
  return {StatusCode::InvalidArgument,
          "%s has %lld %s but %s has %lld %s",
          name,
          extent,
          unit,
          other,
          other_extent,
          other_unit};
}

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

/// Refuses an output in which two elements have one address.
inline Status check_distinct(const char* name, const AnyView& view) {
  if (view.empty()) return {};
  if (view.lines() > 1 && view.ld < view.line_length()) {
    return {StatusCode::InvalidArgument,
            "%s overlaps itself: its leading dimension is %lld but its %s are %lld long",
            name,
            view.ld,
            view.type.layout == RowMajor ? "rows" : "columns",
            view.line_length()};
  }
  // Matrices either follow one another or, as the heads of an attention output do, interleave line by line.
  AnyView one = view;
  one.batch_count = 1;
  const bool follow = view.batch_stride >= span(one);
  const bool interleave =
      view.batch_stride >= view.line_length() &&
      static_cast<__int128>(view.batch_count - 1) * view.batch_stride + view.line_length() <= view.ld;
  if (view.batch_count > 1 && !view.indirect && !follow && !interleave) {
    return {StatusCode::InvalidArgument,
            "%s overlaps itself: with a batch stride of %lld, its matrices neither follow one another nor interleave "
            "by lines",
            name, view.batch_stride};
  }
  return {};
}

/// A port's tensor with its extents filled in: a vector is one row, for each matrix of the batch.
inline AnyView port_view(const Call& call, int port) {
  AnyView view = call.ports[port];
  const PortKind kind = call.signature.ports[port].kind;
  if (is_vector(kind)) {
    view.rows = 1;
    view.columns = kind == PortKind::PerRow ? call.d().rows : call.d().columns;
    view.batch_count = call.batch_count();
  }
  return view;
}

inline bool is_unread(const Call& call, int port) {
  return call.signature.ports[port].kind == PortKind::PerElement && !call.reads_inputs;
}

inline Status check_port(const Call& call, int port) {
  if (is_unread(call, port)) return {};
  const PortName name(call.signature, port);
  const PortKind kind = call.signature.ports[port].kind;
  const AnyView view = port_view(call, port);
  KUKRI_TRY(check_extents(name.text, view));
  if (view.type.conjugate) return {StatusCode::NotSupported, "%s is conjugated, which only A and B can be", name.text};
  if (!is_vector(kind)) {
    KUKRI_TRY(check_match(name.text, view.rows, "rows", "A", call.a.rows, "rows"));
    KUKRI_TRY(check_match(name.text, view.columns, "columns", "B", call.b.columns, "columns"));
    KUKRI_TRY(check_batch(name.text, view, call, call.signature.grouping == Grouping::AlongM, kind != PortKind::Store));
  }
  if (call.empty()) return {};
  KUKRI_TRY(check_memory(name.text, view));
  return kind == PortKind::Store ? check_distinct(name.text, view) : Status{};
}

/// Where a pointer array points is known only on the device.
inline bool share_elements(const AnyView& x, const AnyView& y) {
  return !x.empty() && !y.empty() && !x.indirect && !y.indirect && overlap(Footprint::of(x), Footprint::of(y));
}

/// Blocks run in any order, so what one writes no other may read or write.
inline Status check_sharing(const Call& call, int output) {
  const AnyView& view = call.ports[output];
  const auto refusal = [&](const char* other, const char* remark) {
    return Status{StatusCode::InvalidArgument, "%s shares elements with %s%s", PortName(call.signature, output).text,
                  other, remark};
  };
  if (call.reads_operands && share_elements(view, call.a)) return refusal("A", "");
  if (call.reads_operands && share_elements(view, call.b)) return refusal("B", "");
  for (int port = 0; port < output; ++port) {
    const PortKind kind = call.signature.ports[port].kind;
    const bool may_coincide = kind == PortKind::PerElement || kind == PortKind::Seed;
    if (is_unread(call, port) || (may_coincide && coincide(view, call.ports[port]))) continue;
    if (share_elements(view, port_view(call, port))) {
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
  KUKRI_TRY(check_extents("B", call.b));
  KUKRI_TRY(check_match("B", call.b.rows, "rows", "A", call.a.columns, "columns"));
  // D comes first, since the other ports are measured against it.
  for (int port = call.signature.port_count - 1; port >= 0; --port) KUKRI_TRY(check_port(call, port));
  KUKRI_TRY(check_batch("A", call.a, call, call.grouped(), true));
  KUKRI_TRY(check_batch("B", call.b, call, call.signature.grouping == Grouping::AlongK, true));
  if (call.empty()) return {};
  if (call.reads_operands) {
    KUKRI_TRY(check_memory("A", call.a));
    KUKRI_TRY(check_memory("B", call.b));
  }
  for (int port = 0; port < call.signature.port_count; ++port) {
    if (call.signature.ports[port].kind == PortKind::Store) KUKRI_TRY(check_sharing(call, port));
  }
  return {};
}

}  // namespace detail
}  // namespace kukri
