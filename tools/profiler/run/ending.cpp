#include "run/ending.h"

#include <utility>

#include "platform.h"

namespace kukri::profiler {

Ending::Ending(const Problem& problem, const MakeTensor& make) : problem_(problem) {
  const Problem& p = problem;
  const Steps& steps = p.steps;
  if (steps.rotary) {
    positions_ = make({DataType::S32}, 1, p.m, 1, Distribution::indices_below(8192));
    frequencies_ = make({DataType::F32}, 1, kRotaryHead / 2, 1, Distribution::uniform(0, 1));
  }
  if (steps.scatter) {
    indices_ = make({DataType::S32}, 1, p.m, 1, Distribution::indices_below(p.range_for(p.m)));
    weights_ = make({DataType::F32}, 1, p.m, 1, Distribution::uniform(0, 1));
  }
  if (steps.reduce == Reduce::Pick) indices_ = make({DataType::S32}, 1, p.m, 1, Distribution::indices_below(p.n));
  if (steps.block_scales)
    scales_ = make({DataType::F32, ColumnMajor}, p.m, detail::ceil_div<s64>(p.n, 128), p.count_of_d(), {});
}

void Ending::apply(library::Recipe& recipe, int set) const {
  const Steps& steps = problem_.steps;
  const auto floats = [&](const Tensor& tensor) { return static_cast<const f32*>(tensor.view(set).data); };
  if (steps.rotary) {
    recipe.rotary = {PerRow{static_cast<const int*>(positions_.view(set).data)}, floats(frequencies_), kRotaryHead,
                     static_cast<int>(problem_.n)};
  }
  if (steps.scatter) {
    recipe.d_scale = PerRow{floats(weights_)};
    recipe.scatter = {indices_.as_indices(set)};
  }
  if (steps.block_scales) recipe.d_block_scales = scales_.view(set);
  if (steps.reduce == Reduce::None) return;
  AnyView results = std::exchange(recipe.d, {});
  if (steps.reduced == PortKind::PerMatrix) results.batch_stride = results.batch_count > 1 ? 1 : 0;
  if (results.batch_count == 1) results.batch_stride = 0;
  recipe.reductions.emplace_back(steps.reduced, steps.reduce, results, indices_.as_indices(set));
}

void Ending::turn(Expectations& values) const {
  if (!problem_.steps.rotary) return;
  Expectations turned(values.size());
  for_each_index(static_cast<s64>(values.size()),
                 Turn{values.data(), turned.data(), problem_.m, problem_.n, positions_.view(), frequencies_.view()});
  util::throw_if_failed(cudaDeviceSynchronize());
  values = std::move(turned);
}

Ending::Expectations Ending::expect(const Expectations& values, const AnyView& result) const {
  const Problem& p = problem_;
  if (p.steps.scatter) return expect_scattered(values, result);
  if (!p.steps.block_scales && p.steps.reduce == Reduce::None) return Expectations(0);
  Expectations expected(result.rows * result.columns * result.batch_count);
  if (p.steps.block_scales) {
    const AnyView scales = scales_.view();
    for_each_index(scales.rows * scales.columns * scales.batch_count,
                   DivideByScales{values.data(), expected.data(), scales, p.n, error_model(p).largest});
  } else {
    const s64 results = static_cast<s64>(expected.size()) / p.result_words();
    for_each_index(results, ReduceValues{values.data(), expected.data(), result, indices_.view(), p.m, p.n,
                                         p.steps.reduced, p.steps.reduce});
  }
  return expected;
}

Ending::Expectations Ending::expect_scattered(const Expectations& values, const AnyView& result) const {
  std::vector<int> targets(problem_.m);
  util::throw_if_failed(
      cudaMemcpy(targets.data(), indices_.view().data, targets.size() * sizeof(int), cudaMemcpyDeviceToHost));
  std::vector<int> first(result.rows, -1);
  std::vector<int> next(targets.size());
  for (int row = 0; row < std::ssize(targets); ++row) next[row] = std::exchange(first[targets[row]], row);
  const util::DeviceBuffer<int> firsts(first);
  const util::DeviceBuffer<int> nexts(next);
  Expectations expected(result.rows * result.columns * result.batch_count);
  for_each_index(static_cast<s64>(expected.size()),
                 AddRows{values.data(), expected.data(), result, weights_.view(), firsts.data(), nexts.data()});
  util::throw_if_failed(cudaDeviceSynchronize());
  return expected;
}

}  // namespace kukri::profiler
