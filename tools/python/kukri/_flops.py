"""Tells `FlopCounterMode` what the ops cost. It gives each formula the shapes of the tensors."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils.flop_counter import register_flop_formula

from ._conv_passes import FORWARD, WEIGHT_GRADIENT

Shape = Sequence[int]
_ops = torch.ops.kukri


def _first(out_shape: Any) -> Shape:
    """Of an op with one result or several."""
    shape: Shape = out_shape if isinstance(out_shape, torch.Size) else out_shape[0]
    return shape


def _product(a: Shape, *_: object, out_shape: Shape) -> int:
    return 2 * math.prod(out_shape) * a[-1]


def _layer(x: Shape, weight: Shape, bias: object, up: Shape | None, *_: object, out_shape: Any) -> int:
    return 2 * math.prod(_first(out_shape)) * x[-1] * (1 if up is None else 2)


def _groups(a: Shape, b: Shape, *_: object, out_shape: Any) -> int:
    """Rows after the last group count too, since where it ends is on the device."""
    return 2 * math.prod(a) * b[-1]


def _grouped_layer(x: Shape, b: Shape, bias: object, up: Shape | None, *_: object, out_shape: Any) -> int:
    return 2 * _first(out_shape)[0] * x[1] * b[-1] * (1 if up is None else 2)


def _quantized_experts(x: Shape, weight: object, bias: object, up: Shape | None, *more: Any, out_shape: Shape) -> int:
    (slots,) = more[2]
    return 2 * int(slots) * x[1] * out_shape[1] * (1 if up is None else 2)


def _logits(x: Shape, weight: Shape, *more: Any, out_shape: Any) -> int:
    gradients = sum(more[3][:2]) if len(more) > 2 else 0
    return 2 * math.prod(x) * weight[0] * (1 + int(gradients))


def _convolution(a: Shape, b: Shape, kind: int, *_: object, out_shape: Any) -> int:
    """Each element of the output of the forward pass meets one filter."""
    output, filters = _first(out_shape) if kind == FORWARD else a, _first(out_shape) if kind == WEIGHT_GRADIENT else b
    return 2 * math.prod(output) * math.prod(filters[1:])


for _formula, _targets in (
    (_product, [_ops.matmul, _ops.scaled_mm, _ops.fused_mm, _ops.symmetric_mm]),
    (_layer, [_ops.linear, _ops.linear_keeping, _ops.quantized_linear, _ops.scaled_linear]),
    (_convolution, [_ops.convolution]),
    (_groups, [_ops.grouped_mm, _ops.grouped_scattering]),
    (_grouped_layer, [_ops.grouped_layer]),
    (_quantized_experts, [_ops.quantized_experts]),
    (_logits, [_ops.logit_statistics, _ops.cross_entropy_total]),
):
    register_flop_formula(_targets)(_formula)
