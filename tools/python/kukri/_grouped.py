"""The plain product in groups."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ._arguments import Settings
from ._describe import TYPES
from ._dispatch import Gradient, Result, define_into, define_op
from ._launch import Launched, launch
from ._types import mismatch, precision, result_type

SOME_ROWS: Settings = (("grouping", 1),)
"""Groups of rows, which leave the rows after them as they are."""
ALONG_M: Settings = (*SOME_ROWS, ("zeroes_rest", 1))
ALONG_K: Settings = (("grouping", 2),)


def groups_result(a: Tensor, b: Tensor, ends: Tensor, out_dtype: torch.dtype | None) -> Result:
    if a.dim() != 2 or b.dim() not in (2, 3) or a.shape[1] != b.shape[-2]:
        raise mismatch(a, b)
    if ends.dtype != torch.int32 or ends.dim() != 1:
        raise TypeError(f"kukri: offs has {ends.dim()} dimensions of {ends.dtype}; it must be a vector of torch.int32")
    if b.dim() == 3 and b.shape[0] != ends.shape[0]:
        raise ValueError(f"kukri: b has {b.shape[0]} matrices, but offs has {ends.shape[0]} groups")
    shape = (a.shape[0], b.shape[-1]) if b.dim() == 3 else (ends.shape[0], a.shape[0], b.shape[1])
    return shape, result_type(a, b, out_dtype)


def for_each_group(vectors: Tensor | None) -> Tensor | None:
    """G x N values as an input of the epilogue."""
    return None if vectors is None else vectors[:, None]


def scatter_settings(d: Tensor) -> Settings:
    """Each row is rounded to the output's type before the sum, as it would be if it were a result of its own."""
    return (("scatter_term", TYPES[d.dtype]),)


def group_unless(condition: Tensor, rows: int) -> Tensor:
    """The end of one group, which has all rows or none. So a flag on the device can call a launch off."""
    return condition.new_full((1,), rows, dtype=torch.int32).masked_fill_(condition, 0)


def _results(a: Tensor, b: Tensor, ends: Tensor, out_dtype: torch.dtype | None) -> list[Result]:
    return [groups_result(a, b, ends, out_dtype)]


def _fill(d: Tensor, a: Tensor, b: Tensor, ends: Tensor, out_dtype: torch.dtype | None) -> Launched | None:
    grouping = ALONG_M if b.dim() == 3 else ALONG_K
    return launch({"a": a, "b": b, "d": d, "groups": ends}, (*grouping, *precision(a.dtype)))


def gradient_of_matrices(a: Tensor, grad: Tensor, b: Tensor, ends: Tensor) -> Tensor:
    """For groups of rows. It has the layout of b."""
    return product(grad.T, a.conj(), ends, None).mT if b.stride(1) == 1 else product(a.mH, grad, ends, None)


def group_sums(rows: Tensor, ends: Tensor, weights: Tensor | None = None) -> Tensor:
    """Adds up the rows of each group, in a fixed order."""
    weights = rows.new_ones(len(rows)) if weights is None else weights
    return product(weights[None], rows, ends, None)[:, 0]


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:3])


def _backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    a, b, ends = ctx.saved_tensors
    grad = grad.to(a.dtype)
    grad_a = grad_b = None
    if ctx.needs_input_grad[0]:
        grad_a = product(grad, b.mH, ends, None) if b.dim() == 3 else product(b.conj(), grad.mT, ends, None).T
    if ctx.needs_input_grad[1]:
        grad_b = gradient_of_matrices(a, grad, b, ends) if b.dim() == 3 else product(a.mH, grad, ends, None)
    return grad_a, grad_b, None, None


product: Callable[..., Tensor] = define_op(
    "grouped_mm",
    "(Tensor a, Tensor b, Tensor ends, ScalarType? out_dtype) -> Tensor",
    _results,
    _fill,
    Gradient(_save, _backward),
)
product_into = define_into(product, _results, _fill)
