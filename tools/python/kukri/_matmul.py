"""The plain product."""

from typing import Any

import torch
from torch import Tensor

from ._batches import launch_batches
from ._dispatch import autocast, define_op, is_unobserved, mismatch, precision, result_type


def empty_product(a: Tensor, b: Tensor, out_dtype: torch.dtype | None) -> Tensor:
    """For operands of two or more dimensions."""
    left, right = a.shape, b.shape
    if len(left) < 2 or len(right) < 2 or left[-1] != right[-2]:
        raise mismatch(a, b)
    rows = left[:-1] if len(right) == 2 else (*torch.broadcast_shapes(left[:-2], right[:-2]), left[-2])
    return a.new_empty((*rows, right[-1]), dtype=result_type(a, b, out_dtype))


def _multiply(a: Tensor, b: Tensor, out_dtype: torch.dtype | None) -> Tensor:
    d = empty_product(a, b, out_dtype)
    launch_batches({"a": a, "b": b, "d": d}, precision(a.dtype))
    return d


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:2])


def _backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    a, b = ctx.saved_tensors
    grad = grad.to(a.dtype)
    grad_a = _op(grad, b.mH, None).sum_to_size(a.shape) if ctx.needs_input_grad[0] else None
    grad_b = None
    if ctx.needs_input_grad[1]:
        if b.dim() == 2:
            a, grad = a.flatten(0, -2), grad.flatten(0, -2)
        # A gradient in the layout of its tensor is accumulated without a copy.
        grad_b = _op(grad.mT, a.conj(), None).mT if b.stride(-2) == 1 else _op(a.mH, grad, None)
        grad_b = grad_b.sum_to_size(b.shape)
    return grad_a, grad_b, None


_op = define_op("matmul", _multiply, empty_product)
_op.register_autograd(_backward, setup_context=_save)


def matmul(a: Tensor, b: Tensor, *, out_dtype: torch.dtype | None = None) -> Tensor:
    """As `torch.matmul`. Integers give int32 and fp8 gives bfloat16, unless `out_dtype` says otherwise."""
    if b.dim() == 1:
        return matmul(a, b.unsqueeze(1), out_dtype=out_dtype).squeeze(-1)
    if a.dim() == 1:
        return matmul(a.unsqueeze(0), b, out_dtype=out_dtype).squeeze(-2)
    a, b = autocast(a), autocast(b)
    return _multiply(a, b, out_dtype) if is_unobserved(a, b) else _op(a, b, out_dtype)
