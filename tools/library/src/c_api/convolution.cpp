#include "c_api/convolution.h"

#include <kukri/conv/checks.h>

namespace kukri::library::c_api {
namespace {

static_assert(KUKRI_WEIGHT_GRADIENT == static_cast<int>(ConvPass::WeightGradient));

/// With no tensors yet.
Convolution geometry_of(const kukri_convolution& given) {
  const auto along = [&](int64_t kukri_conv_axis::* field) {
    PerAxis values;
    for (; values.count < given.dimensions; ++values.count)
      values.values[values.count] = given.axes[values.count].*field;
    return values;
  };
  const auto images = [&](s64 count, const PerAxis& extent, s64 channels) {
    return AnyImages{
        .dimensions = given.dimensions, .count = count, .extent = extent, .channels = channels, .ld = channels};
  };
  using Axis = kukri_conv_axis;
  const AnyImages x = images(given.images, along(&Axis::input), given.channels);
  const AnyImages f = images(given.filters, along(&Axis::filter), given.channels / std::max<s64>(1, given.groups));
  const ConvGeometry geometry{along(&Axis::padding), along(&Axis::padding_after), along(&Axis::stride),
                              along(&Axis::dilation), given.groups};
  return {static_cast<ConvPass>(given.pass), x, f, images(given.images, output_extent(x, f, geometry), given.filters),
          geometry};
}

Status read_images(const char* name, const kukri_tensor& tensor, AnyImages& images) {
  AnyView pixel;
  KUKRI_TRY(read_tensor(name, tensor, {1, images.channels, 1}, Role::Input, pixel));
  if (tensor.layout != KUKRI_ROW_MAJOR || tensor.flags != 0)
    return {StatusCode::InvalidArgument, "%s of a convolution must be row-major, with no flags", name};
  images.element = pixel.type.element;
  images.data = pixel.data;
  images.ld = pixel.ld;
  return {};
}

bool has_steps(const kukri_operand_steps& steps) {
  return given(steps.gather) || steps.type != KUKRI_ABSENT || given(steps.k_scale);
}

}  // namespace

Status read_convolution(kukri_gemm_args& args, AnyOperand& a, AnyOperand& b) {
  KUKRI_TRY(check_enum("convolution.pass", args.convolution.pass, KUKRI_FORWARD, KUKRI_WEIGHT_GRADIENT));
  KUKRI_TRY(check_enum("convolution.dimensions", args.convolution.dimensions, 1, 3));
  if (args.batch_count != 1 || args.grouping != KUKRI_NO_GROUPS || args.weights.type != KUKRI_NO_WEIGHTS ||
      given(args.up) || given(args.a_block_scales) || given(args.b_block_scales) || has_steps(args.a_steps) ||
      has_steps(args.b_steps)) {
    return {StatusCode::NotSupported,
            "a convolution takes no batch_count, grouping, up, weights, block scales of an operand or steps"};
  }
  Convolution convolution = geometry_of(args.convolution);
  KUKRI_TRY(read_images("a", args.a, convolution.of(Operand::A)));
  KUKRI_TRY(read_images("b", args.b, convolution.of(Operand::B)));
  a = {convolution, Operand::A};
  b = {convolution, Operand::B};
  KUKRI_TRY(detail::check_shape(a.convolution));
  args.m = a.view.rows;
  args.n = b.view.columns;
  args.k = a.view.columns;
  return {};
}

}  // namespace kukri::library::c_api

int64_t kukri_conv_output(const kukri_conv_axis* axis) {
  return axis != nullptr ? kukri::library::c_api::geometry_of({.dimensions = 1, .axes = {*axis}}).y.extent[0] : 0;
}
