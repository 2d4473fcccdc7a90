"""A linear layer with what follows it fused."""

from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor

from ._arguments import present
from ._batches import as_rows, launch_batches
from ._dispatch import Gradient, Result, define_into, define_op, map_by_loop
from ._launch import Launched
from ._layer import Activation, activation_number, expand_residual, inner_gradients, layer_result, records
from ._matmul import for_two_products, gradient_of_b
from ._types import any_autocast, autocast, mismatch, precision, result_type

_ARGUMENTS = "(Tensor x, Tensor weight, Tensor? bias, Tensor? up, Tensor? up_bias, Tensor? residual, int activation)"


def _results(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    up: Tensor | None,
    up_bias: Tensor | None,
    residual: Tensor | None,
    activation: int,
) -> list[Result]:
    if x.dim() < 2 or weight.dim() != 2 or x.shape[-1] != weight.shape[1]:
        raise mismatch(x, weight)
    if up is not None and (up.shape, up.dtype) != (weight.shape, weight.dtype):
        raise ValueError("kukri: up must have the shape and the type of the weight")
    result_type(x, weight, None)
    return [layer_result(x, (*x.shape[:-1], weight.shape[0]), (bias, up_bias), residual)]


def _results_keeping(x: Tensor, weight: Tensor, bias: Tensor | None, up: Tensor | None, *more: Any) -> list[Result]:
    """The output, and the two values before the activation. The second is empty without gating."""
    ((shape, dtype),) = _results(x, weight, bias, up, *more)
    return [(shape, dtype), (shape, x.dtype), ((0,) if up is None else shape, x.dtype)]


def _fill_keeping(
    y: Tensor,
    gate: Tensor | None,
    other: Tensor | None,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    up: Tensor | None,
    up_bias: Tensor | None,
    residual: Tensor | None,
    activation: int,
) -> Launched | None:
    tensors = present(a=x, b=weight.T, d=y, bias=bias, up_bias=up_bias, residual=residual, before_activation=gate)
    if up is not None:
        tensors |= present(up=up.T, up_before_activation=other)
    return launch_batches(tensors, (("activation", activation), *precision(x.dtype)))


def _fill(y: Tensor, *arguments: Any) -> Launched | None:
    return _fill_keeping(y, None, None, *arguments)


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    x, weight, bias, up, up_bias, _, activation = inputs
    if not activation and up is None:
        ctx.save_for_backward(x, weight)
        return
    ctx.activation = activation
    ctx.save_for_backward(x, weight, bias, up, up_bias)


def _save_kept(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    x, weight, _, up, _, _, ctx.activation = inputs
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(x, weight, up, *output[1:])


def _gradients(
    needs: Sequence[bool], x: Tensor, matrices: Sequence[Tensor], inner: list[Tensor], grad: Tensor | None
) -> tuple[Tensor | None, ...]:
    """Those of all arguments, from those of the output and of the values before the activation."""
    grads: list[Any] = [None] * 7
    for place, matrix, whole in zip((1, 3), matrices, inner, strict=False):
        g = as_rows(whole)
        if needs[place + 1]:
            grads[place + 1] = g.sum(0)
        g = for_two_products(g) if needs[0] and needs[place] else g
        if needs[0]:
            grads[0] = _op(g, matrix.T, None, None, None, grads[0], 0)
        if needs[place]:
            grads[place] = gradient_of_b(g, as_rows(x), matrix)
    grads[0] = grads[0].view(x.shape) if needs[0] else None
    grads[5] = grad if needs[5] else None
    return tuple(grads)


def _backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    x, weight, *steps = ctx.saved_tensors
    bias, up, up_bias = steps or [None] * 3
    inner = [grad if grad.dtype == x.dtype else grad.to(x.dtype)]
    if steps:
        # The call was made or traced with no gradient in mind, so it has kept nothing.
        other = None if up is None else linear(x, up, up_bias)
        inner = inner_gradients(ctx.activation, inner[0], linear(x, weight, bias), other)
    return _gradients(ctx.needs_input_grad, x, (weight, up), inner, grad)


def _backward_kept(ctx: Any, grad: Tensor | None, *higher: Tensor | None) -> tuple[Tensor | None, ...]:
    x, weight, up, gate, other = ctx.saved_tensors
    outer = gate.new_zeros(gate.shape) if grad is None else grad.to(x.dtype)
    inner = inner_gradients(ctx.activation, outer, gate, None if up is None else other)
    # A second derivative reaches the kept values too.
    inner = [g if more is None else g + more for g, more in zip(inner, higher, strict=False)]
    return _gradients(ctx.needs_input_grad, x, (weight, up), inner, grad)


def _vmap(op: Callable[..., Any], size: int, dims: Sequence[Any], arguments: Sequence[Any]) -> tuple[Any, Any]:
    """If the weights are not mapped, that dimension is one more of the rows."""
    if any(dim is not None for dim in dims[1:5]):
        return map_by_loop(op, size, dims, arguments)
    rows = [
        t if t is None else t.expand(size, *t.shape) if dim is None else t.movedim(dim, 0)
        for t, dim in ((arguments[0], dims[0]), (arguments[5], dims[5]))
    ]
    result = op(rows[0], *arguments[1:5], rows[1], arguments[6])
    return result, 0 if isinstance(result, Tensor) else (0, 0, None if arguments[3] is None else 0)


_op: Callable[..., Tensor] = define_op(
    "linear", f"{_ARGUMENTS} -> Tensor", _results, _fill, Gradient(_save, _backward), vmap=_vmap
)
_keeping: Callable[..., tuple[Tensor, ...]] = define_op(
    "linear_keeping",
    f"{_ARGUMENTS} -> (Tensor, Tensor, Tensor)",
    _results_keeping,
    _fill_keeping,
    Gradient(_save_kept, _backward_kept),
    vmap=_vmap,
)
_into = define_into(_op, _results, _fill)


def linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    activation: Activation = None,
    up: Tensor | None = None,
    up_bias: Tensor | None = None,
    residual: Tensor | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Computes `activation(x @ weight.T + bias) * (x @ up.T + up_bias) + residual` in one kernel.

    Each optional part may be left out. If one matrix holds both weights, pass the halves that `chunk(2)` gives.
    """
    if x.dim() == 1:
        row = None if out is None else out[None]
        y = linear(x[None], weight, bias, activation=activation, up=up, up_bias=up_bias, residual=residual, out=row)
        return y[0] if out is None else out
    if any_autocast():
        x, weight, bias, up, up_bias = autocast(x), autocast(weight), autocast(bias), autocast(up), autocast(up_bias)
    if residual is not None:
        residual = expand_residual(residual, x, weight.shape[0])
    number = 0 if activation is None else activation_number(activation)
    if out is not None:
        return _into(out, x, weight, bias, up, up_bias, residual, number)
    if (number or up is not None) and records(x, weight, bias, up, up_bias, residual):
        return _keeping(x, weight, bias, up, up_bias, residual, number)[0]
    return _op(x, weight, bias, up, up_bias, residual, number)
