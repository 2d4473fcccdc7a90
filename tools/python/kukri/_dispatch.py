"""What each public function does before its custom op."""

from typing import TypeVar

import torch
from torch import Tensor
from torch.autograd import forward_ad

from ._launch import Settings

MaybeTensor = TypeVar("MaybeTensor", Tensor, Tensor | None)

_PLAIN_TYPES = (Tensor, torch.nn.Parameter)
_CASTABLE = (torch.float32, torch.float16, torch.bfloat16)
_TF32: Settings = (("math", 1),)


def is_unobserved(*tensors: Tensor | None) -> bool:
    """Whether nothing records or transforms a call, so that it may skip the dispatcher, which costs more than it."""
    if torch.compiler.is_compiling():
        return False
    if forward_ad._current_level >= 0:
        raise NotImplementedError("kukri: forward-mode differentiation is not supported")
    records = torch.is_grad_enabled()
    for tensor in tensors:
        if tensor is not None and (
            type(tensor) not in _PLAIN_TYPES or (records and tensor.requires_grad) or tensor.is_meta
        ):
            return False
    return not (
        torch._C._len_torch_dispatch_stack()
        or torch._C._are_functorch_transforms_active()
        or torch._C._get_tracing_state()
    )


def autocast(tensor: MaybeTensor) -> MaybeTensor:
    """Casts as `torch.autocast` does the operands of a product."""
    if tensor is None or tensor.dtype not in _CASTABLE:
        return tensor
    device = "cuda" if tensor.is_cuda else "cpu"
    return tensor.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else tensor


def precision(dtype: torch.dtype) -> Settings:
    """Allows tf32 where PyTorch does."""
    if dtype != torch.float32:
        return ()
    flags = torch.backends.cuda.matmul
    allowed = flags.fp32_precision == "tf32" if hasattr(flags, "fp32_precision") else flags.allow_tf32
    return _TF32 if allowed else ()


def result_type(a: Tensor, b: Tensor, asked: torch.dtype | None) -> torch.dtype:
    """The operands' type, but int32 for integers and bfloat16 for fp8."""
    dtype = a.dtype
    if dtype != b.dtype and (dtype.itemsize, b.dtype.itemsize) != (1, 1):
        raise TypeError(f"kukri: the operands are {dtype} and {b.dtype}; they must have one type")
    if asked is not None:
        return asked
    if dtype.is_floating_point:
        return dtype if dtype.itemsize > 1 else torch.bfloat16
    return dtype if dtype.is_complex else torch.int32


def mismatch(a: Tensor, b: Tensor) -> ValueError:
    return ValueError(f"kukri: shapes {tuple(a.shape)} and {tuple(b.shape)} cannot be multiplied")
