"""A pass for torch.compile's Inductor. It fuses the activation, gating and residual after each of Kukri's layers.

It sees the forward and the backward graph apart, after PyTorch has broken activations into arithmetic.
"""

import functools
import hashlib
import math
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sympy
import torch
from torch._inductor import config
from torch.fx import Graph, Node

from ._layer import ACTIVATIONS, Activation

_aten = torch.ops.aten
_LINEAR = torch.ops.kukri.linear.default
_KEEPING = torch.ops.kukri.linear_keeping.default
_CONVERT = torch.ops.prims.convert_element_type.default
_X, _WEIGHT, _BIAS, _UP, _UP_BIAS, _RESIDUAL, _ACTIVATION = range(7)

_SUM = sympy.Symbol("x", real=True)
_LONGEST_FORMULA = 24


def _sigmoid(x: Any) -> Any:
    return 1 / (1 + sympy.exp(-x))


_ARITHMETIC: dict[object, Callable[..., Any]] = {
    _aten.add.Tensor: operator.add,
    _aten.sub.Tensor: operator.sub,
    _aten.mul.Tensor: operator.mul,
    _aten.div.Tensor: operator.truediv,
    _aten.neg.default: operator.neg,
    _aten.reciprocal.default: lambda x: 1 / x,
    _aten.exp.default: sympy.exp,
    _aten.tanh.default: sympy.tanh,
    _aten.erf.default: sympy.erf,
    _aten.sigmoid.default: _sigmoid,
    _aten.relu.default: lambda x: sympy.Max(x, 0),
}


def _normal_form(formula: Any) -> Any:
    """Equal for the usual ways to write one function, whose constants agree to six digits."""
    formula = sympy.expand(formula)
    return formula.xreplace({number: sympy.Rational(f"{number:.6g}") for number in formula.atoms(sympy.Float)})


