#include "operands.h"

#include <kukri/device/check_call.h>

#include "platform.h"

namespace kukri::profiler {

Operands::Tensor::Tensor(MatrixType type, s64 rows, s64 columns, s64 batch_count, int sets, u64 seed)
    : first_{type, nullptr, rows, columns, type.layout == RowMajor ? columns : rows, batch_count, rows * columns},
      set_bytes_(detail::round_up<s64>(rows * columns * batch_count * size_of(type.element), 256)),
      memory_(set_bytes_ * sets) {
  first_.data = memory_.data();
  fill_random(type.element, memory_.data(), set_bytes_ * sets / size_of(type.element), seed);
}

AnyView Operands::Tensor::view(int set) const {
  AnyView view = first_;
  view.data = memory_.data() + set * set_bytes_;
  return view;
}

Operands::Operands(const Problem& problem, int sets)
    : problem_(problem),
      sets_(sets),
      a_(problem.a, problem.m, problem.k, problem.batch_count, sets, 1),
      b_(problem.b, problem.k, problem.n, problem.batch_count, sets, 2),
      c_(problem.c, problem.m, problem.n, problem.batch_count, problem.beta != 0 ? sets : 0, 3),
      d_(problem.d, problem.m, problem.n, problem.batch_count, sets, 4) {}

Views Operands::views(int set) const {
  set %= sets_;
  return {a_.view(set), b_.view(set), problem_.beta != 0 ? c_.view(set) : d_.view(set), d_.view(set)};
}

library::Operation Operands::operation(int set) const {
  const auto [a, b, c, d] = views(set);
  return library::make_operation(a, b, d, {problem_.alpha, 0}, {problem_.beta, 0}, c);
}

void Operands::spoil_output() const {
  const AnyView d = d_.view(0);
  util::throw_if_failed(
      cudaMemset(const_cast<void*>(d.data), 0xFF, d.rows * d.columns * d.batch_count * size_of(d.type.element)));
  util::throw_if_failed(cudaDeviceSynchronize());
}

}  // namespace kukri::profiler
