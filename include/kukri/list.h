/// @file
/// Many products of different sizes in one launch.
#pragma once

#include <kukri/gemm.h>

#if __cplusplus >= 202002L
#include <kukri/list/parts.h>
#ifdef KUKRI_HOST_SIDE
#include <kukri/list/plan.h>

namespace kukri {

/// As `gemm()` on a batch, but each product has the extents and the leading dimensions that `list` gives it. The views
/// are pointer arrays of typical extents, as a rule.
///
/// @code
/// gemm_each({.sizes = sizes, .lda = lda, .ldb = ldb, .ldd = ldd}, pointer_array<RowMajor>(a, 512, 512, 512, count),
///           pointer_array<RowMajor>(b, 512, 512, 512, count), pointer_array<RowMajor>(d, 512, 512, 512, count));
/// @endcode
template <Config kRequest = Config{}, class A, class B, class D>
KUKRI_HIDDEN Status gemm_each(const ProblemList& list, const A& a, const B& b, const D& d,
                              const Options& options = {}) {
  return gemm<kRequest>(Listed{a, list}, Listed{b, list}, d, options);
}

}  // namespace kukri
#endif
#endif
