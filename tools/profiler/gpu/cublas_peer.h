/// @file
/// cuBLAS as a contender.
#pragma once

#include "platform.h"

namespace kukri::profiler {

/// `cublasGemmEx` and cuBLASLt's first eight heuristics. One that does not support the problem fails when called.
std::vector<Contender> cublas_contenders(const Operands& operands);

}  // namespace kukri::profiler
