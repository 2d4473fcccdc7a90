"""Brings tensors of any dimensions down to those that one launch takes."""

import math
from itertools import pairwise

from torch import Tensor

from ._launch import Settings, Tensors, launch

_ALONG_ROWS = {"a", "d", "residual", "before_activation", "up_before_activation"}


def _merges(tensor: Tensor, count: int) -> bool:
    """Whether the first `count` dimensions can be viewed as one."""
    spans = [(size, stride) for size, stride in zip(tensor.shape[:count], tensor.stride(), strict=False) if size != 1]
    return all(outer == size * stride for (_, outer), (size, stride) in pairwise(spans))


def _as_batch(tensor: Tensor, batch: tuple[int, ...]) -> Tensor:
    if tensor.dim() <= 2:
        return tensor
    return tensor.expand(*batch, *tensor.shape[-2:]).reshape(math.prod(batch), *tensor.shape[-2:])


def launch_batches(tensors: Tensors, settings: Settings) -> None:
    """As `launch()`, for tensors whose leading dimensions broadcast to those of d. Outputs are contiguous."""
    d = tensors["d"]
    if d.dim() == 2:
        return launch(tensors, settings)

    # With a single B, one tall product is faster than a batch. An expression would see other coordinates.
    rows = d.shape[:-1]
    tall = {name: tensor for name, tensor in tensors.items() if name in _ALONG_ROWS}
    shares_b = tensors["b"].dim() <= 2 and "expression" not in dict(settings)
    if shares_b and all(_merges(tensor, len(rows)) for tensor in tall.values()):
        return launch(tensors | {name: tensor.flatten(0, -2) for name, tensor in tall.items()}, settings)
    return launch({name: _as_batch(tensor, d.shape[:-2]) for name, tensor in tensors.items()}, settings)
