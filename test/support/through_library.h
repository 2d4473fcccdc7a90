/// @file
/// Runs a subject's problem with the run-time library.
#pragma once

#include <kukri/library/gemm.h>

#include "support/gemm_check.h"

namespace kukri::test {

/// D = alpha A B + beta C.
inline Status through_library(const Arguments& x, const Config& config) {
  return library::gemm(library::make_operation(x.a, x.b, x.d, {x.problem.alpha, 0}, {x.problem.beta, 0}, x.c),
                       x.problem.options, config);
}

}  // namespace kukri::test
