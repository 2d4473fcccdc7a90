"""Gives modules a subclass of their class with Kukri's forward method. Their state and hooks stay as they are."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from .. import _arguments
from .._conv import conv2d, conv3d
from .._layer import Activation
from .._linear import linear
from .._packed import PackedWeight
from .._prepare import compile_together
from .._quantized import QuantizedLinear
from .._types import autocast_type
from . import attention, chains, convolutions, layers
from .chains import Chain

_KUKRI = "Kukri"
_REHEARSED_EXTENT = 64

Forward = Callable[..., Any]


class Report(dict[str, str]):
    """Who multiplies for each layer, by its name: "Kukri", or "PyTorch" and the reason. It prints a summary."""

    def __str__(self) -> str:
        counts = Counter(self.values())
        firsts = {who: name for name, who in reversed(self.items())}
        lines = (
            f"{count:5} {who} ({'such as ' * (count > 1)}{firsts[who] or 'the model'})"
            for who, count in counts.most_common()
        )
        return "\n".join(lines) or "The model has no linear or convolutional layers."


def _empty_instance(stock: type, forward: Forward, chain: Chain | None) -> object:
    return object.__new__(_subclass(stock, forward, chain))


@functools.cache
def _subclass(stock: Any, forward: Forward, chain: Chain | None) -> type:
    def reduce(self: nn.Module, protocol: int) -> tuple[object, ...]:
        """Copies and pickles cannot find this class by its name."""
        return _empty_instance, (stock, forward, chain), *stock.__reduce_ex__(self, protocol)[2:]

    members = {"forward": forward, "stock_forward": stock.forward, "chain": chain, "__reduce_ex__": reduce}
    return type(stock.__name__, (stock,), members | {"__module__": stock.__module__, "__doc__": stock.__doc__})


def _is_conv1d(kind: Any) -> bool:
    return bool(kind.forward.__qualname__ == "Conv1D.forward" and kind.forward.__module__.startswith("transformers."))


def _is_layer(module: nn.Module) -> bool:
    kinds = (kind for kind in type(module).__mro__ if "forward" in vars(kind))
    return isinstance(module, (nn.Linear, nn.MultiheadAttention, *convolutions.CLASSES)) or any(map(_is_conv1d, kinds))


def _is_adopted(module: nn.Module) -> bool:
    return hasattr(type(module), "stock_forward")


def _replacement(module: nn.Module) -> tuple[Forward, Chain | None] | None:
    """Only a forward method whose meaning is known can be replaced."""
    forward = type(module).forward
    if _is_adopted(module) or "forward" in vars(module) or parametrize.is_parametrized(module):
        return None
    if isinstance(module, nn.modules.lazy.LazyModuleMixin) or not hasattr(forward, "__qualname__"):
        return None
    if forward is nn.Linear.forward:
        return layers.linear_forward, None
    if _is_conv1d(type(module)):
        return layers.conv1d_forward, None
    if forward is nn.MultiheadAttention.forward:
        return attention.forward, None
    if convolutions.is_stock(type(module)):
        return convolutions.forward, None
    if type(module) is nn.Sequential and any(map(chains.activation_of, module)):
        return chains.sequential_forward, None
    chain = chains.find_chain(module)
    return chain and (chains.chain_forward, chain)


def _layers(model: nn.Module) -> Iterator[tuple[str, nn.Module]]:
    """An attention module stands for its own projections."""
    inner = {module.out_proj for module in model.modules() if isinstance(module, nn.MultiheadAttention)}
    return ((name, module) for name, module in model.named_modules() if _is_layer(module) and module not in inner)


def _objection(layer: Any) -> str:
    if isinstance(layer, QuantizedLinear):
        return ""
    if type(layer).forward is attention.forward and "forward" not in vars(layer):
        return attention.objection(layer) or layers.objection(layer.out_proj.weight)
    if type(layer).forward is convolutions.forward and "forward" not in vars(layer):
        return convolutions.objection(layer)
    weight = None if "forward" in vars(layer) else layers.weight_of(layer)
    if weight is not None:
        return layers.objection(weight)
    return "accelerate() has not seen it" if _replacement(layer) else "it is lazy, parametrized or has its own forward"


def report(model: nn.Module) -> Report:
    """Tells which of a model's layers use Kukri, as the model is now."""
    objections = {name: _objection(layer) for name, layer in _layers(model)}
    return Report({name: f"PyTorch: {why}" if why else _KUKRI for name, why in objections.items()})


class _Kind(NamedTuple):
    """What decides which kernels a layer needs."""

    device: torch.device
    dtype: torch.dtype
    is_transposed: bool
    has_bias: bool
    trains_input: bool
    trains_weight: bool
    activation: Activation
    is_gated: bool

    def rehearse(self) -> None:
        def make(*shape: int, trains: bool) -> Tensor:
            return torch.zeros(shape, dtype=self.dtype, device=self.device, requires_grad=trains)

        side = _REHEARSED_EXTENT
        weight = make(side, side, trains=self.trains_weight)
        weight, bias = weight.T if self.is_transposed else weight, make(side, trains=False) if self.has_bias else None
        up, up_bias = (weight, bias) if self.is_gated else (None, None)
        x = make(side, side, trains=self.trains_input)
        y = linear(x, weight, bias, activation=self.activation, up=up, up_bias=up_bias)
        if y.requires_grad:
            y.backward(torch.zeros_like(y))


