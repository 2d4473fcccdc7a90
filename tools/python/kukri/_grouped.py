"""Products for mixtures of experts."""

from typing import Any

import torch
from torch import Tensor

from ._dispatch import autocast, define_op, is_unobserved, mismatch, precision, result_type
from ._launch import Settings, launch

ALONG_M: Settings = (("grouping", 1), ("zeroes_rest", 1))
ALONG_K: Settings = (("grouping", 2),)


def empty_groups(a: Tensor, b: Tensor, ends: Tensor, out_dtype: torch.dtype | None) -> Tensor:
    if a.dim() != 2 or b.dim() not in (2, 3) or a.shape[1] != b.shape[-2]:
        raise mismatch(a, b)
    if ends.dtype != torch.int32 or ends.dim() != 1:
        raise TypeError(f"kukri: offs has {ends.dim()} dimensions of {ends.dtype}; it must be a vector of torch.int32")
    if b.dim() == 3 and b.shape[0] != ends.shape[0]:
        raise ValueError(f"kukri: b has {b.shape[0]} matrices, but offs has {ends.shape[0]} groups")
    shape = (a.shape[0], b.shape[-1]) if b.dim() == 3 else (ends.shape[0], a.shape[0], b.shape[1])
    return a.new_empty(shape, dtype=result_type(a, b, out_dtype))


def _multiply(a: Tensor, b: Tensor, ends: Tensor, out_dtype: torch.dtype | None) -> Tensor:
    d = empty_groups(a, b, ends, out_dtype)
    grouping = ALONG_M if b.dim() == 3 else ALONG_K
    launch({"a": a, "b": b, "d": d, "groups": ends.contiguous()}, (*grouping, *precision(a.dtype)))
    return d


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:3])


def _backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    a, b, ends = ctx.saved_tensors
    grad = grad.to(a.dtype)

    def product(left: Tensor, right: Tensor) -> Tensor:
        result: Tensor = _op(left, right, ends, None)
        return result

    grad_a = grad_b = None
    if ctx.needs_input_grad[0]:
        grad_a = product(grad, b.mH) if b.dim() == 3 else product(b.conj(), grad.mT).T
    if ctx.needs_input_grad[1]:
        grad_b = product(grad.T, a.conj()).mT if b.dim() == 3 and b.stride(1) == 1 else product(a.mH, grad)
    return grad_a, grad_b, None, None


_op = define_op("grouped_mm", _multiply, empty_groups)
_op.register_autograd(_backward, setup_context=_save)


def grouped_mm(a: Tensor, b: Tensor, offs: Tensor, *, out_dtype: torch.dtype | None = None) -> Tensor:
    """Multiplies groups that end at `offs`, an int32 vector on the device. They may be empty and need no padding.

    If b is G x K x N, group g of a's rows is multiplied by b[g] into the same rows of an M x N result. Rows after the
    last group are zeros. If b is K x N, the groups cut K, and the result is G x M x N.
    """
    a, b = autocast(a), autocast(b)
    return (_multiply if is_unobserved(a, b, offs) else _op)(a, b, offs, out_dtype)
