"""Fuses a linear layer with the activation and the gating after it, in modules that only chain their children."""

import dis
import inspect
import operator
from typing import Any, NamedTuple

from torch import Tensor, fx, nn
from torch.nn.modules import module as modules

from .._layer import Activation
from .._linear import linear
from .layers import takes, weight_of

_TORCH: dict[type, Activation] = {nn.ReLU: "relu", nn.SiLU: "silu", nn.Sigmoid: "sigmoid"}
_TRANSFORMERS: dict[str, Activation] = {
    "GELUActivation": "gelu",
    "SiLUActivation": "silu",
    **dict.fromkeys(("NewGELUActivation", "FastGELUActivation", "GELUTanh", "PytorchGELUTanh"), "gelu_tanh"),
}


class Chain(NamedTuple):
    """The names of the children in `rest(activation(gate(x)) * up(x))`."""

    gate: str
    activation: str
    up: str | None
    rest: tuple[str, ...]


def activation_of(module: nn.Module | None) -> Activation:
    kind = type(module)
    if kind is nn.GELU:
        return "gelu_tanh" if module.approximate == "tanh" else "gelu"  # type: ignore[union-attr]
    return _TRANSFORMERS.get(kind.__name__) if kind.__module__ == "transformers.activations" else _TORCH.get(kind)


class _ChildTracer(fx.Tracer):
    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        return True


def _only_uses_children(module: nn.Module) -> bool:
    """Whether `forward(self, x)` has no branch and names nothing else, so that one trace holds for every call."""
    forward = type(module).forward
    if not inspect.isfunction(forward) or len(inspect.signature(forward).parameters) != 2:
        return False
    code = forward.__code__
    branches = any(step.opcode in dis.hasjrel + dis.hasjabs for step in dis.get_instructions(code))
    nested = any(inspect.iscode(constant) for constant in code.co_consts)
    return not (branches or nested or code.co_freevars) and set(code.co_names) <= module._modules.keys()


def find_chain(module: nn.Module) -> Chain | None:
    if not any(map(activation_of, module.children())) or not _only_uses_children(module):
        return None
    try:
        nodes = list(_ChildTracer().trace(module).nodes)
    except (TypeError, fx.proxy.TraceError):
        return None

    def name_of(node: Any, source: fx.Node) -> str | None:
        """Of the child, if the node calls one on `source` alone."""
        is_call = isinstance(node, fx.Node) and node.op == "call_module" and not node.kwargs
        return str(node.target) if is_call and node.args == (source,) else None

    x, *steps, output = nodes
    if len(steps) < 2:
        return None
    gate, activation, up = name_of(steps[0], x), name_of(steps[1], steps[0]), None
    last, *steps = steps[1:]
    if len(steps) > 1 and steps[1].target is operator.mul and set(steps[1].args) == {last, steps[0]}:
        if (up := name_of(steps[0], x)) is None:
            return None
        last, *steps = steps[1:]
    rest = [name_of(step, source) for step, source in zip(steps, [last, *steps], strict=False)]
    if gate is None or activation is None or None in rest or output.args != ([last, *steps][-1],):
        return None
    return Chain(gate, activation, up, tuple(filter(None, rest)))


def _can_be_skipped(module: nn.Module) -> bool:
    """Whether calling it does no more than its class's forward method."""
    hooks = module._forward_hooks or module._forward_pre_hooks or module._backward_hooks or module._backward_pre_hooks
    return not hooks and "forward" not in module.__dict__


def _has_global_hooks() -> bool:
    forward = modules._global_forward_hooks or modules._global_forward_pre_hooks
    return bool(forward or modules._global_backward_hooks or modules._global_backward_pre_hooks)


def _fused(x: Any, gate: Any, step: Any, up: Any = None) -> Tensor | None:
    """None unless the modules are still ones that can be fused."""
    activation = activation_of(step)
    if activation is None or (weight := weight_of(gate)) is None or not takes(x, weight):
        return None
    if _has_global_hooks() or not (_can_be_skipped(gate) and _can_be_skipped(step)):
        return None
    if up is None:
        return linear(x, weight, gate.bias, activation=activation)
    other = weight_of(up)
    if other is None or not (takes(x, other) and _can_be_skipped(up) and other.shape == weight.shape):
        return None
    return linear(x, weight, gate.bias, activation=activation, up=other, up_bias=up.bias)


def chain_forward(self: Any, *args: Any, **kwargs: Any) -> Any:
    if len(args) == 1 and not kwargs:
        gate, activation, up, rest = self.chain
        children = self._modules
        y = _fused(args[0], children[gate], children[activation], None if up is None else children[up])
        if y is not None:
            for name in rest:
                y = children[name](y)
            return y
    return self.stock_forward(*args, **kwargs)


def sequential_forward(self: Any, input: Any) -> Any:
    steps = [*self._modules.values(), None]
    i = 0
    while steps[i] is not None:
        y = _fused(input, steps[i], steps[i + 1])
        input, i = (steps[i](input), i + 1) if y is None else (y, i + 2)
    return input
