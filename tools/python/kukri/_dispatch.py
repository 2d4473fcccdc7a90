"""The ways from a public function to its launch.

PyTorch's dispatcher costs more than a launch. So a call goes through it only if something watches: a compiler, a
transform, a mode, a profiler or a tensor subclass.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C import (
    _are_functorch_transforms_active,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch._C._autograd import _profiler_enabled
from torch.autograd import forward_ad
from torch.compiler import is_compiling
from torch.utils._device import DeviceContext

from . import _describe as describe
from ._arguments import device_error
from ._c_api import binding
from ._launch import Launched, is_elsewhere
from ._shortcuts import tensors_in, with_shortcuts

Result = tuple[Sequence[int], torch.dtype]
Results = Callable[..., Sequence[Result]]
"""Checks the arguments, and gives the shape and the type of each result."""

Allocate = Callable[[Tensor, Sequence[int], torch.dtype], Tensor]
"""Makes a result of a shape and a type, on the device of a tensor."""

Fill = Callable[..., Launched | None]
"""Takes the results and then the arguments. If it does nothing but launch once, it may return that launch."""

_classify = binding.classify
_library = torch.library.Library("kukri", "FRAGMENT")


class Gradient(NamedTuple):
    """As `torch.library.register_autograd` takes them."""

    save: Callable[[Any, tuple[Any, ...], Any], None]
    backward: Callable[..., tuple[Tensor | None, ...]]


def _contiguous(like: Tensor, shape: Sequence[int], dtype: torch.dtype) -> Tensor:
    return like.new_empty(shape, dtype=dtype)


def _is_watched() -> bool:
    if forward_ad._current_level >= 0:
        raise NotImplementedError("kukri: forward-mode differentiation is not supported")
    return bool(
        _len_torch_dispatch_stack() or _are_functorch_transforms_active() or _profiler_enabled() or _is_tracing()
    )


def _modes_only_set_a_device() -> bool:
    return all(type(mode) is DeviceContext for mode in torch.overrides._get_current_function_mode_stack())


def _have_memory(arguments: Sequence[object]) -> bool:
    tensors = tensors_in(arguments)
    for tensor in tensors:
        describe.check_layout("an argument", tensor)
    return all(map(describe.has_memory, tensors))


def is_unobserved(*tensors: Tensor | None) -> bool:
    """Whether these are ordinary tensors, and nothing records or transforms what is done with them."""
    return not (is_compiling() or _is_watched() or _classify(*tensors)) and _have_memory(tensors)


def _fake(results: Results, allocate: Allocate, names: list[str]) -> Callable[..., object]:
    # One meta tensor brings a call here. If the others were real, the result would pass for real too.
    def fake(*arguments: object) -> object:
        pairs = zip(names, arguments, strict=True)
        tensors = {f"{name}[{i}]" if i else name: t for name, a in pairs for i, t in enumerate(tensors_in([a]))}
        if len({tensor.device for tensor in tensors.values()}) > 1:
            raise device_error(tensors)
        made = [allocate(tensors[names[0]], *result) for result in results(*arguments)]
        return made[0] if len(made) == 1 else tuple(made)

    return fake


def map_by_loop(op: Callable[..., Any], size: int, dims: Sequence[Any], arguments: Sequence[Any]) -> tuple[Any, Any]:
    """A vmap rule that suits every op."""

    def pick(argument: Any, dim: Any, i: int) -> Any:
        if isinstance(argument, list):
            return [pick(item, own, i) for item, own in zip(argument, dim, strict=True)]
        return argument if dim is None else argument.select(dim, i)

    each = [op(*(pick(argument, dim, i) for argument, dim in zip(arguments, dims, strict=True))) for i in range(size)]
    if isinstance(each[0], Tensor):
        return torch.stack(each), 0
    return tuple(map(torch.stack, zip(*each, strict=True))), (0,) * len(each[0])


def _with_autograd(name: str, direct: Callable[..., Any], gradient: Gradient) -> Callable[..., Any]:
    save = gradient.save

    def forward(ctx: Any, *arguments: object) -> object:
        output = direct(*arguments)
        save(ctx, arguments, output)
        return output

    members = {"forward": staticmethod(forward), "backward": staticmethod(gradient.backward)}
    function = type(f"kukri_{name}", (torch.autograd.Function,), members)
    # The `apply` in between only looks for transforms.
    apply: Callable[..., Any] = super(torch.autograd.Function, function).apply  # type: ignore[misc]
    return apply


def _with_transforms(name: str, op: Callable[..., Any], gradient: Gradient) -> Callable[..., Any]:
    """`torch.func` cannot differentiate a custom op."""

    def save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        gradient.save(ctx, inputs, output)
        # PyTorch 2.5 cannot map a gradient that is None.
        ctx.set_materialize_grads(True)

    members: dict[str, object] = {
        "forward": staticmethod(lambda *arguments: op(*arguments)),
        "setup_context": staticmethod(save),
        "backward": staticmethod(gradient.backward),
        "generate_vmap_rule": True,
    }
    function: Any = type(f"kukri_{name}", (torch.autograd.Function,), members)
    apply: Callable[..., Any] = function.apply
    return apply


def _register(
    name: str, schema: str, direct: Callable[..., Any], results: Results, allocate: Allocate, gradient: Gradient | None
) -> Any:
    """Defines `kukri::name`, and an overload `bare` with no autograd, for code that has been compiled."""
    custom = torch.library.custom_op(f"kukri::{name}", lambda *given: direct(*given), mutates_args=(), schema=schema)
    names = [argument.name for argument in getattr(torch.ops.kukri, name).default._schema.arguments]
    fake = _fake(results, allocate, names)
    custom.register_fake(fake)
    if gradient:
        custom.register_autograd(gradient.backward, setup_context=gradient.save)
    _library.define(f"{name}.bare{schema}")
    _library.impl(f"{name}.bare", direct, "CompositeExplicitAutograd")
    torch.library.register_fake(f"kukri::{name}.bare", fake, lib=_library)
    return custom


def define_op(
    name: str,
    schema: str,
    results: Results,
    fill: Fill,
    gradient: Gradient | None = None,
    *,
    check: Callable[..., None] | None = None,
    vmap: Callable[..., tuple[Any, Any]] = map_by_loop,
    allocate: Allocate = _contiguous,
) -> Callable[..., Any]:
    """Returns a function that takes the arguments of `schema` by position, of which the first is a tensor.

    `results` and `fill` may be skipped for a call like an earlier one. `check` sees the arguments of every call.
    """

    def run(*arguments: Any) -> tuple[Sequence[Tensor], Launched | None]:
        first = arguments[0]
        if not _have_memory(arguments):
            found = op(*arguments)
        elif is_elsewhere(first):
            with torch.cuda.device_of(first):
                found = remembered(*arguments)
        else:
            made = [allocate(first, *result) for result in results(*arguments)]
            return made, fill(*made, *arguments)
        return [found] if isinstance(found, Tensor) else found, None

    def checked(*arguments: object) -> object:
        if check:
            check(*arguments)
        return remembered(*arguments)

    remembered = with_shortcuts(run)
    direct = checked if check else remembered
    custom = _register(name, schema, direct, results, allocate, gradient)
    op = getattr(torch.ops.kukri, name).default
    custom.register_vmap(lambda info, dims, *arguments: vmap(op, info.batch_size, dims, arguments))
    transformed = _with_transforms(name, op, gradient) if gradient else op
    ways = direct, _with_autograd(name, direct, gradient) if gradient else op, op

    def call(*arguments: object) -> Any:
        if is_compiling():
            return op(*arguments)
        if _is_watched():
            return (transformed if _are_functorch_transforms_active() else op)(*arguments)
        if not _is_torch_function_mode_enabled():
            return ways[_classify(*arguments)](*arguments)
        if _modes_only_set_a_device():
            with torch._C.DisableTorchFunction():
                if (kind := _classify(*arguments)) < 2:
                    return ways[kind](*arguments)
        return op(*arguments)

    return call


def check_out(out: Tensor, result: Result, arguments: Sequence[object]) -> None:
    if (tuple(out.shape), out.dtype) != (tuple(result[0]), result[1]):
        raise ValueError(
            f"kukri: out is {tuple(out.shape)} of {out.dtype}, but the result is {tuple(result[0])} of {result[1]}"
        )
    if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors_in([out, *arguments])):
        raise RuntimeError("kukri: a call with out= has no gradient, but one of its tensors requires one")


def define_into(call: Callable[..., Tensor], results: Results, fill: Fill) -> Callable[..., Tensor]:
    """Returns a function that takes `out` and the arguments of `call`, which has one result, and writes that to it."""

    def by_copy(out: Tensor, *arguments: object) -> Tensor:
        check_out(out, results(*arguments)[0], arguments)
        return out.copy_(call(*arguments))

    def run(out: Tensor, *arguments: object) -> tuple[Sequence[Tensor], Launched | None]:
        if _have_memory([out, *arguments]) and describe.is_writable(out):
            check_out(out, results(*arguments)[0], arguments)
            launched = fill(out, *arguments)
            return (), None if is_elsewhere(out) else launched
        by_copy(out, *arguments)
        return (), None

    remembered = with_shortcuts(run)

    def into(out: Tensor, *arguments: object) -> Tensor:
        if is_compiling() or _is_watched() or _classify(out, *arguments):
            return by_copy(out, *arguments)
        torch.autograd.graph.increment_version(out)
        remembered(out, *arguments)
        return out

    return into
