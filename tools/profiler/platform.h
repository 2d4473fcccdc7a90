/// @file
/// What the profiler does one way on a GPU (`gpu/`) and another on the emulator (`emulated/`).
/// Failures are thrown as `std::runtime_error`.
#pragma once

#include <cuda_runtime_api.h>
#include <kukri/core/status.h>

#include <functional>
#include <string>
#include <vector>

#include "operands.h"

namespace kukri::profiler {

/// Returns a line about the platform. The GPU's program, finding no GPU, hands its arguments over to the emulator's.
std::string open_platform(char** arguments);

/// Why a problem is too large to run, or nothing.
std::string size_refusal(const Problem& problem);

int operand_sets(const Problem& problem);

void fill_random(DataType type, void* data, s64 count, u64 seed);

/// Fills `expected`, which is in device memory and has an entry for each element of D.
void compute_reference(const Problem& problem, const Views& views, Expected* expected);

Comparison compare(const ErrorModel& model, const AnyView& d, const Expected* expected);

/// Enqueues one GEMM on an operand set.
using Contender = std::function<Status(int set, cudaStream_t stream)>;

/// Times in microseconds. The peer's is 0 if cuBLAS cannot run the problem.
struct Timing {
  std::vector<double> screened;
  std::vector<double> ours;  ///< 0 for one that was only screened.
  double peer = 0;
  Contender fastest_peer;
};

/// Screens the contenders. The first `finalists` are timed in full beside cuBLAS, once all but the very first have been
/// sorted by their screened times. The emulator returns no times.
Timing time_beside_peer(const Operands& operands, const std::vector<Contender>& contenders, std::size_t finalists);

}  // namespace kukri::profiler
