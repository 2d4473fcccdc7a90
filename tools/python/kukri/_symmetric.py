"""Products that are known to be symmetric, for half the work."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import _c_api as c
from ._arguments import present
from ._batches import launch_batches
from ._dispatch import Gradient, Result, define_op
from ._launch import Launched
from ._matmul import matmul, product_result
from ._types import any_autocast, autocast, precision


def _results(
    a: Tensor, b: Tensor | None, addend: Tensor | None, alpha: float, beta: float, out_dtype: torch.dtype | None
) -> list[Result]:
    if a.dim() < 2:
        raise ValueError(f"kukri: a has shape {tuple(a.shape)}; it must be one or more matrices")
    shape, dtype = product_result(a, a.mT if b is None else b, out_dtype)
    if shape[-1] != shape[-2]:
        raise ValueError(f"kukri: the product has shape {tuple(shape)}, but a symmetric one is square")
    if addend is not None and addend.shape != shape:
        raise ValueError(f"kukri: add has shape {tuple(addend.shape)}; it must be {tuple(shape)}")
    return [(shape, dtype)]


def _fill(
    d: Tensor, a: Tensor, b: Tensor | None, addend: Tensor | None, alpha: float, beta: float, _: object
) -> Launched | None:
    # With a batch of its own, it is not taken for one B under a tall A.
    b = a.mT if b is None else b.expand(*d.shape[:-2], *b.shape[-2:])
    scalars = ("alpha", (alpha, 0)), ("beta", (0 if addend is None else beta, 0))
    settings = (*precision(a.dtype), *scalars, ("d_flags", c.LOWER_HALF | c.MIRRORED))
    return launch_batches(present(a=a, b=b, c=addend, d=d), settings)


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:2])
    ctx.alpha, ctx.beta = inputs[3:5]


def _backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    a, b = ctx.saved_tensors
    needs_a, needs_b, needs_addend = ctx.needs_input_grad[:3]
    lower = grad.tril() + grad.mT.tril(-1)
    grads: list[Tensor | None] = [None, None, ctx.beta * lower if needs_addend else None, None, None, None]
    if needs_a and b is None:
        grads[0] = matmul((ctx.alpha * (grad + grad.mT)).to(a.dtype), a.conj())
    elif needs_a or needs_b:
        lower = (ctx.alpha * lower).to(a.dtype)
        grads[0] = matmul(lower, b.mH).sum_to_size(a.shape) if needs_a else None
        grads[1] = matmul(a.mH, lower).sum_to_size(b.shape) if needs_b else None
    return tuple(grads)


_op: Callable[..., Tensor] = define_op(
    "symmetric_mm",
    "(Tensor a, Tensor? b, Tensor? add, float alpha, float beta, ScalarType? out_dtype) -> Tensor",
    _results,
    _fill,
    Gradient(_save, _backward),
)


def symmetric_mm(
    a: Tensor,
    b: Tensor | None = None,
    *,
    add: Tensor | None = None,
    alpha: float = 1.0,
    beta: float = 1.0,
    out_dtype: torch.dtype | None = None,
) -> Tensor:
    """`alpha * a @ b + beta * add`, of which the lower triangle is computed and then mirrored.

    `b` is `a.mT` if it is left out. The result is exactly symmetric. Types and batches are as for `matmul`.
    """
    if any_autocast():
        a, b = autocast(a), None if b is None else autocast(b)
    return _op(a, b, add, float(alpha), float(beta), out_dtype)