def _trains(model: nn.Module) -> bool:
    return model.training and any(parameter.requires_grad for parameter in model.parameters())


def _kinds(model: nn.Module) -> set[_Kind]:
    trains = _trains(model)
    steps: dict[object, tuple[Activation, bool]] = {}
    for module in model.modules():
        children = list(module.children())
        if chain := getattr(type(module), "chain", None) if _is_adopted(module) else None:
            step = chains.activation_of(module._modules[chain.activation]), chain.up is not None
            steps |= dict.fromkeys((module._modules[name] for name in (chain.gate, chain.up) if name), step)
        elif type(module).forward is chains.sequential_forward:
            steps |= {child: (chains.activation_of(after), False) for child, after in pairwise(children)}
    kinds = set()
    for _, layer in _layers(model):
        if isinstance(layer, (QuantizedLinear, *convolutions.CLASSES)) or _objection(layer):
            continue
        own: Any = layer.out_proj if isinstance(layer, nn.MultiheadAttention) else layer
        weight = own.weight
        traits = (
            type(layer).forward is layers.conv1d_forward,
            own.bias is not None,
            trains,
            trains and weight.requires_grad,
        )
        kinds.add(_Kind(weight.device, autocast_type(weight), *traits, *steps.get(layer, (None, False))))
    return kinds


def _quantized_rehearsals(model: nn.Module) -> list[Callable[[], object]]:
    """One forward pass for each kind of quantised layer. The input of a ScaledWeight has the model's type."""
    usual = next((p.dtype for p in model.parameters() if p.is_floating_point()), torch.bfloat16)
    rehearsals: dict[object, Callable[[], object]] = {}
    for layer in model.modules():
        if isinstance(layer, QuantizedLinear) and layer.weight.device.type == _arguments.DEVICE_TYPE:
            weight = layer.weight
            is_packed = isinstance(weight, PackedWeight)
            form = (weight.format, weight.order is None) if is_packed else weight.kind[1:]
            x = torch.zeros(1, weight.in_features, dtype=weight.dtype if is_packed else usual, device=weight.device)
            rehearsals[form, x.dtype, x.device, layer.bias is None] = functools.partial(layer.forward, x)
    return list(rehearsals.values())


def _convolution_rehearsals(model: nn.Module) -> list[Callable[[], object]]:
    def rehearse(device: torch.device, dtype: torch.dtype, dims: int, has_bias: bool, *trains: bool) -> None:
        shape = (_REHEARSED_EXTENT, *[1] * (dims - 2), _REHEARSED_EXTENT)
        x, weight = (torch.zeros(shape, dtype=dtype, device=device, requires_grad=on).movedim(-1, 1) for on in trains)
        y = (conv2d if dims == 4 else conv3d)(x, weight, x.new_zeros(_REHEARSED_EXTENT) if has_bias else None)
        if y.requires_grad:
            y.backward(torch.zeros_like(y))

    trains = _trains(model)
    kinds = {
        (w.device, autocast_type(w), w.dim(), layer.bias is not None, trains, trains and w.requires_grad)
        for layer in model.modules()
        if isinstance(layer, convolutions.CLASSES) and not _objection(layer)
        for w in [layer.weight]
    }
    return [functools.partial(rehearse, *kind) for kind in kinds]


def accelerate(model: nn.Module, *, prepare: bool = True, progress: bool = True) -> Report:
    """Makes a model's layers use Kukri wherever it is faster, and reports on them. Its state_dict is unchanged.

    With `prepare`, it compiles their kernels at once: for the model's present devices and types, under any autocast
    that is on, and with gradients if the model is in training mode.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"kukri: accelerate() takes a torch.nn.Module, not a {type(model).__name__}")
    replacements = [(module, found) for module in model.modules() if (found := _replacement(module))]
    for module, found in replacements:
        stock: Any = type(module)
        module.__class__ = _subclass(stock, *found)
    if prepare:
        linears = [kind.rehearse for kind in _kinds(model)]
        compile_together([*linears, *_quantized_rehearsals(model), *_convolution_rehearsals(model)], progress)
    return report(model)


def restore(model: nn.Module) -> None:
    """Undoes `accelerate`."""
    adopted = [(name, module) for name, module in model.named_modules() if _is_adopted(module)]
    for name, module in adopted:
        if "stock_forward" not in vars(type(module)):
            raise ValueError(
                f"kukri: {name or 'the model'} has since become a {type(module).__name__}; undo that first"
            )
    for _, module in adopted:
        module.__class__ = type(module).__bases__[0]
