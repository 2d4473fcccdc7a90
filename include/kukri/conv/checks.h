/// @file
/// Refuses convolutions that make no sense.
#pragma once

#include <kukri/conv/shape.h>
#include <kukri/device/check_call.h>

namespace kukri::detail {

inline Status check_range(const char* what, const char* axis, s64 value, int least) {
  if (least <= value && value <= kMaxExtent) return {};
  return {StatusCode::InvalidArgument,
          "%s%s is %lld%s; it must be from %d to %lld",
          what,
          axis,
          value,
          value > kMaxExtent ? " or more" : "",
          least,
          kMaxExtent};
}

inline Status check_side(const ConvShape::Side& side, const char* axis) {
  KUKRI_TRY(check_range("the input's extent", axis, side.input, 0));
  KUKRI_TRY(check_range("the filter's extent", axis, side.filter, 1));
  KUKRI_TRY(check_range("the stride", axis, side.stride, 1));
  KUKRI_TRY(check_range("the dilation", axis, side.dilation, 1));
  KUKRI_TRY(check_range("the padding", axis, smaller(side.before, side.after), 0));
  const s64 padded = s64{side.input} + side.before + side.after;
  const s64 dilated = s64{side.filter - 1} * side.dilation + 1;
  KUKRI_TRY(check_range("the padded input's extent", axis, padded, 0));
  if (dilated > padded) {
    return {StatusCode::InvalidArgument, "the filter spans %lld pixels%s, but the padded input has only %lld", dilated,
            axis, padded};
  }
  const s64 output = (padded - dilated) / side.stride + 1;
  if (side.output == output) return {};
  return {StatusCode::InvalidArgument, "the output has %d pixels%s, but the input and the geometry give %lld",
          side.output, axis, output};
}

inline Status check_shape(const ConvShape& shape) {
  using Side = ConvShape::Side;
  constexpr const char* kFlaws[] = {
      "", "every extent and every field of the geometry needs one number, or one for each of the 1 to 3 dimensions",
      "the filters have gaps: their ld must be their number of channels",
      "the two operands belong to different convolutions"};
  if (shape.flaw != ConvShape::Flaw::None)
    return {StatusCode::InvalidArgument, "%s", kFlaws[static_cast<int>(shape.flaw)]};
  KUKRI_TRY(check_range("the number of groups", "", shape.groups, 1));
  KUKRI_TRY(check_range("the number of images", "", shape.images, 0));
  KUKRI_TRY(check_range("the number of channels", "", shape.channels, 0));
  KUKRI_TRY(check_range("the number of filters", "", shape.filters, 0));
  constexpr const char* kAxes[] = {" along the width", " along the height", " along the depth"};
  for (int i = 0; i < shape.dimensions; ++i) KUKRI_TRY(check_side(shape.sides[i], kAxes[i]));
  if (shape.channels % shape.groups != 0 || shape.filters % shape.groups != 0) {
    return {StatusCode::InvalidArgument, "%d groups do not divide both the %d channels and the %d filters",
            shape.groups, shape.channels, shape.filters};
  }
  KUKRI_TRY(check_match("each filter", shape.filter_channels, "channels", "the input", shape.channels / shape.groups,
                        "in each group"));
  KUKRI_TRY(check_match("the output", shape.output_images, "images", "the input", shape.images, "images"));
  KUKRI_TRY(check_match("the output", shape.output_channels, "channels", "the convolution", shape.filters, "filters"));
  KUKRI_TRY(check_range("the input's number of pixels", "", shape.times(shape.images, &Side::input), 0));
  KUKRI_TRY(check_range("the output's number of pixels", "", shape.times(shape.images, &Side::output), 0));
  return check_range("the number of elements under a filter", "",
                     shape.times(larger(1, shape.patch_channels()), &Side::filter), 0);
}

/// The dimension of the product that groups cut.
constexpr Axis grouped_axis(const ConvShape& shape) {
  return shape.pass == ConvPass::WeightGradient ? Axis::M : Axis::N;
}

/// Each group is a problem of a batch. Whatever counts rows or columns would count from the group's first.
inline bool takes_groups(const PortType& type, const Tensor& port, Axis axis) {
  const bool counts = type.reduce == Reduce::ArgMax || type.reduce == Reduce::ArgMin || type.reduce == Reduce::Own;
  return !type.own && !type.deferred && type.kind != PortKind::Coordinates && type.kind != PortKind::PerBlock &&
         type.reduce != Reduce::Pick && (!counts || port.spans(axis));
}

/// The call still has its groups side by side.
inline Status check_epilogue(const Call& call, const ConvShape& shape) {
  if (shape.groups > 1 && call.signature->functor_columns > 1)
    return {StatusCode::NotSupported, "with groups, a convolution's functor must take one element at a time"};
  for (int port = 0; port < call.signature->port_count; ++port) {
    const PortType& type = call.signature->ports[port];
    const Tensor& tensor = call.port(port);
    const AnyView& view = tensor.view;
    const TensorName name(call, Call::kFirstPort + port);
    if (shape.groups > 1 && !takes_groups(type, tensor, grouped_axis(shape))) {
      return {StatusCode::NotSupported, "%s depends on the numbers of rows or columns, which groups would change",
              name.text};
    }
    if (!type.is_matrix() || !tensor.touched) continue;
    if (view.batch_count != 1 || view.indirect)
      return {StatusCode::InvalidArgument, "%s of a convolution must be one matrix, and no pointer array", name.text};
    if (type.deferred || (view.rows == call.extent(Axis::M) && view.columns == call.extent(Axis::N))) continue;
    const bool by_filter = shape.pass == ConvPass::WeightGradient;
    return {StatusCode::InvalidArgument,
            "%s is %lld x %lld, but the convolution gives %lld %s of %lld %s",
            name.text,
            view.rows,
            view.columns,
            call.extent(Axis::M),
            by_filter ? "filters" : "pixels",
            call.extent(Axis::N),
            by_filter ? "elements" : "channels"};
  }
  return {};
}

}  // namespace kukri::detail
