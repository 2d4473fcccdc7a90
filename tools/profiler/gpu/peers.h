/// @file
/// The contenders of each of NVIDIA's libraries.
#pragma once

#include "platform.h"

namespace kukri::profiler {

std::vector<Contender> cublas_contenders(const Operands& operands);

/// None unless cuDNN 9 is installed, and its header was when the profiler was built.
std::vector<Contender> cudnn_contenders(const Operands& operands);

}  // namespace kukri::profiler
