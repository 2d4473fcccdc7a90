"""Remembers what a call came down to, so that the compiled binding can repeat it with no Python in between."""

import ctypes
import functools
from array import array
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from . import _c_api as c
from . import _prepare
from ._launch import Launched

_MOST_SHORTCUTS = 4096

Run = Callable[..., tuple[Sequence[Tensor], Launched | None]]
"""Returns its results. If all it did was to allocate them and to launch once, it also returns that launch."""


class Shortcut(NamedTuple):
    owner: object
    plan: int | None
    places: bytes
    sources: bytes
    """For each address in `places`: its offset, the number of its tensor, and its distance from that tensor's start."""
    allocators: tuple[Callable[[], Tensor], ...]
    """Of the results and then the workspace. They are numbered after the arguments' tensors."""
    results: int


def allows_tf32() -> bool:
    flags = torch.backends.cuda.matmul
    return bool(flags.fp32_precision == "tf32" if hasattr(flags, "fp32_precision") else flags.allow_tf32)


c.binding.configure(
    ctypes.cast(c.library.kukri_plan_launch, ctypes.c_void_p).value,
    ctypes.sizeof(c.Places),
    Tensor,
    torch.nn.Parameter,
    torch.float32,
    torch.is_grad_enabled,
    torch._C._autograd._profiler_enabled,
    allows_tf32,
    # A PyTorch without CUDA lacks these two, and has no tensor that they are called for.
    getattr(torch._C, "_cuda_getDevice", None),
    getattr(torch._C, "_cuda_getCurrentRawStream", None),
)


def tensors_in(arguments: Sequence[object]) -> list[Tensor]:
    leaves = (leaf for argument in arguments for leaf in (argument if isinstance(argument, list) else [argument]))
    return [leaf for leaf in leaves if isinstance(leaf, Tensor)]


def allocator(device: torch.device, shape: Sequence[int], strides: Sequence[int], dtype: torch.dtype) -> Any:
    """It is what code from torch.compile allocates with, and takes a third of the time of `torch.empty`."""
    allocate = getattr(torch._C._dynamo.guards, f"_empty_strided_{device.type}")
    return functools.partial(allocate, tuple(shape), tuple(strides), dtype)


def _holds(tensor: Tensor, address: int) -> bool:
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return tensor.numel() > 0 and 0 <= address - tensor.data_ptr() <= last * tensor.element_size()


def _source(view: Tensor, tensors: list[Tensor]) -> int | None:
    """The number of the tensor that `view` is a view of, unless it is a copy or several would do."""
    address = view.data_ptr()
    numbers = [i for i, tensor in enumerate(tensors) if (tensor.data_ptr(), tensor.numel()) == (address, view.numel())]
    numbers = numbers or [i for i, tensor in enumerate(tensors) if _holds(tensor, address)]
    return numbers[0] if len({tensors[i].data_ptr() for i in numbers}) == 1 else None


def _shortcut(launched: Launched, given: list[Tensor], results: Sequence[Tensor]) -> Shortcut | None:
    tensors = [*given, *results]
    sources = array("q")
    for offset, view in launched.tensors.items():
        number = _source(view, tensors)
        if number is None:
            return None
        sources.extend((offset, number, view.data_ptr() - tensors[number].data_ptr()))
    plan = launched.plan
    allocators = [allocator(result.device, result.shape, result.stride(), result.dtype) for result in results]
    if plan.workspace_bytes:
        allocators.append(allocator(given[0].device, [plan.workspace_bytes], [1], torch.uint8))
        sources.extend((c.LaunchArgs.workspace.offset, len(tensors), 0))
    return Shortcut(plan, plan.handle.value, bytes(launched.places), bytes(sources), tuple(allocators), len(results))


def with_shortcuts(run: Run) -> Callable[..., Any]:
    """Returns a function that gives the results of `run`, or the only one. It calls `run` for new kinds of arguments.

    Calls are of one kind if they differ only in the addresses of their tensors, and not in their alignment.
    """
    table: dict[object, object] = {}
    _prepare.shortcut_tables.append(table)

    @torch._compile._disable_dynamo
    def long_way(*arguments: object) -> object:
        results, launched = run(*arguments)
        if launched and not _prepare.is_under_way():
            if len(table) >= _MOST_SHORTCUTS:
                table.clear()
            if shortcut := _shortcut(launched, tensors_in(arguments), results):
                table[c.binding.key(*arguments)] = shortcut
        return results[0] if len(results) == 1 else tuple(results)

    return functools.partial(c.binding.run, table, long_way)
