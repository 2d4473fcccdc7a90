"""Builds an extension of your own with a functor in it, and checks it against PyTorch."""

from pathlib import Path

import torch
from torch.utils import cpp_extension

here = Path(__file__).resolve().parent
cpp_extension.load(
    "soft_cap",
    [str(here / "binding.cpp"), str(here / "soft_cap.cu")],
    extra_include_paths=[str(here.parents[2] / "include")],
    extra_cuda_cflags=["-std=c++20", "-gencode=arch=compute_90a,code=sm_90a"],
    is_python_module=False,
)

x, weight = (torch.randn(rows, 512, device="cuda", dtype=torch.bfloat16) for rows in (300, 1001))
expected = 30 * (x.float() @ weight.float().T / 30).tanh()
torch.testing.assert_close(torch.ops.example.soft_cap_linear(x, weight, 30), expected.bfloat16(), rtol=0.01, atol=0.001)
print("The extension agrees with PyTorch.")
