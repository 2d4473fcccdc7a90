#include "run/verifier.h"

#include "platform.h"

namespace kukri::profiler {

using util::throw_if_failed;

Verifier::Verifier(const Operands& operands, const Method& method)
    : operands_(operands),
      problem_(operands.problem()),
      count_(problem_.m * problem_.n * problem_.count_of_d()),
      model_(error_model(problem_, method.distribution.kind == Distribution::Kind::Natural)) {
  model_.of_output += method.epsilon;
  model_.least += method.epsilon * method.floor;
  std::vector<Expectations> parts;
  parts.reserve(problem_.parts());
  for (int part = 0; part < problem_.parts(); ++part) parts.push_back(expect_part(part));
  if (problem_.is_nonlinear()) {
    expect_later_steps(parts);
  } else {
    expected_ = std::move(parts[0]);
  }
  operands.ending().turn(expected_);
}

Verifier::Expectations Verifier::expect_part(int part) const {
  Expectations expected(count_);
  const Problem& p = problem_;
  const Factors all = operands_.factors(part);
  if (p.convolution) {
    const s64 most = p.convolution->pass == ConvPass::WeightGradient ? (1 << 20) / std::max(count_, s64{1}) : 1;
    sum_in_slices(count_, all.a.rows, most, model_.of_peak, expected.data(),
                  [&](s64 slices, double error, Expected* results) {
                    for_each_index(slices * count_, Convolve(*p.convolution, all, slices, error, results));
                  });
  } else if (!p.grouped()) {
    compute_sums(p, all, model_.of_peak, expected.data());
  }
  s64 begin = 0;
  for (s64 group = 0; const s64 end : operands_.group_ends()) {
    const s64 size = end - begin;
    if (p.batching == Batching::GroupsAlongM) {
      compute_sums(p,
                   {block_of(all.a, begin, 0, size, p.k), matrix_of(all.b, group),
                    block_of(all.a_scales, begin, 0, size, all.a_scales.columns), matrix_of(all.b_scales, group)},
                   model_.of_peak, expected.data() + begin * p.n);
    } else {
      compute_sums(p,
                   {block_of(all.a, 0, begin, p.m, size), block_of(all.b, begin, 0, size, p.n), all.a_scales,
                    all.b_scales, begin},
                   model_.of_peak, expected.data() + group * p.m * p.n);
    }
    begin = end;
    ++group;
  }
  const auto reflect = [&](Reflect::Step step) {
    for_each_index(count_, Reflect{expected.data(), p.n, p.structure, step});
  };
  if (p.operation == OperationKind::Rank2K) reflect(Reflect::Step::AddTranspose);
  AddTerms terms = operands_.terms(part);
  terms.expected = expected.data();
  terms.error_of_terms = model_.of_terms;
  for_each_index(count_, terms);
  if (p.batching == Batching::List)
    for_each_index(count_, LeaveOut{terms.d, operands_.listing().sizes(), expected.data()});
  if (is_rank_update(p.operation)) reflect(Reflect::Step::KeepTriangle);
  return expected;
}

void Verifier::expect_later_steps(const std::vector<Expectations>& parts) {
  const Problem& p = problem_;
  // The steps see values of the type that they see in the kernel under test.
  const bool stays_whole =
      p.accumulator() == DataType::S32 && p.alpha == 1 && p.beta == 0 && !p.steps.bias && p.scaling == Scaling::None;
  const DataType real = p.a.element == DataType::F64 || p.d.element == DataType::F64 ? DataType::F64 : DataType::F32;
  const auto make = [&](DataType type) { return Tensor({type}, p.m, p.n, p.count_of_d(), 1); };
  const Tensor samples = make(p.d.element == DataType::S32 ? DataType::F64 : real);
  std::array<Tensor, 2> values;
  for (std::size_t part = 0; part < parts.size(); ++part) values[part] = make(stays_whole ? DataType::S32 : real);
  const library::Operation steps = operands_.later_steps({values[0].view(), values[1].view()}, samples.view());

  expected_ = Expectations(count_);
  for (const std::array<int, 2> sides : {std::array{0, 0}, {1, 1}, {-1, -1}, {1, -1}, {-1, 1}}) {
    for (std::size_t part = 0; part < parts.size(); ++part)
      for_each_index(count_, TakeSide{parts[part].data(), sides[part], values[part].view()});
    throw_if_failed(library::gemm(steps, {}, {.copy = Copy::Registers, .tile = {32, 64}}));
    for_each_index(count_, Envelop{expected_.data(), sides[0] == 0, model_.of_terms, samples.view()});
  }
  throw_if_failed(cudaDeviceSynchronize());
}

void Verifier::spoil_output() const {
  const AnyView d = operands_.d();
  throw_if_failed(
      cudaMemset(const_cast<void*>(d.data), 0xFF, d.rows * d.columns * d.batch_count * size_of(d.type.element)));
  throw_if_failed(cudaDeviceSynchronize());
}

Status Verifier::check() const {
  throw_if_failed(cudaDeviceSynchronize());
  const Expectations ended = operands_.ending().expect(expected_, operands_.d());
  const auto [wrong, first, found, expected] =
      compare(model_, operands_.d(), (ended.size() > 0 ? ended : expected_).data());
  if (wrong == 0) return {};
  const Place at(operands_.d(), first);
  return {StatusCode::InvalidArgument,
          "%lld elements are wrong; D[%lld, %lld] of matrix %lld is %.9g but should be %.9g",
          wrong,
          at.row,
          at.column,
          at.batch,
          found,
          expected};
}

}  // namespace kukri::profiler
