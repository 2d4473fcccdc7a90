"""What linear layers share, whether or not their weights are quantised."""

from typing import Literal, get_args

import torch
from torch import Tensor

from ._launch import Tensors

Activation = Literal[None, "relu", "gelu", "gelu_tanh", "silu", "sigmoid"]
ACTIVATIONS: tuple[Activation, ...] = get_args(Activation)
"""In the order of the C API."""


def activation_number(activation: Activation) -> int:
    if activation not in ACTIVATIONS:
        raise ValueError(f"kukri: the activation is {activation!r}; it must be one of {ACTIVATIONS}")
    return ACTIVATIONS.index(activation)


def expand_residual(residual: Tensor | None, x: Tensor, features: int) -> Tensor | None:
    shape = (*x.shape[:-1], features)
    return residual if residual is None or residual.shape == shape else residual.expand(shape)


def empty_output(x: Tensor, features: int, biases: tuple[Tensor | None, ...], residual: Tensor | None) -> Tensor:
    """It has the type that adding the residual afterwards would give."""
    shape = (*x.shape[:-1], features)
    if not x.dtype.is_floating_point or x.dtype.itemsize == 1:
        raise TypeError(f"kukri: the input is {x.dtype}; a linear layer takes floating types of 16 bits or more")
    for bias in biases:
        if bias is not None and bias.shape != (features,):
            raise ValueError(f"kukri: a bias has shape {tuple(bias.shape)}; it must be {(features,)}")
    if residual is not None and residual.shape != shape:
        raise ValueError(f"kukri: the residual has shape {tuple(residual.shape)}; it must be {shape}")
    return x.new_empty(shape, dtype=x.dtype if residual is None else torch.promote_types(x.dtype, residual.dtype))


def present(**tensors: Tensor | None) -> Tensors:
    return {name: tensor for name, tensor in tensors.items() if tensor is not None}
