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

GridShape Problem::result_shape() const {
  const auto [rows, columns] = std::pair(static_cast<int>(steps.scatter ? range_for(m) : m), static_cast<int>(n));
  if (steps.reduce == Reduce::None) return {rows, columns};
  return {steps.reduced == PortKind::PerRow ? rows : 1,
          steps.reduced == PortKind::PerColumn ? columns : result_words()};
}

double Problem::flops() const {
  const double products = volume(m, n * parts(), count_of_a()) * static_cast<double>(k);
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
  return volume(rows, columns, count_of_d()) * size_of(d.element) +
         volume(m, k, count_of_a()) * (prologue[0].from_f32 ? 4 : size_of(a.element)) +
         volume(k, n * parts(), count_of_b()) * of_b + volume(m, n, count_of_d()) * of_d;
}

}  // namespace kukri::profiler
