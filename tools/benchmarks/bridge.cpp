// The calls that against_pytorch.py makes, with C linkage. Each returns a line of text, which starts with "error" if
// the call failed.
#include <kukri/library/gemm.h>

#include <algorithm>

using namespace kukri;

/// Multiplies groups of rows of a packed row-major A by packed column-major matrices of B, all bf16.
/// `rank` 0 is the library's choice, 1 its runner-up, and so on.
extern "C" const char* grouped_gemm(const bf16* a, const int* ends, const bf16* b, bf16* d, int groups, int m, int n,
                                    int k, int rank, void* workspace, std::size_t workspace_bytes,
                                    cudaStream_t stream) {
  library::Operation operation = library::make_operation(MatrixView<const bf16, RowMajor>{a, m, k},
                                                         MatrixView<const bf16, ColumnMajor>{b, k, n, k, groups},
                                                         MatrixView<bf16, RowMajor>{d, m, n});
  operation.group(Grouping::AlongM, group_ends(ends, groups));
  const Options options{.stream = stream, .workspace = workspace, .workspace_bytes = workspace_bytes};
  std::vector<Config> ranked;
  Status status = library::rank(operation, options, {}, ranked);
  if (status.ok() && rank >= std::ssize(ranked)) status = {StatusCode::InvalidArgument, "no kernel has rank %d", rank};
  if (status.ok()) status = library::gemm(operation, options, rank == 0 ? Config{} : ranked[rank]);
  thread_local std::string text;
  text = status.ok() ? library::to_string(ranked[rank]) : std::string("error: ") + status.message();
  return text.c_str();
}
