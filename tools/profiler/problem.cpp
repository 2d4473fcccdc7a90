#include "problem.h"

#include <kukri/core/arithmetic.h>

#include <random>

namespace kukri::profiler {
namespace {

double volume(s64 rows, s64 columns, s64 count) {
  return static_cast<double>(rows) * static_cast<double>(columns) * static_cast<double>(count);
}

/// The sum of a figure over the problems of a list.
double over_list(const Problem& list, double (Problem::*figure)() const) {
  const std::vector<int> sizes = list.listed_sizes();
  Problem one = list;
  one.batching = Batching::Strided;
  one.batch_count = 1;
  double sum = 0;
  for (std::size_t i = 0; i < sizes.size(); i += 3) {
    std::tie(one.m, one.n, one.k) = std::tuple(sizes[i], sizes[i + 1], sizes[i + 2]);
    sum += (one.*figure)();
  }
  return sum;
}

}  // namespace

DataType Problem::accumulator() const {
  return math == Math::F16Accumulation ? DataType::F16 : detail::sum_type(a.element);
}

std::vector<int> Problem::listed_sizes() const {
  std::mt19937_64 random;
  std::vector<int> sizes;
  for (s64 i = 0; batching == Batching::List && i < batch_count; ++i) {
    for (const s64 most : {m, n, k}) sizes.push_back(static_cast<int>(most - random() % std::max<s64>(1, most - 63)));
  }
  return sizes;
}

std::array<s64, 2> Problem::stored_shape(Operand operand) const {
  if (operation == OperationKind::RankK && operand == Operand::B) return {};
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
  if (batching == Batching::List) return over_list(*this, &Problem::flops);
  double products = volume(m, n * parts(), count_of_a()) * static_cast<double>(k);
  // Only one in so many taps reaches a pixel.
  for (int i = 0; convolution && convolution->pass == ConvPass::DataGradient && i < convolution->x.dimensions; ++i)
    products /= static_cast<double>(convolution->geometry.stride[i]);
  double elements = volume(m, n, count_of_d());
  const auto half_of = [](s64 extent) { return 0.5 + 0.5 / static_cast<double>(extent); };
  if (operation == OperationKind::Trmm) std::tie(products, elements) = std::pair(products * half_of(k), 0);
  if (operation == OperationKind::Rank2K) products *= 2;
  return (is_complex(a.element) ? 8 : 2) * (products + elements) * (is_rank_update(operation) ? half_of(n) : 1);
}

double Problem::bytes() const {
  if (batching == Batching::List) return over_list(*this, &Problem::bytes);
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
  std::array operands{volume(a_rows, a_columns, count_of_a()) * (prologue[0].from_f32 ? 4 : size_of(a.element)),
                      volume(b_rows, b_columns, count_of_b()) * of_b};
  const double results = volume(rows, columns, count_of_d()) * size_of(d.element) + volume(m, n, count_of_d()) * of_d;
  if (is_structured(operation) && !is_rank_update(operation)) {
    const double places = operation == OperationKind::Sparse ? 0.125 / size_of(a.element) : 0;
    operands[static_cast<int>(structure.side)] *= 0.5 + places;
  }
  return operands[0] + operands[1] + results * (is_rank_update(operation) && !structure.mirrored ? 0.5 : 1);
}

}  // namespace kukri::profiler
