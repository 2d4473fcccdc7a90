#include "platform.h"

#include <kukri/core/shape.h>

#include "random_data.h"

namespace kukri::profiler {
namespace {

/// The factors of each row of A or each column of B, side by side.
template <class Sum>
std::vector<typename Sum::Factor> gather(const AnyView& view, Operand operand, s64 batch) {
  const bool is_a = operand == Operand::A;
  std::vector<typename Sum::Factor> factors;
  for (s64 index = 0; index < (is_a ? view.rows : view.columns); ++index) {
    for (s64 k = 0; k < (is_a ? view.columns : view.rows); ++k) {
      factors.push_back(Sum::factor(util::load_element(view, is_a ? index : k, is_a ? k : index, batch)));
    }
  }
  return factors;
}

template <class Sum>
void compute_with(const Problem& problem, const Views& views, Expected* expected) {
  const ErrorModel model = error_model(problem);
  for (s64 batch = 0; batch < problem.batch_count; ++batch) {
    const auto a = gather<Sum>(views.a, Operand::A, batch);
    const auto b = gather<Sum>(views.b, Operand::B, batch);
    for (s64 i = 0; i < problem.m; ++i) {
      for (s64 j = 0; j < problem.n; ++j) {
        Sum sum;
        for (s64 k = 0; k < problem.k; ++k) sum.add(a[i * problem.k + k], b[j * problem.k + k]);
        *expected++ = expect(model, sum, model.beta != 0 ? util::load_element(views.c, i, j, batch) : cf64{});
      }
    }
  }
}

}  // namespace

std::string open_platform(char** /*arguments*/) {
  return "Kernels are compiled for sm_90a, then run and verified on the emulator. Nothing is timed.";
}

std::string size_refusal(const Problem& problem) {
  const auto padded = [](s64 extent) { return static_cast<double>(detail::round_up<s64>(std::max(extent, 1LL), 64)); };
  if (padded(problem.m) * padded(problem.n) * padded(problem.k) * static_cast<double>(problem.batch_count) <= 0x1p30) {
    return {};
  }
  return "too large for the emulator, whose limit is 1024 x 1024 x 1024 multiply-adds with each extent rounded up to "
         "64";
}

int operand_sets(const Problem& /*problem*/) { return 1; }

void fill_random(DataType type, void* data, s64 count, u64 seed) {
  for (s64 i = 0; i < count; ++i) store_random(type, data, i, seed);
}

void compute_reference(const Problem& problem, const Views& views, Expected* expected) {
  with_sum(problem, [&](auto sum) { compute_with<decltype(sum)>(problem, views, expected); });
}

Comparison compare(const ErrorModel& model, const AnyView& d, const Expected* expected) {
  Comparison all;
  for (s64 i = 0; i < d.rows * d.columns * d.batch_count; ++i) all = all + Comparison::of(model, d, expected, i);
  return all;
}

Timing time_beside_peer(const Operands& /*operands*/, const std::vector<Contender>& /*contenders*/,
                        std::size_t /*finalists*/) {
  return {};
}

}  // namespace kukri::profiler
