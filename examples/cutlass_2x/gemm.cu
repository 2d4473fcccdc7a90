// A program for CUTLASS 2.x and an A100, with no word of Kukri in it. On an H100 it runs Kukri's Hopper kernels.
//
//   nvcc -std=c++20 -Iinclude/compat -Iinclude -gencode=arch=compute_90a,code=sm_90a examples/cutlass_2x/gemm.cu
//   ./a.out --size=4096 --iterations=20
#include "cutlass/gemm/device/gemm.h"

#include "cutlass/cutlass.h"
#include "cutlass/util/command_line.h"
#include "cutlass/util/host_tensor.h"
#include "cutlass/util/reference/host/gemm.h"
#include "cutlass/util/reference/host/tensor_compare.h"
#include "cutlass/util/reference/host/tensor_fill.h"
#include "helper.h"

using Element = cutlass::bfloat16_t;
using Rows = cutlass::layout::RowMajor;
using Columns = cutlass::layout::ColumnMajor;

using Gemm =
    cutlass::gemm::device::Gemm<Element, Rows, Element, Columns, Element, Rows, float, cutlass::arch::OpClassTensorOp,
                                cutlass::arch::Sm80, cutlass::gemm::GemmShape<128, 256, 64>,
                                cutlass::gemm::GemmShape<64, 64, 64>, cutlass::gemm::GemmShape<16, 8, 16>,
                                cutlass::epilogue::thread::LinearCombination<Element, 8, float, float>>;

int main(int argc, const char** argv) try {
  namespace host = cutlass::reference::host;
  const cutlass::CommandLine flags(argc, argv);
  int size = 0;
  int iterations = 0;
  flags.get_cmd_line_argument("size", size, 200);
  flags.get_cmd_line_argument("iterations", iterations, 0);

  cutlass::HostTensor<Element, Rows> a({size, size});
  cutlass::HostTensor<Element, Columns> b({size, size});
  cutlass::HostTensor<Element, Rows> d({size, size});
  host::TensorFillRandomGaussian(a.host_view(), 1);
  host::TensorFillRandomGaussian(b.host_view(), 2);
  a.sync_device();
  b.sync_device();

  Gemm gemm;
  CUTLASS_CHECK(gemm({{size, size, size}, a.device_ref(), b.device_ref(), d.device_ref(), d.device_ref(), {1, 0}}));
  d.sync_host();

  // The host checks the first rows.
  const int rows = size < 16 ? size : 16;
  cutlass::HostTensor<Element, Rows> expected({rows, size});
  const host::Gemm<Element, Rows, Element, Columns, Element, Rows, float, float> reference;
  reference({rows, size, size}, 1, a.host_ref(), b.host_ref(), 0, expected.host_ref());
  const bool right = host::TensorRelativelyEquals(d.host_view().subview({rows, size}), expected.host_view(), 0.01, 1);
  std::cout << (right ? "Passed" : "Failed") << '\n';

#ifdef __CUDACC__  // The emulator has no clock.
  GpuTimer timer;
  timer.start();
  for (int i = 0; i < iterations; ++i) CUTLASS_CHECK(gemm());
  timer.stop();
  if (iterations > 0) std::cout << 2e-9 * size * size * size * iterations / timer.elapsed_millis() << " TFLOP/s\n";
#endif
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
