/// @file
/// Convolutions for tests, and their results from the definition.
#pragma once

#include <kukri/conv/images.h>

#include <array>
#include <ostream>

#include "support/matrix.h"

namespace kukri::test {

struct ConvCase {
  s64 images;
  PerAxis input;  ///< It has a number for each dimension.
  s64 channels;
  s64 filters;
  PerAxis filter;
  ConvGeometry geometry{};
  DataType element = DataType::F16;
  Placement placement{};  ///< Of the images.

  friend std::ostream& operator<<(std::ostream& out, const ConvCase& c) {
    const ConvGeometry& g = c.geometry;
    out << c.images << " images, " << c.channels << " -> " << c.filters << " channels in " << g.groups << " groups";
    for (int i = 0; i < c.input.count; ++i) {
      out << "; " << g.padding[i] << "+" << c.input[i] << "+" << g.padding_after[i] << " by " << c.filter[i]
          << ", stride " << g.stride[i] << ", dilation " << g.dilation[i];
    }
    return out;
  }
};

/// The three tensors of a case, filled with small integers. Each is a matrix with a row for each pixel or tap.
class ConvTensors {
 public:
  explicit ConvTensors(const ConvCase& c)
      : whole_(without_data(c)),
        x_(filled(whole_.x, c.placement,
                  [](s64 n, s64 h, s64 w, s64 i) { return (3 * n + 7 * h + 11 * w + 13 * i + h * w + w * i) % 251; })),
        f_(filled(whole_.f, {.offset = c.placement.offset},
                  [](s64 k, s64 r, s64 s, s64 i) { return (5 * k + 3 * r + 17 * s + 11 * i + k * i + r * s) % 241; })),
        y_(filled(whole_.y, c.placement,
                  [](s64 n, s64 p, s64 q, s64 k) { return (2 * n + 5 * p + 3 * q + 7 * k + p * k + q * q) % 239; })) {
    for (const auto& [images, matrix] : {std::pair{&whole_.x, &x_}, {&whole_.f, &f_}, {&whole_.y, &y_}}) {
      images->data = matrix->view().data;
      images->ld = matrix->view().ld;
    }
  }

  Convolution of(ConvPass pass) const { return {pass, whole_.x, whole_.f, whole_.y, whole_.geometry}; }

  /// Of the result as an epilogue sees it.
  std::array<s64, 2> extents(ConvPass pass) const {
    if (pass == ConvPass::WeightGradient)
      return {whole_.f.count, static_cast<s64>(whole_.f.area()) * whole_.f.channels};
    const AnyImages& result = pass == ConvPass::Forward ? whole_.y : whole_.x;
    return {result.count * static_cast<s64>(result.area()), result.channels};
  }

  /// The result's elements in the order of memory.
  std::vector<double> reference(ConvPass pass) const {
    const auto [rows, columns] = extents(pass);
    std::vector<double> result(rows * columns);
    const auto taps = static_cast<s64>(whole_.f.area());
    const s64 each = whole_.f.channels;
    const std::vector<double> x = elements(x_);
    const std::vector<double> f = elements(f_);
    const std::vector<double> y = elements(y_);
    for (s64 out = 0; out < y_.view().rows; ++out) {
      for (s64 tap = 0; tap < taps; ++tap) {
        const s64 in = pixel_under(out, tap);
        for (s64 k = 0; k < whole_.f.count && in >= 0; ++k) {
          const s64 of_y = out * whole_.f.count + k;
          const s64 of_x = in * whole_.x.channels + k / (whole_.f.count / whole_.geometry.groups) * each;
          const s64 of_f = (k * taps + tap) * each;
          for (s64 c = 0; c < each; ++c) {
            if (pass == ConvPass::Forward) result[of_y] += x[of_x + c] * f[of_f + c];
            if (pass == ConvPass::DataGradient) result[of_x + c] += y[of_y] * f[of_f + c];
            if (pass == ConvPass::WeightGradient) result[of_f + c] += y[of_y] * x[of_x + c];
          }
        }
      }
    }
    return result;
  }

  Values expected(ConvPass pass) const {
    return [all = reference(pass), columns = extents(pass)[1]](s64 i, s64 j, s64) {
      return cf64{all[i * columns + j], 0};
    };
  }

  template <class T, int kDimensions>
  static ImageView<T, kDimensions> typed(const AnyImages& x) {
    return {static_cast<T*>(const_cast<void*>(x.data)), x.count, x.extent, x.channels, x.ld};
  }

 private:
  static Convolution without_data(const ConvCase& c) {
    const AnyImages x{c.element, c.input.count, nullptr, c.images, c.input, c.channels};
    const AnyImages f{c.element, c.input.count, nullptr, c.filters, c.filter, c.channels / c.geometry.groups};
    return {.x = x,
            .f = f,
            .y = {c.element, c.input.count, nullptr, c.images, output_extent(x, f, c.geometry), c.filters},
            .geometry = c.geometry};
  }

  /// `hash` takes the image, the row of pixels, the pixel in that, and the channel.
  template <class Hash>
  static Matrix filled(const AnyImages& images, const Placement& placement, Hash hash) {
    const auto area = static_cast<s64>(images.area());
    const s64 width = images.extent[images.dimensions - 1];
    const auto value = [&](s64 pixel, s64 channel, s64) {
      return cf64{hash(pixel / area, pixel % area / width, pixel % width, channel) % 5 - 2.0, 0};
    };
    return {{images.element}, images.count * area, images.channels, value, placement};
  }

  static std::vector<double> elements(const Matrix& matrix) {
    std::vector<double> all;
    for (s64 i = 0; i < matrix.view().rows; ++i) {
      for (s64 j = 0; j < matrix.view().columns; ++j) all.push_back(matrix.at(i, j).x);
    }
    return all;
  }

  /// -1 for padding.
  s64 pixel_under(s64 out, s64 tap) const {
    const ConvGeometry& g = whole_.geometry;
    s64 pixel = 0;
    s64 weight = 1;
    for (int i = whole_.x.dimensions - 1; i >= 0; --i) {
      const s64 at = out % whole_.y.extent[i] * g.stride[i] + tap % whole_.f.extent[i] * g.dilation[i] - g.padding[i];
      if (at < 0 || at >= whole_.x.extent[i]) return -1;
      pixel += at * weight;
      weight *= whole_.x.extent[i];
      out /= whole_.y.extent[i];
      tap /= whole_.f.extent[i];
    }
    return pixel + out * weight;
  }

  Convolution whole_;
  Matrix x_;
  Matrix f_;
  Matrix y_;
};

}  // namespace kukri::test
