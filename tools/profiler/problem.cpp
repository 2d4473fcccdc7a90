#include "problem.h"

#include <kukri/core/arithmetic.h>

namespace kukri::profiler {
namespace {

double volume(s64 rows, s64 columns, s64 count) {
  return static_cast<double>(rows) * static_cast<double>(columns) * static_cast<double>(count);
}

}  // namespace

DataType Problem::accumulator() const {
  return math == Math::F16Accumulation ? DataType::F16 : detail::sum_type(a.element);
}

std::array<s64, 2> Problem::stored_shape(Operand operand) const {
  if (!convolution) return operand == Operand::A ? std::array{m, k} : std::array{k, n * parts()};
  const AnyImages images = Convolution(*convolution).of(operand);
  return {images.count * static_cast<s64>(images.area()), images.channels};
}

GridShape Problem::result_shape() const {
  const auto [rows, columns] = std::pair(static_cast<int>(steps.scatter ? range_for(m) : m), static_cast<int>(n));
  if (steps.reduce == Reduce::None) return {rows, columns};
  return {steps.reduced == PortKind::PerRow ? rows : 1,
          steps.reduced == PortKind::PerColumn ? columns : result_words()};
}

double Problem::flops() const {
  double products = volume(m, n * parts(), count_of_a()) * static_cast<double>(k);
  // Only one in so many taps reaches a pixel.
  for (int i = 0; convolution && convolution->pass == ConvPass::DataGradient && i < convolution->x.dimensions; ++i)
    products /= static_cast<double>(convolution->geometry.stride[i]);
  return (is_complex(a.element) ? 8 : 2) * (products + volume(m, n, count_of_d()));
}

double Problem::bytes() const {
  const detail::WeightRecord record(weights);
  const double of_b = quantized()            ? 1.0 * record.bytes() / record.depth / record.kColumns
                      : prologue[1].from_f32 ? 4
                                             : size_of(b.element);
  int of_d = (beta != 0 ? size_of(c.element) : 0) + (steps.residual ? size_of(c.element) : 0);
  for (const PortType& input : functor ? functor->inputs : std::vector<PortType>{})
    of_d += input.is_matrix() ? size_of(input.matrix.element) : 0;
  const auto [rows, columns] = result_shape();
  const auto [a_rows, a_columns] = stored_shape(Operand::A);
  const auto [b_rows, b_columns] = stored_shape(Operand::B);
  return volume(rows, columns, count_of_d()) * size_of(d.element) +
         volume(a_rows, a_columns, count_of_a()) * (prologue[0].from_f32 ? 4 : size_of(a.element)) +
         volume(b_rows, b_columns, count_of_b()) * of_b + volume(m, n, count_of_d()) * of_d;
}

}  // namespace kukri::profiler
