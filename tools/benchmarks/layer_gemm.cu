// A GEMM of the CUTLASS 2.x layer as a C function, for header_speed.py.
#include <cutlass/gemm/device/gemm.h>

namespace {

using Element = cutlass::bfloat16_t;
using Rows = cutlass::layout::RowMajor;
using Gemm = cutlass::gemm::device::Gemm<Element, Rows, Element, cutlass::layout::ColumnMajor, Element, Rows, float,
                                         cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80>;

}  // namespace

/// Returns whether the call succeeded.
extern "C" bool layer_gemm(const Element* a, const Element* b, Element* d, int m, int n, int k, cudaStream_t stream,
                           void* workspace, size_t workspace_bytes) {
  const Gemm::Arguments arguments{{m, n, k}, {a, k}, {b, k}, {d, n}, {d, n}, {1, 0}};
  return Gemm::get_workspace_size(arguments) <= workspace_bytes &&
         Gemm{}(arguments, workspace, stream) == cutlass::Status::kSuccess;
}
