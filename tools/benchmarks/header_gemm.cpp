// The header-only `gemm()` as a C function, for header_speed.py.
#include "header_only.h"

/// Returns whether the call succeeded.
extern "C" bool header_gemm(const kukri::bf16* a, const kukri::bf16* b, kukri::bf16* d, int m, int n, int k,
                            cudaStream_t stream, void* workspace, size_t workspace_bytes) {
  const kukri::Options options{.stream = stream, .workspace = workspace, .workspace_bytes = workspace_bytes};
  return kukri::benchmarks::header_only_gemm({{a, m, k}, {b, k, n}, {d, m, n}}, options).ok();
}
