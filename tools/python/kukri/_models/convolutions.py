"""Which convolutions Kukri takes from a model, and their forward method."""

from typing import Any

import torch
from torch import Tensor, nn

from .._conv import conv2d, conv3d
from .._types import any_autocast, autocast_type
from . import layers

CLASSES = (nn.Conv2d, nn.Conv3d)

_LEAST_CHANNELS = 32


def is_stock(kind: Any) -> bool:
    return any(kind.forward is base.forward and kind._conv_forward is base._conv_forward for base in CLASSES)


def objection(layer: Any) -> str:
    """Why a convolution stays with PyTorch, if it does."""
    weight = layer.weight
    if why := layers.objection(weight):
        return why
    if type(weight) not in (Tensor, nn.Parameter):
        return "the convolution's weight is sharded"
    if (autocast_type(weight) if any_autocast() else weight.dtype) == torch.float32:
        return "the convolution is in float32"
    if weight.stride(1) != 1 or weight.stride(-1) != weight.shape[1]:
        return "the convolution's weight does not have its channels last"
    if layer.groups != 1 or layer.padding_mode != "zeros":
        return "the convolution has groups, or pads with other than zeros"
    return f"the convolution has under {_LEAST_CHANNELS} channels" if min(weight.shape[:2]) < _LEAST_CHANNELS else ""


def _takes(layer: Any, x: Any) -> bool:
    if type(x) is not Tensor or objection(layer) or not layers.can_multiply(x, weight := layer.weight):
        return False
    fits: bool = x.dim() == weight.dim() and x.shape[1] == weight.shape[1] and x.stride(1) == 1
    return fits


def forward(self: Any, input: Tensor) -> Tensor:
    if not _takes(self, input):
        y: Tensor = self.stock_forward(input)
        return y
    conv = conv2d if input.dim() == 4 else conv3d
    return conv(input, self.weight, self.bias, self.stride, self.padding, self.dilation)
