"""The three passes of a convolution as one op, whose gradients are the other two.

Its tensors have their axes in PyTorch's order, so that autograd has no views to record around it. In memory, its
results have their channels last.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ._arguments import present
from ._dispatch import Gradient, Result, define_op
from ._launch import Launched, launch
from ._layer import inner_gradients
from ._types import precision, result_type

FORWARD, DATA_GRADIENT, WEIGHT_GRADIENT = 1, 2, 3
"""The operands of each are (x, f), (y, f) and (y, x)."""


class Pass(NamedTuple):
    """The arguments of `convolve`."""

    a: Tensor
    b: Tensor
    kind: int
    extent: list[int]
    """Of the result."""
    steps: list[int]
    """The strides of all axes, and then their dilations, their padding before and their padding after."""
    groups: int
    bias: Tensor | None = None
    shortcut: Tensor | None = None
    residual: Tensor | None = None
    activation: int = 0
    keeps: bool = False
    """Whether the second result has the values before the activation, or is empty."""

    def shape(self) -> tuple[int, ...]:
        a, b = self.a.shape, self.b.shape
        if self.kind == WEIGHT_GRADIENT:
            return a[1], b[1] // self.groups, *self.extent
        return a[0], b[0] if self.kind == FORWARD else b[1] * self.groups, *self.extent

    def tensors(self) -> tuple[tuple[int, ...], ...]:
        """The shapes of x, f and y."""
        a, b, d = tuple(self.a.shape), tuple(self.b.shape), self.shape()
        return (a, b, d) if self.kind == FORWARD else (d, b, a) if self.kind == DATA_GRADIENT else (b, d, a)


def output_extent(pixels: int, taps: int, stride: int, dilation: int, before: int, after: int) -> int:
    slack = pixels + before + after - dilation * (taps - 1) - 1
    if taps < 1 or slack < 0:
        raise ValueError(
            f"kukri: a filter of {taps} taps, {dilation} apart, does not fit {pixels + before + after} padded pixels"
        )
    return slack // stride + 1


def _axes(call: Pass) -> list[tuple[int, ...]]:
    x, f, _ = call.tensors()
    count = len(call.extent)
    return [(x[2 + i], f[2 + i], *call.steps[i::count]) for i in range(count)]


def _results(*arguments: Any) -> list[Result]:
    call = Pass(*arguments)
    (x, f, y), shape = call.tensors(), call.shape()
    if x[1] != f[1] * call.groups or f[0] % call.groups or y[1] != f[0]:
        raise ValueError(
            f"kukri: {f[0]} filters of {f[1]} channels in {call.groups} group(s) cannot take {x[1]} to {y[1]}"
        )
    if y != (x[0], f[0], *(output_extent(*axis) for axis in _axes(call))):
        raise ValueError(f"kukri: the geometry does not lead from an input of {x} to an output of {y}")
    if call.bias is not None and call.bias.shape != shape[1:2]:
        raise ValueError(f"kukri: the bias has shape {tuple(call.bias.shape)}; it must be {shape[1:2]}")
    for name, added in present(shortcut=call.shortcut, residual=call.residual).items():
        if added.shape != shape:
            raise ValueError(f"kukri: the {name} is {tuple(added.shape)}; it must be {shape}")
    if call.a.is_complex():
        raise TypeError(f"kukri: the input is {call.a.dtype}; a convolution takes real types")
    dtype = result_type(call.a, call.b, None)
    return [(shape, dtype), (shape if call.keeps else (0,), dtype)]


def _with_channels_last(like: Tensor, shape: Sequence[int], dtype: torch.dtype) -> Tensor:
    order = [0, *range(2, len(shape)), 1] if len(shape) > 1 else [0]
    return torch.empty_permuted(shape, order, dtype=dtype, device=like.device)


def _by_pixel(tensor: Tensor, is_dense: bool = False) -> Tensor:
    """A row for each pixel. It is a copy unless the channels are adjacent and the pixels evenly spaced."""
    rows = tensor.movedim(1, -1).flatten(0, -2)
    return rows if not is_dense and rows.stride(1) == 1 and rows.stride(0) >= rows.shape[1] else rows.contiguous()


def _fill(d: Tensor, kept: Tensor, *arguments: Any) -> Launched | None:
    call = Pass(*arguments)
    x, f, _ = call.tensors()
    by_pixel = present(
        a=call.a, c=call.shortcut, residual=call.residual, before_activation=kept if call.keeps else None
    )
    tensors = {name: _by_pixel(tensor) for name, tensor in by_pixel.items()} | present(bias=call.bias)
    tensors["b"] = _by_pixel(call.b, is_dense=call.kind != WEIGHT_GRADIENT)
    dense = d.movedim(1, -1)
    tensors["d"] = dense.flatten(1) if call.kind == WEIGHT_GRADIENT else dense.flatten(0, -2)
    convolution = call.kind, len(call.extent), x[0], x[1], f[0], call.groups, tuple(_axes(call))
    settings = ("convolution", convolution), ("activation", call.activation), ("beta", (call.shortcut is not None, 0))
    return launch(tensors, (*settings, *precision(call.a.dtype)))


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    a, b, kind, extent, steps, groups, bias, shortcut, _, activation, keeps = inputs
    ctx.rest = kind, extent, steps, groups, activation, keeps
    ctx.set_materialize_grads(False)
    recomputes = activation and not keeps
    ctx.save_for_backward(a, b, *((bias, shortcut) if recomputes else (None, None)), output[1] if keeps else None)


def _backward(ctx: Any, grad: Tensor | None, higher: Tensor | None) -> tuple[Tensor | None, ...]:
    a, b, bias, shortcut, kept = ctx.saved_tensors
    kind, extent, steps, groups, activation, keeps = ctx.rest
    if not a.is_floating_point() or a.element_size() == 1:
        raise NotImplementedError(f"kukri: a convolution of {a.dtype} has no gradient")
    g = a.new_zeros(Pass(a, b, kind, extent, steps, groups).shape()) if grad is None else grad
    if activation:
        # If the call was traced with no gradient in mind, it has kept nothing.
        before = kept if keeps else convolve(*Pass(a, b, kind, extent, steps, groups, bias, shortcut))[0]
        (g,) = inner_gradients(activation, g, before, None)
    if keeps and higher is not None:
        g = g + higher

    of_a, of_b = {
        FORWARD: ((g, b, DATA_GRADIENT), (g, a, WEIGHT_GRADIENT)),
        DATA_GRADIENT: ((g, b, FORWARD), (a, g, WEIGHT_GRADIENT)),
        WEIGHT_GRADIENT: ((b, g, FORWARD), (a, g, DATA_GRADIENT)),
    }[kind]
    needs = Pass(*ctx.needs_input_grad)
    return (
        convolve(*Pass(*of_a, list(a.shape)[2:], steps, groups))[0] if needs.a else None,
        convolve(*Pass(*of_b, list(b.shape)[2:], steps, groups))[0] if needs.b else None,
        *[None] * 4,
        g.sum([0, *range(2, g.dim())]) if needs.bias else None,
        g if needs.shortcut else None,
        grad if needs.residual else None,
        None,
        None,
    )


convolve: Callable[..., tuple[Tensor, Tensor]] = define_op(
    "convolution",
    "(Tensor a, Tensor b, int kind, SymInt[] extent, SymInt[] steps, int groups, Tensor? bias, Tensor? shortcut, "
    "Tensor? residual, int activation, bool keeps) -> (Tensor, Tensor)",
    _results,
    _fill,
    Gradient(_save, _backward),
    allocate=_with_channels_last,
)
