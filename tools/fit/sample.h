/// @file
/// Random problems for fitting and judging the cost model.
#pragma once

#include <kukri/core/utility.h>

namespace kukri::fit {

/// Prints a workload table of 16-bit problems in three layouts, half of them with sizes that are multiples of 64.
///
/// Sizes are log-uniform from 1 to 16384. Most such problems are tiny, so a `varied` sample also draws large, skinny,
/// deep and batched ones.
void print_sample(bool varied, s64 count, u64 seed);

}  // namespace kukri::fit
