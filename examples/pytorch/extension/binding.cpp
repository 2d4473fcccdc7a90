// Registers the op with PyTorch. It is C++17, and sees none of Kukri's headers.
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include "soft_cap.h"

namespace {

at::Tensor soft_cap_linear(const at::Tensor& x, const at::Tensor& weight, double cap) {
  for (const at::Tensor& tensor : {x, weight}) {
    TORCH_CHECK(tensor.is_cuda() && tensor.device() == x.device(), "both tensors must be on one GPU");
    TORCH_CHECK(tensor.dim() == 2 && tensor.is_contiguous() && tensor.scalar_type() == at::kBFloat16,
                "both tensors must be contiguous bfloat16 matrices");
  }
  TORCH_CHECK(x.size(1) == weight.size(1), "x has ", x.size(1), " features, but the weight takes ", weight.size(1));
  const c10::cuda::CUDAGuard guard(x.device());
  at::Tensor y = x.new_empty({x.size(0), weight.size(0)});
  soft_cap({x.data_ptr(), weight.data_ptr(), y.data_ptr(), x.size(0), weight.size(0), x.size(1),
            static_cast<float>(cap), c10::cuda::getCurrentCUDAStream()});
  return y;
}

}  // namespace

TORCH_LIBRARY(example, library) { library.def("soft_cap_linear", &soft_cap_linear); }
