// The only file of the extension that needs C++20. It sees none of PyTorch's headers, so it compiles in seconds.
#include <kukri/gemm.h>

#include <stdexcept>

#include "soft_cap.h"

struct SoftCap {
  float cap;
  __host__ __device__ float operator()(float sum) const { return cap * tanhf(sum / cap); }
};

void soft_cap(const SoftCapCall& call) {
  using namespace kukri;
  const MatrixView<const bf16, RowMajor> x{static_cast<const bf16*>(call.x), call.rows, call.depth};
  const MatrixView<const bf16, RowMajor> weight{static_cast<const bf16*>(call.weight), call.columns, call.depth};
  const MatrixView<bf16, RowMajor> y{static_cast<bf16*>(call.y), call.rows, call.columns};
  const Status status = gemm(x, weight.transposed(), fuse(SoftCap{call.cap}, Store{y}), {.stream = call.stream});
  if (!status.ok()) throw std::runtime_error(status.message());
}
