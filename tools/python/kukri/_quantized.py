"""Linear layers with weights of 4 or 8 bits."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import _packed, _scaled_weight
from ._arguments import present
from ._batches import as_rows, launch_batches
from ._dispatch import Gradient, Result, define_op
from ._launch import Launched, launch
from ._layer import Activation, activation_number, expand_residual, inner_gradients, layer_result
from ._linear import linear
from ._packed import PackedWeight, check_data
from ._scaled_weight import ScaledWeight, narrow_input, scale_arguments
from ._types import any_autocast, autocast, autocast_type

QuantizedWeight = PackedWeight | ScaledWeight

# Both ops start with these, and go on with what describes their weights.
_LAYER = "Tensor x, Tensor weight, Tensor? bias, Tensor? up, Tensor? up_bias, Tensor? residual, int activation"


def _frozen(dense: Callable[..., Tensor]) -> Gradient:
    """For all arguments but the weights, which `dense(matrix, is_up, dtype, k, *description)` writes out for a moment.

    The values before an activation are computed again, since whoever trains with such weights is short of memory.
    """

    def save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        x, weight, bias, up, up_bias, _, ctx.activation, *description = inputs
        ctx.input = x.dtype, x.shape[-1]
        ctx.plain = [None if isinstance(item, Tensor) else item for item in description]
        tensors = [item if isinstance(item, Tensor) else None for item in description]
        ctx.save_for_backward(x if ctx.activation or up is not None else None, weight, bias, up, up_bias, *tensors)

    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, bias, up, up_bias, *tensors = ctx.saved_tensors
        description = [plain if tensor is None else tensor for tensor, plain in zip(tensors, ctx.plain, strict=True)]
        matrices = [dense(t, i == 1, *ctx.input, *description) for i, t in enumerate((weight, up)) if t is not None]
        inner = [grad.to(ctx.input[0])]
        if x is not None:
            other = None if up is None else linear(x, matrices[1], up_bias)
            inner = inner_gradients(ctx.activation, inner[0], linear(x, matrices[0], bias), other)
        needs = ctx.needs_input_grad
        grads: list[Tensor | None] = [None] * len(needs)
        for place, matrix, g in zip((2, 4), matrices, inner, strict=False):
            grads[0] = linear(g, matrix.T, residual=grads[0]) if needs[0] else None
            grads[place] = as_rows(g).sum(0) if needs[place] else None
        grads[5] = grad if needs[5] else None
        return tuple(grads)

    return Gradient(save, backward)


def _packed_results(*arguments: Any) -> list[Result]:
    x, _, bias, _, up_bias, residual, _, _, features, _ = arguments
    return [layer_result(x, (*x.shape[:-1], features), (bias, up_bias), residual)]


def _check_packed(*arguments: Any) -> None:
    x, weight, _, up, _, _, _, _, features, weight_format = arguments
    kind = features, x.shape[-1], x.dtype, tuple(weight_format), 1
    check_data("the weight", weight, kind)
    if up is not None:
        check_data("up", up, kind)


def _fill_packed(y: Tensor, *arguments: Any) -> Launched | None:
    x, weight, bias, up, up_bias, residual, activation, order, _, weight_format = arguments
    tensors = present(a=x, b=weight, d=y, bias=bias, up=up, up_bias=up_bias, residual=residual, k_gather=order)
    return launch_batches(tensors, (("activation", activation), ("weights", tuple(weight_format))))


def _unpacked(
    data: Tensor, is_up: bool, dtype: torch.dtype, k: int, order: Tensor | None, n: int, weight_format: list[int]
) -> Tensor:
    return _packed.dense(data, order, n, k, dtype, weight_format, 1)[0]


_packed_op: Callable[..., Tensor] = define_op(
    "quantized_linear",
    f"({_LAYER}, Tensor? order, SymInt features, int[] weight_format) -> Tensor",
    _packed_results,
    _fill_packed,
    _frozen(_unpacked),
    check=_check_packed,
)


def _scaled_results(*arguments: Any) -> list[Result]:
    x, weight, bias, _, up_bias, residual, *_ = arguments
    return [layer_result(x, (*x.shape[:-1], len(weight)), (bias, up_bias), residual)]


def _fill_scaled(y: Tensor, *arguments: Any) -> Launched | None:
    """x is only there for its gradient."""
    _, weight, bias, up, up_bias, residual, activation, scales, up_scales, in_blocks, values, x_scales = arguments
    tensors, settings = scale_arguments(in_blocks, x_scales, scales, up_scales)
    tensors |= present(a=values, b=weight.T, d=y.flatten(0, -2), bias=bias, up_bias=up_bias)
    tensors |= present(up=None if up is None else up.T, residual=None if residual is None else residual.flatten(0, -2))
    return launch(tensors, (*settings, ("activation", activation)))


def _rescaled(values: Tensor, is_up: bool, dtype: torch.dtype, k: int, *description: Any) -> Tensor:
    return _scaled_weight.dense(values, description[is_up], description[2], dtype)


_scaled_op: Callable[..., Tensor] = define_op(
    "scaled_linear",
    f"({_LAYER}, Tensor scales, Tensor? up_scales, bool in_blocks, Tensor values, Tensor x_scales) -> Tensor",
    _scaled_results,
    _fill_scaled,
    _frozen(_rescaled),
)


def input_for(x: Tensor, weight: QuantizedWeight, up: QuantizedWeight | None) -> Tensor:
    """Checks that they belong together, and applies autocast."""
    if isinstance(weight, PackedWeight):
        x = x.to(weight.dtype) if any_autocast() and autocast_type(x) in (torch.float16, torch.bfloat16) else x
        fits = x.dtype == weight.dtype
        alike = up is None or (isinstance(up, PackedWeight) and up.kind == weight.kind)
    elif isinstance(weight, ScaledWeight):
        x, fits = autocast(x), True
        alike = up is None or (isinstance(up, ScaledWeight) and up.kind == weight.kind)
    else:
        raise TypeError(f"kukri: the weight is a {type(weight).__name__}, not a PackedWeight or a ScaledWeight")
    if x.dim() == 0 or x.shape[-1] != weight.in_features or not fits:
        raise ValueError(
            f"kukri: the input is {tuple(x.shape)} of {x.dtype}, but the weights take {weight.in_features} features"
            + ("" if fits else f" of {weight.dtype}")
        )
    if not alike:
        raise ValueError("kukri: up must have the shape, the type and the format of the weight")
    return x


def quantized_linear(
    x: Tensor,
    weight: QuantizedWeight,
    bias: Tensor | None = None,
    *,
    activation: Activation = None,
    up: QuantizedWeight | None = None,
    up_bias: Tensor | None = None,
    residual: Tensor | None = None,
) -> Tensor:
    """As `linear`. Every argument but the weights has a gradient.

    A PackedWeight is dequantised in registers, and under autocast x is cast to its type. For a ScaledWeight, x is first
    rounded by `quantize`.
    """
    if x.dim() == 1:
        return quantized_linear(
            x[None], weight, bias, activation=activation, up=up, up_bias=up_bias, residual=residual
        )[0]
    x = input_for(x, weight, up)
    if weight.matrices != 1:
        raise ValueError(f"kukri: the weight holds {weight.matrices} matrices; a layer has one")
    if residual is not None:
        residual = expand_residual(residual, x, weight.out_features)
    number = activation_number(activation)
    other: Any = up
    if isinstance(weight, ScaledWeight):
        values, scales = (None, None) if up is None else (other.values, other.scales)
        narrow = narrow_input(x.flatten(0, -2), weight.values, weight.in_blocks)
        layer = x, weight.values, bias, values, up_bias, residual, number
        return _scaled_op(*layer, weight.scales, scales, weight.in_blocks, *narrow)
    order = weight.order
    if up is not None and other.order is not order:
        # One kernel reads x in one order.
        y = quantized_linear(x, weight, bias, activation=activation) * quantized_linear(x, up, up_bias)
        return y if residual is None else y + residual
    layer = x, weight.data, bias, None if up is None else other.data, up_bias, residual, number
    return _packed_op(*layer, order, weight.out_features, list(weight.format))


class QuantizedLinear(torch.nn.Linear):
    """A linear layer whose `weight` is a PackedWeight or a ScaledWeight. Adapters such as PEFT's LoRA can wrap it."""

    weight: Any

    def __init__(self, weight: QuantizedWeight, bias: Tensor | None = None) -> None:
        torch.nn.Module.__init__(self)
        self.in_features, self.out_features, self.weight = weight.in_features, weight.out_features, weight
        self.register_parameter("bias", None if bias is None else torch.nn.Parameter(bias.detach()))

    def forward(self, input: Tensor) -> Tensor:
        return quantized_linear(input, self.weight, self.bias)
