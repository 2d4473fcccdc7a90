/// @file
/// What the profiler does one way on a GPU (`gpu/`) and another on the emulator (`emulated/`).
/// Failures are thrown as `std::runtime_error`.
#pragma once

#include <algorithm>
#include <functional>

#include "row.h"
#include "run/operands.h"

namespace kukri::profiler {

/// Why there is no GPU at all, or null.
const char* missing_gpu();

/// Makes a device current.
Machine open_machine(int device);

/// Calls `job(index)` for each index below `count`, in the order of the default stream. It is defined for the jobs of
/// run/element_jobs.h or run/ending_jobs.h.
template <class ElementJob>
void for_each_index(s64 count, const ElementJob& job);

/// Cuts sums of `depth` terms into at most `most` slices, so that a few long ones do not take minutes. Calls
/// `compute(slices, error_of_peak, results)` for all `outputs` of one slice after another.
template <class Compute>
void sum_in_slices(s64 outputs, s64 depth, s64 most, double error_of_peak, Expected* expected, Compute compute) {
  constexpr s64 kLeastTerms = 8192;
  const s64 slices = std::min(most, depth / kLeastTerms);
  if (slices < 2) return compute(1, error_of_peak, expected);
  const util::DeviceBuffer<Expected> parts(slices * outputs);
  compute(slices, 1, parts.data());
  for_each_index(outputs, JoinSlices{parts.data(), slices, outputs, error_of_peak, expected});
  util::throw_if_failed(cudaDeviceSynchronize());
}

/// Fills `expected`, which is in device memory, with the sums of a product.
void compute_sums(const Problem& problem, const Factors& factors, double error_of_peak, Expected* expected);

Comparison compare(const ErrorModel& model, const AnyView& d, const Expected* expected);

/// Enqueues one GEMM on an operand set.
using Contender = std::function<Status(int set, cudaStream_t stream)>;

/// `cublasGemmEx` and cuBLASLt's first eight heuristics, or cuDNN's first 32. One that does not support the problem
/// fails when called.
std::vector<Contender> peer_contenders(const Operands& operands);

struct Screened {
  Contender contender;
  double microseconds;
};

/// Times a contender briefly. Not on the emulator.
Screened screen(const Contender& contender);

/// The median microseconds of each, from replays that take turns. Not on the emulator.
std::vector<double> time_in_turns(const std::vector<Screened>& field, const Pace& pace);

}  // namespace kukri::profiler
