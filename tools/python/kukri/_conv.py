"""Convolutions with the arguments of `torch.nn.functional`, and what follows them fused."""

from collections.abc import Sequence
from typing import Any, Protocol

from torch import Tensor
from torch.nn import functional

from ._conv_passes import DATA_GRADIENT, FORWARD, convolve, output_extent
from ._layer import Activation, activation_number, records
from ._types import any_autocast, autocast

Sizes = int | Sequence[int]
Padding = int | str | Sequence[int | Sequence[int]]


class Conv(Protocol):
    def __call__(
        self,
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        *,
        shortcut: Tensor | None = None,
        activation: Activation = None,
        residual: Tensor | None = None,
    ) -> Tensor: ...


class ConvTranspose(Protocol):
    def __call__(
        self,
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Padding = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
        *,
        shortcut: Tensor | None = None,
        activation: Activation = None,
        residual: Tensor | None = None,
    ) -> Tensor: ...


def _each(name: str, given: Any, count: int, least: int | None = None) -> list[Any]:
    values = list(given) if isinstance(given, (list, tuple)) else [given]
    if len(values) not in (1, count):
        raise ValueError(f"kukri: {name} is {given}; it must have 1 or {count} numbers")
    if least is not None and min(values) < least:
        raise ValueError(f"kukri: {name} is {given}; it must be at least {least}")
    return values * (count // len(values))


def _steps(weight: Tensor, stride: Sizes, padding: Padding, dilation: Sizes) -> list[int]:
    """Those of a `Pass`."""
    count = weight.dim() - 2
    strides, dilations = _each("the stride", stride, count, 1), _each("the dilation", dilation, count, 1)
    if padding == "same" and max(strides) == 1:
        spans = [apart * (taps - 1) for apart, taps in zip(dilations, weight.shape[2:], strict=True)]
        padding = [(span // 2, span - span // 2) for span in spans]
    elif isinstance(padding, str) and padding != "valid":
        raise ValueError(
            f"kukri: the padding is {padding!r}; its only words are 'valid', and 'same' with a stride of 1"
        )
    sides = _each("the padding", 0 if padding == "valid" else padding, count)
    before, after = zip(*[_each("the padding", side, 2, 0) for side in sides], strict=True)
    return [*strides, *dilations, *before, *after]


def _check(x: Tensor, weight: Tensor, groups: int, dimensions: int) -> int:
    """Returns `dimensions`, in a form that torch.compile never takes for a size that may change."""
    if weight.dim() != dimensions + 2 or weight.dim() - x.dim() not in (0, 1):
        raise ValueError(
            f"kukri: an input of {tuple(x.shape)} and a weight of {tuple(weight.shape)} "
            f"make no {dimensions}-d convolution"
        )
    if groups < 1:
        raise ValueError(f"kukri: groups is {groups}; it must be at least 1")
    return weight.dim() - 2


def _has_channels_last(tensor: Tensor) -> bool:
    return tensor.stride(1) == 1 and not tensor.is_contiguous()


def _run(
    kind: int,
    operands: list[Any],
    extent: list[int],
    steps: list[int],
    groups: int,
    added: list[Tensor | None],
    activation: Activation,
) -> Tensor:
    """`operands` are the input, the weight and the bias, and `added` the shortcut and the residual."""
    x, weight, bias = map(autocast, operands) if any_autocast() else operands
    is_batch = x.dim() == weight.dim()
    if not is_batch:
        x, added = x[None], [t if t is None else t[None] for t in added]
    number = activation_number(activation)
    keeps = number != 0 and records(x, weight, bias, *added)
    y = convolve(x, weight, kind, extent, steps, groups, bias, *added, number, keeps)[0]
    if not (_has_channels_last(x) or _has_channels_last(weight)):
        y = y.contiguous()
    return y if is_batch else y[0]


def _conv(dimensions: int) -> Conv:
    def conv(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        *,
        shortcut: Tensor | None = None,
        activation: Activation = None,
        residual: Tensor | None = None,
    ) -> Tensor:
        """Computes `activation(convolution + bias + shortcut) + residual` in one kernel.

        The first arguments are those of `torch.nn.functional`. An axis's padding may also be a pair: before and after.
        """
        count = _check(input, weight, groups, dimensions)
        steps = _steps(weight, stride, padding, dilation)
        pixels, taps = input.shape, weight.shape
        extent = [output_extent(pixels[i], taps[i], *steps[count + i :: count]) for i in range(-count, 0)]
        return _run(FORWARD, [input, weight, bias], extent, steps, groups, [shortcut, residual], activation)

    conv.__name__ = conv.__qualname__ = f"conv{dimensions}d"
    return conv


def _conv_transpose(dimensions: int) -> ConvTranspose:
    def conv_transpose(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Padding = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
        *,
        shortcut: Tensor | None = None,
        activation: Activation = None,
        residual: Tensor | None = None,
    ) -> Tensor:
        """Computes `activation(transposed convolution + bias + shortcut) + residual` in one kernel.

        The first arguments are those of `torch.nn.functional`. An axis's padding may also be a pair: before and after.
        """
        count = _check(input, weight, groups, dimensions)
        steps, more = _steps(weight, stride, padding, dilation), _each("output_padding", output_padding, count, 0)
        extent, zeros = [], list[int]()
        for i in range(-count, 0):
            step, apart, before, after = steps[count + i :: count]
            extent.append((input.shape[i] - 1) * step + apart * (weight.shape[i] - 1) + 1 + more[i] - before - after)
            zeros = [0, more[i] // step, *zeros]
        if min(extent) < 1:
            raise ValueError(f"kukri: the padding leaves an output of {extent} pixels")
        # So large an output would be convolved into more pixels than the input has.
        x = functional.pad(input, zeros) if any(zeros) else input
        return _run(DATA_GRADIENT, [x, weight, bias], extent, steps, groups, [shortcut, residual], activation)

    conv_transpose.__name__ = conv_transpose.__qualname__ = f"conv_transpose{dimensions}d"
    return conv_transpose


conv1d, conv2d, conv3d = _conv(1), _conv(2), _conv(3)
conv_transpose1d, conv_transpose2d, conv_transpose3d = _conv_transpose(1), _conv_transpose(2), _conv_transpose(3)
