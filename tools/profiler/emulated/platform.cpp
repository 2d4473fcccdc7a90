#include "platform.h"

#include <kukri/core/shape.h>

namespace kukri::profiler {
namespace {

/// The factors of each row of A or each column of B, side by side.
template <class Sum>
std::vector<typename Sum::Factor> gather(const Factors& from, Operand operand, s64 batch) {
  const bool is_a = operand == Operand::A;
  std::vector<typename Sum::Factor> factors;
  for (s64 index = 0; index < (is_a ? from.a.rows : from.b.columns); ++index) {
    for (s64 k = 0; k < from.a.columns; ++k)
      factors.push_back(Sum::factor(is_a ? from.of_a(index, k, batch) : from.of_b(k, index, batch)));
  }
  return factors;
}

template <class Sum>
void compute_with(const Factors& factors, double error_of_peak, Expected* expected) {
  const s64 depth = factors.a.columns;
  for (s64 batch = 0; batch < factors.a.batch_count; ++batch) {
    const auto a = gather<Sum>(factors, Operand::A, batch);
    const auto b = gather<Sum>(factors, Operand::B, batch);
    for (s64 i = 0; i < factors.a.rows; ++i) {
      for (s64 j = 0; j < factors.b.columns; ++j) {
        Sum sum;
        for (s64 k = 0; k < depth; ++k) sum.add(a[i * depth + k], b[j * depth + k]);
        *expected++ = {sum.value(), error_of_peak * sum.peak};
      }
    }
  }
}

[[noreturn]] void refuse_to_time() { throw std::logic_error("the emulator gives no speeds"); }

}  // namespace

const char* missing_gpu() { return nullptr; }

Machine open_machine(int device) {
  cudaDeviceProp properties{};
  util::throw_if_failed(cudaGetDeviceProperties(&properties, device));
  return {"the emulator", 10 * properties.major + properties.minor, properties.multiProcessorCount,
          properties.l2CacheSize, 64};
}

template <class ElementJob>
void for_each_index(s64 count, const ElementJob& job) {
  for (s64 index = 0; index < count; ++index) job(index);
}

#define KUKRI_X(ElementJob) template void for_each_index(s64, const ElementJob&);
KUKRI_ELEMENT_JOBS(KUKRI_X)
#undef KUKRI_X

void compute_sums(const Problem& problem, const Factors& factors, double error_of_peak, Expected* expected) {
  with_sum(problem, [&](auto sum) { compute_with<decltype(sum)>(factors, error_of_peak, expected); });
}

Comparison compare(const ErrorModel& model, const AnyView& d, const Expected* expected) {
  Comparison all;
  for (s64 i = 0; i < d.rows * d.columns * d.batch_count; ++i) all = all + Comparison::of(model, d, expected, i);
  return all;
}

std::vector<Contender> peer_contenders(const Operands& /*operands*/) { return {}; }
Screened screen(const Contender& /*contender*/) { refuse_to_time(); }
std::vector<double> time_in_turns(const std::vector<Screened>& /*field*/, const Pace& /*pace*/) { refuse_to_time(); }

}  // namespace kukri::profiler
