"""Linear layers with weights of 4 or 8 bits."""

from typing import Sequence  # noqa: UP035 (see define_op)

import torch
from torch import Tensor

from . import _headers as headers
from ._batches import launch_batches
from ._dispatch import autocast_device, define_op, is_unobserved
from ._layer import Activation, activation_number, empty_output, expand_residual, present
from ._packed import PackedWeight, packed_bytes


def _checked(name: str, data: Tensor, kind: headers.Kind) -> Tensor:
    size = packed_bytes(*kind)
    if data.nbytes != size or not data.is_contiguous():
        raise ValueError(f"kukri: packed weights of this shape and format must be {size} adjacent bytes")
    data = data.resolve_neg() if data.is_neg() else data
    headers.check(name, data, kind)
    return data


def _empty(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    up: Tensor | None,
    up_bias: Tensor | None,
    residual: Tensor | None,
    activation: int,
    features: int,
    weight_format: Sequence[int],
) -> Tensor:
    return empty_output(x, features, (bias, up_bias), residual)


def _apply(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    up: Tensor | None,
    up_bias: Tensor | None,
    residual: Tensor | None,
    activation: int,
    features: int,
    weight_format: Sequence[int],
) -> Tensor:
    y = empty_output(x, features, (bias, up_bias), residual)
    kind = (features, x.shape[-1], x.dtype, tuple(weight_format))
    weight = _checked("the weight", weight, kind)
    up = None if up is None else _checked("up", up, kind)
    tensors = present(a=x, b=weight, d=y, bias=bias, up=up, up_bias=up_bias, residual=residual)
    launch_batches(tensors, (("activation", activation), ("weights", tuple(weight_format))))
    return y


_op = define_op("quantized_linear", _apply, _empty)


def quantized_linear(
    x: Tensor,
    weight: PackedWeight,
    bias: Tensor | None = None,
    *,
    activation: Activation = None,
    up: PackedWeight | None = None,
    up_bias: Tensor | None = None,
    residual: Tensor | None = None,
) -> Tensor:
    """As `linear`, with weights that are dequantised in registers. Under autocast, x is cast to their type."""
    if x.dim() == 1:
        return quantized_linear(
            x[None], weight, bias, activation=activation, up=up, up_bias=up_bias, residual=residual
        )[0]
    x = x.to(weight.dtype) if torch.is_autocast_enabled(autocast_device(x)) else x
    if x.dim() == 0 or (x.shape[-1], x.dtype) != (weight.in_features, weight.dtype):
        raise ValueError(
            f"kukri: the input is {tuple(x.shape)} of {x.dtype}, but the weights take {weight.in_features} features "
            f"of {weight.dtype}"
        )
    kinds = [(w.out_features, w.in_features, w.dtype, w.format) for w in (weight, up or weight)]
    if kinds[0] != kinds[1]:
        raise ValueError("kukri: up must have the shape, the type and the format of the weight")
    residual = expand_residual(residual, x, weight.out_features)
    tensors = (x, weight.data, bias, None if up is None else up.data, up_bias, residual)
    run = _apply if is_unobserved(*tensors) else _op
    return run(*tensors, activation_number(activation), weight.out_features, list(weight.format))
