/// @file
/// Refuses views that make no sense on their own.
#pragma once

#include <kukri/core/matrix_view.h>
#include <kukri/core/status.h>

namespace kukri {

/// The largest M, N, K or batch count. Coordinates are 32-bit, and the last cluster's tiles may overhang the matrix.
inline constexpr s64 kMaxExtent = (s64{1} << 31) - (s64{1} << 13);

namespace detail {

/// The most bytes that one operand may span.
inline constexpr s64 kMaxSpanBytes = s64{1} << 40;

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

}  // namespace detail
}  // namespace kukri
