/// @file
/// Random problems for fitting and judging the cost model, printed as workload tables.
#pragma once

#include <kukri/core/utility.h>

namespace kukri::fit {

/// f16 and bf16 in all layouts, with sizes that are log-uniform from 1 to 16384. In the suite "aligned", which is every
/// other problem, they are rounded up to multiples of 64.
void print_uniform_sample(s64 count, u64 seed);

/// Most uniform problems are tiny, so this also draws large, skinny, deep and batched ones, other types and epilogues.
void print_varied_sample(s64 count, u64 seed);

}  // namespace kukri::fit
