/// @file
/// The tensors and the geometry of a convolution.
#pragma once

#include <kukri/core/config.h>
#include <kukri/core/matrix_view.h>

namespace kukri {

/// A number for each spatial axis, as `{w}`, `{h, w}` or `{d, h, w}`. A lone number serves every axis.
struct PerAxis {
  int count = 0;
  s64 values[3]{};

  PerAxis() = default;

  template <class... Integers>
    requires(sizeof...(Integers) <= 3 && (detail::Integral<Integers> && ...))
  constexpr PerAxis(Integers... each) : count(sizeof...(each)), values{static_cast<s64>(each)...} {}

  /// Axis 0 is the slowest.
  constexpr s64 operator[](int axis) const { return values[count > 1 ? axis : 0]; }
};

/// How a filter moves over an image: output pixel p takes its tap r from input pixel
/// `p * stride + r * dilation - padding`. Pixels outside the image are zeros.
struct ConvGeometry {
  PerAxis padding = 0;      ///< Before the first pixel.
  PerAxis padding_after{};  ///< After the last. If it is unset, it is `padding`.
  PerAxis stride = 1;
  PerAxis dilation = 1;
  s64 groups =
      1;  ///< The channels and the filters are cut into this many runs. Run g of the one meets run g of the other.
};

/// An `ImageView` whose element type and dimensions are run-time values.
struct AnyImages {
  DataType element = DataType::F32;
  int dimensions = 2;
  const void* data = nullptr;
  s64 count = 0;
  PerAxis extent{};
  s64 channels = 0;
  s64 ld = 0;

  /// Of one image. Absurd extents wrap here, and are refused by name when the view is used.
  constexpr u64 area() const {
    u64 pixels = 1;
    for (int axis = 0; axis < dimensions; ++axis) pixels *= extent[axis];
    return pixels;
  }
};

/// A channels-last tensor: `count` images of `extent` pixels, each of `channels` adjacent elements. Filters are images
/// too, whose pixels are called *taps*, and which have the channels of one group.
///
/// @code
/// ImageView<const bf16, 2> x{pointer, n, {h, w}, c};
/// ImageView<bf16, 2> half{pointer, n, {h, w}, c, 2 * c};   // the first c channels of a wider tensor
/// @endcode
template <class T, int kDimensions>
struct ImageView {
  static_assert(1 <= kDimensions && kDimensions <= 3, "kukri: images have 1, 2 or 3 dimensions");

  T* data = nullptr;
  s64 count = 0;
  PerAxis extent{};
  s64 channels = 0;
  s64 ld = 0;  ///< From one pixel to the next, in elements. Filters have no gaps.

  ImageView() = default;

  constexpr ImageView(T* data, detail::AnyInteger count, const PerAxis& extent, detail::AnyInteger channels)
      : ImageView(data, count, extent, channels, channels) {}

  constexpr ImageView(T* data, detail::AnyInteger count, const PerAxis& extent, detail::AnyInteger channels,
                      detail::AnyInteger ld)
      : data(data), count(count.value), extent(extent), channels(channels.value), ld(ld.value) {}

  constexpr operator AnyImages() const { return {kDataTypeOf<T>, kDimensions, data, count, extent, channels, ld}; }

  /// A row for each pixel, as the epilogue of a forward pass or a data gradient sees images.
  constexpr MatrixView<T, RowMajor> by_pixel() const { return {data, count * AnyImages(*this).area(), channels, ld}; }

  /// A row for each filter, as the epilogue of a weight gradient sees filters.
  constexpr MatrixView<T, RowMajor> by_filter() const { return {data, count, channels * AnyImages(*this).area()}; }
};

/// The extent of the output. It is 0 along an axis where the filter does not fit the padded image, or where the
/// geometry makes no sense.
constexpr PerAxis output_extent(const AnyImages& x, const AnyImages& f, const ConvGeometry& geometry) {
  const PerAxis& after = geometry.padding_after.count > 0 ? geometry.padding_after : geometry.padding;
  const auto is_sane = [](s64 value) { return 0 <= value && value < s64{1} << 31; };
  PerAxis extent;
  extent.count = x.dimensions;
  for (int i = 0; i < x.dimensions; ++i) {
    if (!is_sane(x.extent[i] | f.extent[i] | geometry.padding[i] | after[i] | geometry.stride[i] |
                 geometry.dilation[i]))
      continue;
    const s64 slack = x.extent[i] + geometry.padding[i] + after[i] - (f.extent[i] - 1) * geometry.dilation[i] - 1;
    if (slack >= 0 && geometry.stride[i] > 0) extent.values[i] = slack / geometry.stride[i] + 1;
  }
  return extent;
}

/// Which of a convolution's three tensors is computed from the other two.
enum class ConvPass : u8 {
  None,            ///< It is a plain product.
  Forward,         ///< y
  DataGradient,    ///< x, which is also a transposed convolution.
  WeightGradient,  ///< f
};

/// One pass over a convolution, in run-time values. Of the tensor that is computed, only the extents matter.
struct Convolution {
  ConvPass pass = ConvPass::Forward;
  AnyImages x{};  ///< The input.
  AnyImages f{};  ///< The filters.
  AnyImages y{};  ///< The output.
  ConvGeometry geometry{};

  /// The tensor that A or B is made of.
  constexpr AnyImages& of(Operand operand) {
    if (operand == Operand::A) return pass == ConvPass::Forward ? x : y;
    return pass == ConvPass::WeightGradient ? x : f;
  }

  /// The tensor that is computed.
  constexpr AnyImages& result() { return pass == ConvPass::Forward ? y : pass == ConvPass::DataGradient ? x : f; }
};

}  // namespace kukri