@functools.cache
def _activations() -> dict[Any, int]:
    x = _SUM
    formulas: dict[Activation, Any] = {
        "relu": sympy.Max(x, 0),
        "gelu": x * (1 + sympy.erf(x / math.sqrt(2))) / 2,
        "gelu_tanh": x * (1 + sympy.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2,
        "silu": x * _sigmoid(x),
        "sigmoid": _sigmoid(x),
    }
    return {_normal_form(formula): ACTIVATIONS.index(name) for name, formula in formulas.items()}


def _value(node: Any) -> torch.Tensor:
    value: torch.Tensor = node.meta["val"]
    return value


def _formula(node: Node, known: dict[Any, Any], dtype: torch.dtype) -> Any:
    """The node as a function of a layer's result, or None if it is not one that an activation might use."""
    if node.op != "call_function" or node.kwargs or not all(source in known for source in node.all_input_nodes):
        return None
    first, *others = node.args
    if node.target is _CONVERT:
        return known[first] if others[0] in (dtype, torch.promote_types(dtype, torch.float32)) else None
    if node.target is _aten.pow.Tensor_Scalar:
        return known[first] ** int(others[0]) if others[0] in (2, 3) else None  # type: ignore[arg-type]
    numbers = all(isinstance(x, Node) or (isinstance(x, int | float) and math.isfinite(x)) for x in node.args)
    if node.target not in _ARITHMETIC or not numbers:
        return None
    return _ARITHMETIC[node.target](*(known[x] if isinstance(x, Node) else x for x in node.args))


def _is_like(node: Any, layer: Node) -> bool:
    """Whether a result of the layer can stand in for the node."""
    ours, theirs = _value(layer), _value(node)
    return ours.dtype == theirs.dtype and _same(ours.shape, theirs.shape) and _same(ours.stride(), theirs.stride())


def _same(these: Any, those: Any) -> bool:
    """Sizes may be symbols, and comparing those would add guards."""
    return list(map(str, these)) == list(map(str, those))


def _find_activation(layer: Node) -> tuple[Node, int, set[Node]] | None:
    """The node that is an activation of a layer, the activation's number, and the nodes that compute it."""
    known: dict[Any, Any] = {layer: _SUM}
    waiting, found = list(layer.users), None
    while waiting and len(known) < _LONGEST_FORMULA:
        node = waiting.pop(0)
        if node in known or (formula := _formula(node, known, _value(layer).dtype)) is None:
            continue
        known[node] = formula
        waiting += node.users
        if _is_like(node, layer) and (number := _activations().get(_normal_form(formula))):
            found = node, number
    if found is None:
        return None
    steps, waiting = set(), [found[0]]
    while waiting:
        if (node := waiting.pop()) is not layer:
            steps.add(node)
            waiting += node.all_input_nodes
    return None if any(set(step.users) - steps for step in steps - {found[0]}) else (*found, steps)


def _is_plain(node: Any) -> bool:
    return isinstance(node, Node) and node.target is _LINEAR and node.args[_UP:] == (None, None, None, 0)


def _other_operand(node: Node, target: object) -> tuple[Node, Node] | None:
    """If the only use of a node is as one operand of `target`: that use, and its other operand."""
    if len(node.users) != 1:
        return None
    (user,) = node.users
    others = [operand for operand in user.args if operand is not node]
    if user.target is not target or user.kwargs or len(others) != 1 or not isinstance(others[0], Node):
        return None
    return (user, others[0]) if isinstance(others[0].meta.get("val"), torch.Tensor) else None


def _find_gating(layer: Node, activated: Node) -> tuple[Node, Node] | None:
    """The product with another layer of the same input, and that layer."""
    found = _other_operand(activated, _aten.mul.Tensor)
    if found is None or found[1] is layer or not _is_plain(found[1]) or found[1].args[_X] is not layer.args[_X]:
        return None
    return found if _is_like(found[1].args[_WEIGHT], layer.args[_WEIGHT]) and _is_like(found[0], layer) else None  # type: ignore[arg-type]


def _replace(graph: Graph, last: Node, arguments: tuple[Any, ...], steps: set[Node], layers: list[Node]) -> None:
    """Computes `last` in one call. If nodes other than `steps` use the layers' own results, it keeps those too."""
    position = {node: i for i, node in enumerate(graph.nodes)}
    outside = [user for layer in layers for user in layer.users if user not in steps]
    if any(position[user] < position[last] for user in outside):
        return
    with graph.inserting_before(last):
        fused = graph.call_function(_KEEPING if outside else _LINEAR, arguments)
        if outside:
            with _value(last).fake_mode:  # type: ignore[attr-defined]
                fused.meta["val"] = _KEEPING(*(_value(x) if isinstance(x, Node) else x for x in arguments))
        for i, old in enumerate([last, *layers] if outside else [last]):
            new = graph.call_function(operator.getitem, (fused, i)) if outside else fused
            new.meta.update(old.meta)
            old.replace_all_uses_with(new, lambda user: user not in steps)
    for node in sorted({*steps, *layers}, key=position.__getitem__, reverse=True):
        graph.erase_node(node)


def _fuse_activation(graph: Graph, layer: Node) -> None:
    if (found := _find_activation(layer)) is None:
        return
    last, number, steps = found
    if gating := _find_gating(layer, last):
        product, up = gating
        arguments = (*layer.args[:_UP], *up.args[_WEIGHT:_UP], None, number)
        _replace(graph, product, arguments, steps | {product}, [layer, up])
    if not last._erased:
        _replace(graph, last, (*layer.args[:_ACTIVATION], number), steps, [layer])


def _fuse_residual(graph: Graph, layer: Node) -> None:
    found = _other_operand(layer, _aten.add.Tensor)
    if found is None or layer.args[_RESIDUAL] is not None:
        return
    total, residual = found
    if _is_like(total, layer) and _is_like(residual, layer):
        _replace(graph, total, (*layer.args[:_RESIDUAL], residual, *layer.args[_ACTIVATION:]), {total}, [layer])


def _is_ours(node: Node) -> bool:
    return isinstance(node.target, torch._ops.OpOverload) and node.target.namespace == "kukri"


def fuse(graph: Graph) -> None:
    for node in list(graph.nodes):
        if not node._erased and _is_plain(node):
            _fuse_activation(graph, node)
    takes_residual = _LINEAR, torch.ops.kukri.quantized_linear.default, torch.ops.kukri.scaled_linear.default
    for node in list(graph.nodes):
        if not node._erased and node.target in takes_residual:
            _fuse_residual(graph, node)
    # Autograd has had its turn.
    for node in filter(_is_ours, graph.nodes):
        node.target = getattr(node.target.overloadpacket, "bare", node.target)


# From PyTorch 2.6 on, a pass that can name itself keeps Inductor's cache on.
_PassBase: Any = getattr(getattr(torch._inductor, "custom_graph_pass", None), "CustomGraphPass", object)


class _Pass(_PassBase):  # type: ignore[misc]
    def __init__(self, earlier: Any = None) -> None:
        self.earlier = earlier

    def __call__(self, graph: Graph) -> None:
        if self.earlier is not None:
            self.earlier(graph)
        fuse(graph)

    def uuid(self) -> object:
        # Cached graphs also hold the ops' backward formulas.
        own = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).digest()
        if self.earlier is None:
            return own
        return (own, self.earlier.uuid()) if hasattr(self.earlier, "uuid") and self.earlier.uuid() else None


def install() -> None:
    """It runs after any pass that is already there. Later releases of PyTorch may hold a list of them."""
    earlier: Any = config.post_grad_custom_post_pass
    passes: Any = [*earlier, _Pass()] if isinstance(earlier, list | tuple) else _Pass(earlier)
    config.post_grad_custom_post_pass = passes
