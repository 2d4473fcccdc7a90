"""PyTorch's rules for the types of a product."""

from typing import TypeVar

import torch
from torch import Tensor

from ._arguments import Settings
from ._shortcuts import allows_tf32

MaybeTensor = TypeVar("MaybeTensor", Tensor, Tensor | None)

_CASTABLE = (torch.float32, torch.float16, torch.bfloat16)
_TF32: Settings = (("math", 1),)

any_autocast = torch._C._is_any_autocast_enabled


def autocast_type(tensor: Tensor) -> torch.dtype:
    """The type that `torch.autocast` gives an operand of a product."""
    device = "cuda" if tensor.is_cuda else "cpu"
    casts = tensor.dtype in _CASTABLE and torch.is_autocast_enabled(device)
    return torch.get_autocast_dtype(device) if casts else tensor.dtype


def autocast(tensor: MaybeTensor) -> MaybeTensor:
    """Casts as `torch.autocast` does the operands of a product."""
    if tensor is None or (dtype := autocast_type(tensor)) == tensor.dtype:
        return tensor
    if not torch.compiler.is_compiling() and tensor.is_leaf and tensor.requires_grad:
        # Autocast keeps the cast of a weight until its region ends, but only shows it to its own operators. This one
        # returns a view of it.
        tensor = torch.einsum("...->...", tensor)
    return tensor.to(dtype)


def precision(dtype: torch.dtype) -> Settings:
    """Allows tf32 where PyTorch does."""
    return _TF32 if dtype == torch.float32 and allows_tf32() else ()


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
