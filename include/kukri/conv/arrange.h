/// @file
/// Turns a convolution that has passed its checks into a batch of products.
#pragma once

#include <kukri/conv/checks.h>
#include <kukri/conv/make_walk.h>

namespace kukri::detail {

/// Calls `test(type, view)` for each port that is read or written, and tells whether all pass.
template <class Test>
bool all_ports(const Call& call, Test test) {
  for (int port = 0; port < call.signature->port_count; ++port) {
    if (call.port(port).touched && !test(call.signature->ports[port], call.port(port).view)) return false;
  }
  return true;
}

/// Whether a port gives every element the same, and so does not care which rows and columns are what.
inline bool is_uniform(const PortType& type) {
  return !type.own && !type.reduces() && (type.kind == PortKind::PerMatrix || type.kind == PortKind::Lookup);
}

/// Whether a port moves the whole rows of the caller's matrix.
inline bool moves_rows(const PortType& type) {
  return type.is_staged() && !type.deferred && type.matrix.layout == RowMajor;
}

/// Where the filter moves by whole runs of pixels along the width, each run counts as one pixel with more channels.
/// So the three channels of 16 x 16 patches become 48, which are aligned.
inline void fold_pixels(ConvShape& shape, Call& call) {
  ConvShape::Side& side = shape.sides[0];
  const int run = common_divisor(common_divisor(side.stride, side.filter), common_divisor(side.before, side.input));
  if (run == 1 || side.dilation > 1 || shape.groups > 1 || s64{shape.channels} * run > kMaxExtent) return;
  if (shape.pass == ConvPass::DataGradient) {
    const auto is_dense = [&](const PortType& type, const AnyView& view) {
      return is_uniform(type) || (moves_rows(type) && view.ld == shape.channels);
    };
    if (call.signature->functor_columns > 1 || !all_ports(call, is_dense)) return;
    for (int port = 0; port < call.signature->port_count; ++port) {
      AnyView& view = call.tensors[Call::kFirstPort + port].view;
      if (!call.signature->ports[port].is_matrix() || !call.port(port).touched) continue;
      view.rows /= run;
      view.ld = view.columns *= run;
    }
  } else {
    s64& ld = call.tensors[shape.pass == ConvPass::Forward ? 0 : 1].view.ld;
    if (ld != shape.channels) return;
    ld *= run;
  }
  shape.filter_channels = shape.channels *= run;
  side = {side.input / run, side.filter / run, side.output, side.stride / run, 1, side.before / run};
}

/// Whether a data gradient has strides, and an epilogue that can take its pixels phase by phase.
inline bool has_phases(const ConvShape& shape, const Call& call) {
  using Side = ConvShape::Side;
  if (shape.pass != ConvPass::DataGradient || shape.times(1, &Side::stride) == 1 || shape.times(1, &Side::input) == 0 ||
      shape.times(shape.groups, &Side::stride) > kMaxExtent)
    return false;
  for (const Side& side : shape.sides) {
    if (side.stride > Phases::kMostStride || side.filter > Phases::kMostTaps) return false;
  }
  return all_ports(call, [&](const PortType& type, const AnyView& /*view*/) {
    const bool per_channel = type.kind == PortKind::PerColumn && !type.own && !type.reduces();
    return moves_rows(type) || is_uniform(type) || (per_channel && shape.groups == 1);
  });
}

/// Cuts a port's tensor into the parts of `groups` along `axis`. Each part serves `phases` problems.
inline void cut_port(Tensor& port, bool reduces, Axis axis, int groups, int phases) {
  AnyView& view = port.view;
  if (port.down != Axis::None) {
    (axis == Axis::M ? view.rows : view.columns) /= groups;
    view.batch_count = groups;
    view.batch_stride = 0;
    if (groups > 1) view.batch_stride = axis == Axis::M ? view.offset(view.rows, 0) : view.offset(0, view.columns);
    return;
  }
  const bool is_cut = port.spans(axis) && groups > 1;
  if (is_cut) view.columns /= groups;
  view.batch_stride = is_cut ? view.columns : 0;
  view.batch_count = reduces && !is_cut ? 1 : groups * phases;
}

/// Gives the operands the extents of one problem, and the ports a part for each.
inline void cut_into_problems(const ConvShape& shape, const Walk& walk, Call& call) {
  const Axis axis = grouped_axis(shape);
  const int phases = larger(1, walk.phases.count);
  auto [m, n, k] = shape.product().values;
  (axis == Axis::M ? m : n) /= shape.groups;
  if (shape.phased) {
    m = shape.images;
    for (const Walk::Side& side : walk.sides) m *= side.places;
    k = most_taps(walk) * walk.channels;
  }
  AnyView& a = call.tensors[0].view;
  AnyView& b = call.tensors[1].view;
  a.rows = m;
  a.columns = b.rows = k;
  b.columns = n;
  call.batch_count = s64{shape.groups} * phases;
  for (int port = 0; port < call.signature->port_count && call.batch_count > 1; ++port) {
    Tensor& tensor = call.tensors[Call::kFirstPort + port];
    if (tensor.touched) cut_port(tensor, call.signature->ports[port].reduces(), axis, shape.groups, phases);
  }
}

}  // namespace kukri::detail
