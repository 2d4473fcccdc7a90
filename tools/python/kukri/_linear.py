"""A linear layer with what follows it fused."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ._batches import launch_batches
from ._dispatch import autocast, define_op, is_unobserved, mismatch, precision, result_type
from ._layer import Activation, activation_number, empty_output, expand_residual, present
from ._matmul import matmul

_aten = torch.ops.aten

# By the activation's number: the function, and the gradient of its argument.
_FUNCTIONS: tuple[tuple[Callable[[Tensor], Tensor], Callable[[Tensor, Tensor], Tensor]], ...] = (
    (lambda x: x, lambda grad, x: grad),
    (torch.relu, lambda grad, x: _aten.threshold_backward(grad, x, 0)),
    (functional.gelu, _aten.gelu_backward),
    (
        lambda x: functional.gelu(x, approximate="tanh"),
        lambda grad, x: _aten.gelu_backward(grad, x, approximate="tanh"),
    ),
    (functional.silu, _aten.silu_backward),
    (torch.sigmoid, lambda grad, x: _aten.sigmoid_backward(grad, x.sigmoid())),
)


def _empty(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    up: Tensor | None,
    up_bias: Tensor | None,
    residual: Tensor | None,
    activation: int,
    keep: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    """The output and, if `keep` and a backward pass needs them, the two values before the activation."""
    if x.dim() < 2 or weight.dim() != 2 or x.shape[-1] != weight.shape[1]:
        raise mismatch(x, weight)
    if up is not None and (up.shape, up.dtype) != (weight.shape, weight.dtype):
        raise ValueError("kukri: up must have the shape and the type of the weight")
    result_type(x, weight, None)
    y = empty_output(x, weight.shape[0], (bias, up_bias), residual)
    gated = keep and up is not None
    return y, x.new_empty(y.shape if gated or (keep and activation) else 0), x.new_empty(y.shape if gated else 0)


def _apply(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    up: Tensor | None,
    up_bias: Tensor | None,
    residual: Tensor | None,
    activation: int,
    keep: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    y, gate, other = _empty(x, weight, bias, up, up_bias, residual, activation, keep)
    tensors = present(
        a=x,
        b=weight.T,
        d=y,
        bias=bias,
        up=None if up is None else up.T,
        up_bias=up_bias,
        residual=residual,
        before_activation=gate if gate.dim() > 1 else None,
        up_before_activation=other if other.dim() > 1 else None,
    )
    launch_batches(tensors, (("activation", activation), *precision(x.dtype)))
    return y, gate, other


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    x, weight, _, up, _, _, ctx.activation, _ = inputs
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(x, weight, up, *output[1:])


def _backward(ctx: Any, grad: Tensor | None, *higher: Tensor | None) -> tuple[Tensor | None, ...]:
    x, weight, up, gate, other = ctx.saved_tensors
    function, derivative = _FUNCTIONS[ctx.activation]
    outer = x.new_zeros(*x.shape[:-1], weight.shape[0]) if grad is None else grad.to(x.dtype)
    inner = [derivative(outer, gate)] if up is None else [derivative(outer * other, gate), outer * function(gate)]
    # A second derivative reaches the saved values too.
    inner = [g if more is None or more.dim() == 1 else g + more for g, more in zip(inner, higher, strict=False)]

    needs = ctx.needs_input_grad
    grads: list[Tensor | None] = [None] * 8
    for place, matrix, g in zip((1, 3), (weight, up), inner, strict=False):
        if needs[0]:
            grads[0] = linear(g, matrix.T, residual=grads[0])
        if needs[place]:
            grads[place] = matmul(g.flatten(0, -2).T, x.flatten(0, -2))
        if needs[place + 1]:
            grads[place + 1] = g.flatten(0, -2).sum(0)
    grads[5] = grad if needs[5] else None
    return tuple(grads)


_op = define_op("linear", _apply, _empty)
_op.register_autograd(_backward, setup_context=_save)


def linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    activation: Activation = None,
    up: Tensor | None = None,
    up_bias: Tensor | None = None,
    residual: Tensor | None = None,
) -> Tensor:
    """Computes `activation(x @ weight.T + bias) * (x @ up.T + up_bias) + residual` in one kernel.

    Each optional part may be left out. If one matrix holds both weights, pass the halves that `chunk(2)` gives.
    """
    if x.dim() == 1:
        return linear(x[None], weight, bias, activation=activation, up=up, up_bias=up_bias, residual=residual)[0]
    tensors = (autocast(x), autocast(weight), autocast(bias), autocast(up), autocast(up_bias))
    residual = expand_residual(residual, x, weight.shape[0])
    keep = torch.is_grad_enabled() and any(t is not None and t.requires_grad for t in (*tensors, residual))
    run = _apply if is_unobserved(*tensors, residual) else _op
    return run(*tensors, residual, activation_number(activation), keep)[0]
