"""Products in groups of rows with a layer's steps fused: one that may gather its rows, and one that scatters them."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ._arguments import present
from ._dispatch import Gradient, Result, define_into, define_op
from ._grouped import (
    ALONG_M,
    for_each_group,
    gradient_of_matrices,
    group_sums,
    groups_result,
    product,
    product_into,
    scatter_settings,
)
from ._launch import Launched, launch
from ._layer import Activation, activation_number, expand_residual, inner_gradients, layer_result, records
from ._types import any_autocast, autocast, precision


def _halves(tensor: Tensor | None) -> tuple[Tensor | None, Tensor | None]:
    if tensor is None:
        return None, None
    return tensor[..., : tensor.shape[-1] // 2], tensor[..., tensor.shape[-1] // 2 :]


def _layer_results(
    x: Tensor,
    b: Tensor,
    bias: Tensor | None,
    up: Tensor | None,
    up_bias: Tensor | None,
    residual: Tensor | None,
    ends: Tensor,
    rows: Tensor | None,
    activation: int,
    halves: bool,
    keep: bool,
    out_dtype: torch.dtype | None,
) -> list[Result]:
    """The output, and the values before the activation side by side, or nothing unless `keep`.

    With `halves`, the last columns of b and its bias are those of up.
    """
    if b.dim() != 3:
        raise ValueError("kukri: a bias, an activation, gating and a residual need groups of rows, and so a 3-d b")
    (count, columns), _ = groups_result(x, b, ends, None)
    if up is not None and (up.shape, up.dtype) != (b.shape, b.dtype):
        raise ValueError("kukri: up must have the shape and the type of b")
    count = count if rows is None else rows.shape[0]
    _, dtype = layer_result(x, (count, columns), (bias, up_bias), residual, b.shape[0])
    kept = (count, columns if up is None else 2 * columns) if keep else (0,)
    return [((count, columns // 2 if halves else columns), out_dtype or dtype), (kept, x.dtype)]


def _fill_layer(
    y: Tensor,
    kept: Tensor,
    x: Tensor,
    b: Tensor | None,
    bias: Tensor | None,
    up: Tensor | None,
    up_bias: Tensor | None,
    residual: Tensor | None,
    ends: Tensor,
    rows: Tensor | None,
    activation: int,
    halves: bool,
    keep: bool,
    out_dtype: torch.dtype | None,
) -> Launched | None:
    if halves:
        (b, up), (bias, up_bias) = _halves(b), _halves(bias)
    tensors = present(a=x, b=b, up=up, d=y, residual=residual, groups=ends, a_gather=rows)
    tensors |= present(bias=for_each_group(bias), up_bias=for_each_group(up_bias))
    if keep:
        gate, other = (kept, None) if up is None else _halves(kept)
        tensors |= present(before_activation=gate, up_before_activation=other)
    return launch(tensors, (*ALONG_M, ("activation", activation), *precision(x.dtype)))


def _save_layer(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    x, b, bias, up, up_bias, _, ends, rows, ctx.activation, ctx.halves, ctx.keep, _ = inputs
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(x, b, bias, up, up_bias, ends, rows, output[1])


def _within_groups(grad: Tensor, ends: Tensor) -> Tensor:
    """The rows after the last group are zeros, whatever the residual holds."""
    last = torch.cat([ends, ends.new_zeros(1)]).max()
    return grad.where((torch.arange(len(grad), device=grad.device) < last)[:, None], 0)


def _layer_backward(ctx: Any, grad: Tensor | None, higher: Tensor | None) -> tuple[Tensor | None, ...]:
    x, b, bias, up, up_bias, ends, rows, kept = ctx.saved_tensors
    if not ctx.keep and (ctx.activation or ctx.halves or up is not None):
        # The call was made or traced with no gradient in mind.
        kept = _layer(x, b, bias, up, up_bias, None, ends, rows, ctx.activation, ctx.halves, True, None)[1]
    needs = ctx.needs_input_grad
    gate, other = _halves(kept) if ctx.halves or up is not None else (kept, None)
    assert gate is not None
    inner = inner_gradients(ctx.activation, torch.zeros_like(gate) if grad is None else grad.to(x.dtype), gate, other)
    if ctx.halves:
        inner = [torch.cat(inner, 1)]
    if higher is not None and ctx.keep:
        # A second derivative reaches the kept values too.
        inner = [g + more for g, more in zip(inner, higher.chunk(len(inner), 1), strict=True)]

    grads: list[Any] = [None] * 12
    picked = x if rows is None or not (needs[1] or needs[3]) else x.index_select(0, rows)
    for place, matrices, g in zip((1, 3), (b, up), inner, strict=False):
        if needs[0] and rows is None:
            grads[0] = layer(g, matrices.mT, ends, residual=grads[0])
        elif needs[0]:
            part = scattering(g, matrices.mT, None, None, ends, rows, len(x))
            grads[0] = part if grads[0] is None else grads[0] + part
        if needs[place]:
            grads[place] = gradient_of_matrices(picked, g, matrices, ends)
        if needs[place + 1]:
            grads[place + 1] = group_sums(g, ends)
    if needs[5] and grad is not None:
        grads[5] = _within_groups(grad, ends)
    return tuple(grads)


_layer: Callable[..., tuple[Tensor, Tensor]] = define_op(
    "grouped_layer",
    "(Tensor x, Tensor b, Tensor? bias, Tensor? up, Tensor? up_bias, Tensor? residual, Tensor ends, Tensor? rows, "
    "int activation, bool halves, bool keep, ScalarType? out_dtype) -> (Tensor, Tensor)",
    _layer_results,
    _fill_layer,
    Gradient(_save_layer, _layer_backward),
)
_layer_into = define_into(
    lambda *arguments: _layer(*arguments)[0], _layer_results, lambda y, *arguments: _fill_layer(y, y, *arguments)
)


def layer(
    x: Tensor,
    b: Tensor,
    ends: Tensor,
    bias: Tensor | None = None,
    up: Tensor | None = None,
    up_bias: Tensor | None = None,
    residual: Tensor | None = None,
    activation: int = 0,
    rows: Tensor | None = None,
    halves: bool = False,
    out_dtype: torch.dtype | None = None,
) -> Tensor:
    """`linear` for each group of the rows of x, or of those that `rows` picks. b is G x K x N."""
    keep = (activation != 0 or halves or up is not None) and records(x, b, bias, up, up_bias, residual)
    return _layer(x, b, bias, up, up_bias, residual, ends, rows, activation, halves, keep, out_dtype)[0]


def _scattering_results(
    x: Tensor, b: Tensor, bias: Tensor | None, weights: Tensor | None, ends: Tensor, rows: Tensor, count: int
) -> list[Result]:
    (_, columns), _ = groups_result(x, b, ends, None)
    return [layer_result(x, (count, columns), (bias,), None, b.shape[0])]


def _fill_scattering(
    y: Tensor, x: Tensor, b: Tensor, bias: Tensor | None, weights: Tensor | None, ends: Tensor, rows: Tensor, count: int
) -> Launched | None:
    tensors = present(a=x, b=b, d=y, groups=ends, scatter=rows, bias=for_each_group(bias))
    tensors |= present(d_scale=None if weights is None else weights[:, None])
    return launch(tensors, (*ALONG_M, *scatter_settings(y), *precision(x.dtype)))


def _save_scattering(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:6])


def _scattering_backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    x, b, bias, weights, ends, rows = ctx.saved_tensors
    needs = ctx.needs_input_grad
    picked = grad.index_select(0, rows)

    def weighted(matrix: Tensor) -> Tensor:
        return matrix if weights is None else (matrix * weights[:, None]).to(matrix.dtype)

    grads: list[Any] = [None] * 7
    if needs[0] or needs[3]:
        slopes = product(picked, b.mT, ends, None)
        grads[0] = weighted(slopes) if needs[0] else None
    if needs[1]:
        grads[1] = gradient_of_matrices(weighted(x), picked, b, ends)
    if needs[2]:
        grads[2] = group_sums(picked, ends, None if weights is None else weights.to(x.dtype))
    if needs[3]:
        wide = torch.promote_types(x.dtype, torch.float32)
        grads[3] = (slopes.to(wide) * x).sum(1)
        if bias is not None:
            grads[3] = grads[3] + product(picked, bias.to(x.dtype)[..., None], ends, wide)[:, 0]
    return tuple(grads)


scattering: Callable[..., Tensor] = define_op(
    "grouped_scattering",
    "(Tensor x, Tensor b, Tensor? bias, Tensor? weights, Tensor ends, Tensor rows, SymInt count) -> Tensor",
    _scattering_results,
    _fill_scattering,
    Gradient(_save_scattering, _scattering_backward),
)
"""Adds row i of the grouped `x @ b + bias`, times `weights[i]`, into row `rows[i]` of `count`."""


def grouped_mm(
    a: Tensor,
    b: Tensor,
    offs: Tensor,
    bias: Tensor | None = None,
    *,
    activation: Activation = None,
    up: Tensor | None = None,
    up_bias: Tensor | None = None,
    residual: Tensor | None = None,
    out_dtype: torch.dtype | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Multiplies groups that end at `offs`, an int32 vector on the device. They may be empty and need no padding.

    If b is G x K x N, group g of a's rows is multiplied by b[g] into the same rows of an M x N result. Rows after the
    last group are zeros. The other arguments are then those of `linear`, with `up` like b and biases of G x N.

    If b is K x N, the groups cut K, and the result is G x M x N.
    """
    if any_autocast():
        a, b, bias, up, up_bias = autocast(a), autocast(b), autocast(bias), autocast(up), autocast(up_bias)
    if activation is None and bias is None and up is None and up_bias is None and residual is None:
        return product(a, b, offs, out_dtype) if out is None else product_into(out, a, b, offs, out_dtype or out.dtype)
    if residual is not None:
        residual = expand_residual(residual, a, b.shape[-1])
    number = activation_number(activation)
    if out is None:
        return layer(a, b, offs, bias, up, up_bias, residual, number, out_dtype=out_dtype)
    dtype = out_dtype or out.dtype
    return _layer_into(out, a, b, bias, up, up_bias, residual, offs, None, number, False, False, dtype)
