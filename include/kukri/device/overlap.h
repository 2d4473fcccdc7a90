/// @file
/// Tells exactly whether two views share memory. Comparing their spans would refuse disjoint blocks of one matrix.
#pragma once

#include <kukri/core/matrix_view.h>

namespace kukri::detail {

/// Runs of `width` bytes, repeated along up to two axes, the one with the longer stride first.
struct Footprint {
  struct Axis {
    s64 count = 1;
    s64 stride = 0;  ///< 0 if there is no such axis.
  };

  s64 start;
  s64 width;
  Axis outer{};
  Axis inner{};

  /// `view` is not empty and has passed `check_memory()`.
  static Footprint of(const AnyView& view) {
    const s64 bytes = size_of(view.type.element);
    const auto axis = [&](s64 count, s64 stride) {
      return count > 1 && stride > 0 ? Axis{count, stride * bytes} : Axis{};
    };
    const Axis lines = axis(view.lines(), view.ld);
    const Axis matrices = axis(view.batch_count, view.batch_stride);
    const bool by_matrix = matrices.stride >= lines.stride;
    return {reinterpret_cast<s64>(view.data), view.line_length() * bytes, by_matrix ? matrices : lines,
            by_matrix ? lines : matrices};
  }

  s64 end() const { return start + (outer.count - 1) * outer.stride + (inner.count - 1) * inner.stride + width; }

  /// One step of the outer axis.
  Footprint slab(s64 index) const { return {start + index * outer.stride, width, inner}; }
};

inline bool overlap(Footprint x, Footprint y) {
  if (x.end() <= y.start || y.end() <= x.start) return false;
  if (x.outer.stride < y.outer.stride) return overlap(y, x);
  if (x.outer.stride == 0) return true;
  if (x.outer.stride == y.outer.stride) {
    // Only the difference of the two indices matters.
    x.start -= (y.outer.count - 1) * y.outer.stride;
    x.outer.count += y.outer.count - 1;
    y = y.slab(0);
  }
  const s64 first = larger<s64>(0, (y.start - x.slab(0).end()) / x.outer.stride);
  for (s64 i = first; i < x.outer.count && x.slab(i).start < y.end(); ++i) {
    if (overlap(x.slab(i), y)) return true;
  }
  return false;
}

/// Whether the views are one matrix, element for element.
inline bool coincide(const AnyView& x, const AnyView& y) {
  return x.data == y.data && size_of(x.type.element) == size_of(y.type.element) && x.batch_count == y.batch_count &&
         (x.rows == 1 || x.offset(1, 0) == y.offset(1, 0)) && (x.columns == 1 || x.offset(0, 1) == y.offset(0, 1)) &&
         (x.batch_count == 1 || x.batch_stride == y.batch_stride);
}

}  // namespace kukri::detail
