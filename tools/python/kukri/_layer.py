"""What linear layers share, whatever their weights are."""

from collections.abc import Callable
from typing import Literal, get_args

import torch
from torch import Tensor
from torch.nn import functional

from ._dispatch import Result

Activation = Literal[None, "relu", "gelu", "gelu_tanh", "silu", "sigmoid"]
ACTIVATIONS: tuple[Activation, ...] = get_args(Activation)
"""In the order of the C API."""

_aten = torch.ops.aten


def _silu_backward(grad: Tensor, x: Tensor) -> Tensor:
    if not torch.is_grad_enabled():
        fused: Tensor = _aten.silu_backward(grad, x)
        return fused
    # That operator has no derivative of its own.
    share = x.sigmoid()
    return grad * share * (1 + x * (1 - share))


# By the activation's number: the function, and the gradient of its argument.
_FUNCTIONS: tuple[tuple[Callable[[Tensor], Tensor], Callable[[Tensor, Tensor], Tensor]], ...] = (
    (lambda x: x, lambda grad, x: grad),
    (torch.relu, lambda grad, x: _aten.threshold_backward(grad, x, 0)),
    (functional.gelu, _aten.gelu_backward),
    (
        lambda x: functional.gelu(x, approximate="tanh"),
        lambda grad, x: _aten.gelu_backward(grad, x, approximate="tanh"),
    ),
    (functional.silu, _silu_backward),
    (torch.sigmoid, lambda grad, x: _aten.sigmoid_backward(grad, x.sigmoid())),
)


def activation_number(activation: Activation) -> int:
    if activation not in ACTIVATIONS:
        raise ValueError(f"kukri: the activation is {activation!r}; it must be one of {ACTIVATIONS}")
    return ACTIVATIONS.index(activation)


def inner_gradients(activation: int, grad: Tensor, gate: Tensor, up: Tensor | None) -> list[Tensor]:
    """Those of the one or two values before the activation."""
    function, derivative = _FUNCTIONS[activation]
    return [derivative(grad, gate)] if up is None else [derivative(grad * up, gate), grad * function(gate)]


def expand_residual(residual: Tensor, x: Tensor, features: int) -> Tensor:
    shape = (*x.shape[:-1], features)
    return residual if residual.shape == shape else residual.expand(shape)


def layer_result(
    x: Tensor,
    shape: tuple[int, ...],
    biases: tuple[Tensor | None, ...],
    residual: Tensor | None,
    experts: int | None = None,
) -> Result:
    """It has the type that adding the residual afterwards would give."""
    if not x.dtype.is_floating_point or x.dtype.itemsize == 1:
        raise TypeError(f"kukri: the input is {x.dtype}; a linear layer takes floating types of 16 bits or more")
    each = shape[-1:] if experts is None else (experts, shape[-1])
    for bias in biases:
        if bias is not None and bias.shape != each:
            raise ValueError(f"kukri: a bias has shape {tuple(bias.shape)}; it must be {each}")
    if residual is not None and residual.shape != shape:
        raise ValueError(f"kukri: the residual has shape {tuple(residual.shape)}; it must be {shape}")
    return shape, x.dtype if residual is None else torch.promote_types(x.dtype, residual.dtype)


def records(*tensors: Tensor | None) -> bool:
    """Whether autograd will record a call on these."""
    if torch.is_grad_enabled():
        for tensor in tensors:
            if tensor is not None and tensor.requires_grad:
                return True
    return False
