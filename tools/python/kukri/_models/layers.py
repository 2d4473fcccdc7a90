"""Which products Kukri takes from a model, and the forward method of a linear layer."""

import functools
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.nn import functional

from .. import _arguments
from .._linear import linear
from .._types import any_autocast, autocast_type

_TYPES = (torch.bfloat16, torch.float16, torch.float32)
_TENSORS: tuple[type, ...] = (Tensor, torch.nn.Parameter)
if torch.distributed.is_available():
    from torch.distributed.tensor import DTensor

    _TENSORS += (DTensor,)


@functools.cache
def _device_objection(device: torch.device) -> str:
    if device.type != _arguments.DEVICE_TYPE:
        return f"the weight is on the {device.type} device"
    if device.type == "cuda" and torch.cuda.get_device_capability(device)[0] != 9:
        return "the GPU is no Hopper, the only kind on which Kukri is known to be faster"
    return ""


@torch.compiler.assume_constant_result  # type: ignore[misc]
def _traced_device_objection(device: torch.device) -> str:
    return _device_objection(device)


def objection(weight: Tensor) -> str:
    """Why a layer with this weight stays with PyTorch, if it does."""
    if type(weight) not in _TENSORS or weight.layout != torch.strided:
        return "the weight is no ordinary dense tensor"
    if weight.dtype not in _TYPES:
        return "the weight is none of bfloat16, float16 and float32"
    return (_traced_device_objection if torch.compiler.is_compiling() else _device_objection)(weight.device)


def can_multiply(x: Tensor, weight: Tensor) -> bool:
    """Shapes aside. A call that PyTorch would refuse is left to it as well, so that the error is the usual one."""
    if x.is_nested or x.layout != torch.strided:
        return False
    if x.dtype != weight.dtype and not (any_autocast() and autocast_type(x) == autocast_type(weight)):
        return False
    return x.device == weight.device and forward_ad._current_level < 0


def takes(x: Any, weight: Tensor) -> bool:
    if type(x) not in _TENSORS or objection(weight) or not can_multiply(x, weight):
        return False
    fits: bool = x.dim() > 0 and weight.dim() == 2 and x.shape[-1] == weight.shape[1]
    return fits


def any_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return linear(x, weight, bias) if takes(x, weight) else functional.linear(x, weight, bias)


def linear_forward(self: Any, input: Tensor) -> Tensor:
    return any_linear(input, self.weight, self.bias)


def conv1d_forward(self: Any, x: Tensor) -> Tensor:
    """For GPT-2's layer, whose weight is K x N."""
    weight = self.weight.t()
    y: Tensor = linear(x, weight, self.bias) if takes(x, weight) else self.stock_forward(x)
    return y


def weight_of(layer: Any) -> Tensor | None:
    """N x K, if the module has one of the methods above."""
    forward = type(layer).forward
    return layer.weight if forward is linear_forward else layer.weight.t() if forward is conv1d_forward else None
