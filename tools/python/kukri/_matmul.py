"""The plain product."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ._arguments import present
from ._batches import as_rows, launch_batches
from ._copies import aligned
from ._dispatch import Gradient, Result, define_into, define_op
from ._launch import Launched
from ._types import any_autocast, autocast, mismatch, precision, result_type


def product_result(a: Tensor, b: Tensor, out_dtype: torch.dtype | None) -> Result:
    """For operands of two or more dimensions."""
    left, right = a.shape, b.shape
    if len(left) < 2 or len(right) < 2 or left[-1] != right[-2]:
        raise mismatch(a, b)
    rows = left[:-1] if len(right) == 2 else (*torch.broadcast_shapes(left[:-2], right[:-2]), left[-2])
    return (*rows, right[-1]), result_type(a, b, out_dtype)


def _results(a: Tensor, b: Tensor, out_dtype: torch.dtype | None, c: Tensor | None = None) -> list[Result]:
    return [product_result(a, b, out_dtype)]


def _fill(d: Tensor, a: Tensor, b: Tensor, out_dtype: torch.dtype | None, c: Tensor | None = None) -> Launched | None:
    beta = () if c is None else (("beta", (1, 0)),)
    return launch_batches(present(a=a, b=b, c=c, d=d), (*precision(a.dtype), *beta))


def for_two_products(grad: Tensor) -> Tensor:
    """The same matrix, for a gradient that gives those of both operands."""
    return grad if torch.is_grad_enabled() else aligned(grad)


def gradient_of_b(a: Tensor, grad: Tensor, b: Tensor) -> Tensor:
    """It has the layout of b, so that it is accumulated without a copy."""
    return _op(grad.mT, a.conj(), None).mT if b.stride(-2) == 1 else _op(a.mH, grad, None)


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:2])


def _backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    a, b = ctx.saved_tensors
    needs_a, needs_b, _ = ctx.needs_input_grad
    grad, shape = grad.to(a.dtype), a.shape
    if b.dim() == 2:
        a, grad = as_rows(a) if needs_b else a, as_rows(grad)
        grad = for_two_products(grad) if needs_a and needs_b else grad
    grad_a = grad_b = None
    if needs_a and b.dim() == 2 and len(shape) > 2:
        grad_a = _op(grad, b.mH, None).view(shape)
    elif needs_a:
        grad_a = gradient_of_b(b.mT, grad.mT, a.mT).mT.sum_to_size(shape)
    if needs_b:
        grad_b = gradient_of_b(a, grad, b).sum_to_size(b.shape)
    return grad_a, grad_b, None


def _vmap(op: Callable[..., Tensor], size: int, dims: Sequence[Any], arguments: Sequence[Any]) -> tuple[Tensor, int]:
    """The mapped dimension becomes the first of the batch."""
    pairs = list(zip(arguments[:2], dims, strict=False))
    rank = max(operand.dim() - (dim is not None) for operand, dim in pairs)
    moved = [t if dim is None else t.movedim(dim, 0)[(slice(None), *[None] * (rank + 1 - t.dim()))] for t, dim in pairs]
    return op(*moved, arguments[2]), 0


def _add_product(a: Tensor, b: Tensor, dtype: torch.dtype, c: Tensor | None) -> Tensor:
    """Sums that are wider than `c` are rounded once."""
    if c is None:
        return matmul(a, b, out_dtype=dtype)
    return c + matmul(a, b, out_dtype=torch.promote_types(dtype, torch.float32) if dtype.is_floating_point else dtype)


_op: Callable[..., Tensor] = define_op(
    "matmul",
    "(Tensor a, Tensor b, ScalarType? out_dtype) -> Tensor",
    _results,
    _fill,
    Gradient(_save, _backward),
    vmap=_vmap,
)
_into = define_into(_add_product, _results, _fill)


def matmul(
    a: Tensor, b: Tensor, *, out_dtype: torch.dtype | None = None, out: Tensor | None = None, accumulate: bool = False
) -> Tensor:
    """As `torch.matmul`. Integers give int32 and fp8 gives bfloat16, unless `out_dtype` or `out` says otherwise.

    With `accumulate`, the product is added to `out`, such as a float32 gradient of bfloat16 operands.
    """
    if b.dim() == 1:
        column = None if out is None else out.unsqueeze(-1)
        d = matmul(a, b.unsqueeze(1), out_dtype=out_dtype, out=column, accumulate=accumulate)
        return d.squeeze(-1) if out is None else out
    if a.dim() == 1:
        row = None if out is None else out.unsqueeze(-2)
        d = matmul(a.unsqueeze(0), b, out_dtype=out_dtype, out=row, accumulate=accumulate)
        return d.squeeze(-2) if out is None else out
    if any_autocast():
        a, b = autocast(a), autocast(b)
    if out is not None:
        return _into(out, a, b, out_dtype or out.dtype, out if accumulate else None)
    if accumulate:
        raise ValueError("kukri: accumulate=True adds to out, which is not given")
    return _op(a, b, out_dtype)
