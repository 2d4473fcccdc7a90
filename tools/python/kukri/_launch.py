"""Launches one GEMM on tensors of at most three dimensions, whose shapes have been checked."""

import ctypes
import weakref
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import torch

from . import _c_api as c
from . import _describe as describe

_EPILOGUE_INPUTS = {"a_scale", "b_scale", "up_scale", "bias", "up_bias", "residual", "d_scale"}
_POINTERS = {"groups", "abs_max"}
_MOST_PLANS = 4096
DEVICE_TYPE = "cuda"

_LAUNCH_BYTES = ctypes.sizeof(c.LaunchArgs)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

Tensors = dict[str, torch.Tensor]
"""By the names of the C API's fields. The inputs of an expression have "input " before theirs."""

Settings = tuple[tuple[str, object], ...]
"""Other fields of the C API, with their values."""


class _Plan:
    """Owns a `kukri_plan`."""

    def __init__(self, args: c.GemmArgs) -> None:
        self.handle, needed = ctypes.c_void_p(), ctypes.c_size_t()
        c.check(c.library.kukri_plan_create(ctypes.byref(args), ctypes.byref(self.handle), ctypes.byref(needed)))
        weakref.finalize(self, c.library.kukri_plan_destroy, self.handle)
        self.workspace_bytes = needed.value
        self.has_run = False


_plans: dict[tuple[object, ...], _Plan] = {}

# An entry for each call of `prepare` that is under way. It is not local to a thread, since autograd has its own.
_preparing: list[object] = []


def prepare(function: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    """Calls `function`, and compiles every kernel that the GEMMs within it may need at any other size."""
    _preparing.append(function)
    try:
        return function(*args, **kwargs)
    finally:
        _preparing.pop()


def device_error(tensors: Tensors) -> ValueError:
    places = ", ".join(f"{name} is on {tensor.device}" for name, tensor in tensors.items())
    return ValueError(f"kukri: the tensors must be on one GPU, but {places}")


def check_devices(tensors: Tensors) -> None:
    devices = {tensor.device for tensor in tensors.values()}
    if len(devices) > 1 or devices.pop().type != DEVICE_TYPE:
        raise device_error(tensors)


def current_stream(device: int) -> int:
    return torch._C._cuda_getCurrentRawStream(device) if device >= 0 else 0


def _describe(name: str, tensor: torch.Tensor, settings: Settings) -> c.Tensor | None:
    if name in ("b", "up") and "weights" in dict(settings):
        return c.Tensor(tensor.data_ptr(), 0, c.COLUMN_MAJOR)
    broadcasts = name in _EPILOGUE_INPUTS or name.startswith("input ")
    return (describe.epilogue_input if broadcasts else describe.matrix)(name, tensor)


def _in_one_layout(b: torch.Tensor, up: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    layouts = [described and described.layout for described in (describe.matrix("b", b), describe.matrix("up", up))]
    return (b, up) if layouts[0] == layouts[1] else (b.T.contiguous().T, up.T.contiguous().T)


def arguments(tensors: Tensors, settings: Settings) -> c.GemmArgs:
    """Replaces the tensors that a view cannot describe by copies."""
    check_devices(tensors)
    for name, tensor in tensors.items():
        tensors[name] = (tensor if name in ("a", "b") else tensor.resolve_conj()).resolve_neg()
    a, d = tensors["a"], tensors["d"]
    if "up" in tensors and tensors["up"].stride() != tensors["b"].stride():
        tensors["b"], tensors["up"] = _in_one_layout(tensors["b"], tensors["up"])
    args = c.gemm_defaults()
    args.m, args.n, args.k = *d.shape[-2:], a.shape[-1]
    args.batch_count = len(tensors["groups"]) if "groups" in tensors else len(d) if d.dim() > 2 else 1
    named = []
    for name, tensor in tensors.items():
        if name in _POINTERS:
            setattr(args, name, tensor.data_ptr())
            continue
        described = _describe(name, tensor, settings)
        if described is None:
            tensors[name] = tensor.clone(memory_format=torch.contiguous_format)
            described = _describe(name, tensors[name], settings)
        if name.startswith("input "):
            named.append(c.NamedInput(name.removeprefix("input ").encode(), described))
        else:
            setattr(args, name, described)
    for name in ("b", "up"):
        if name in tensors and "weights" in dict(settings):
            getattr(args, name).type = args.a.type
    args.inputs, args.input_count = (c.NamedInput * len(named))(*named), len(named)
    for field, value in settings:
        setattr(args, field, value)
    return args


def _plan(tensors: Tensors, settings: Settings, stream: int) -> _Plan:
    """Describing the tensors takes longer than the launch, so a call like an earlier one has the same plan."""
    given = list(tensors.values())
    traits = [(t.shape, t.stride(), t.dtype, t.data_ptr() & 15, t.device, t.is_conj(), t.is_neg()) for t in given]
    key = (settings, stream, *tensors, *traits)
    plan = _plans.get(key)
    if plan is None:
        plan = _Plan(arguments(tensors, (*settings, ("stream", stream))))
        if all(x is y for x, y in zip(given, tensors.values(), strict=True)):
            if len(_plans) >= _MOST_PLANS:
                _plans.clear()
            _plans[key] = plan
    return plan


def launch(tensors: Tensors, settings: Settings = ()) -> None:
    """Enqueues the GEMM on the current stream of its tensors' device, with a workspace from PyTorch's allocator."""
    d = tensors["d"]
    device = d.get_device()
    if device >= 0 and device != torch._C._cuda_getDevice():
        with torch.cuda.device(device):
            return launch(tensors, settings)

    if _preparing:
        c.check(c.library.kukri_prepare_all(ctypes.byref(arguments(tensors, settings)), 0))
    stream = current_stream(device)
    plan = _plan(tensors, settings, stream)
    places = c.LaunchArgs(_LAUNCH_BYTES, stream)
    inputs = []
    for name, tensor in tensors.items():
        if name.startswith("input "):
            inputs.append(tensor.data_ptr())
        else:
            setattr(places, name, tensor.data_ptr())
    if inputs:
        places.inputs = (ctypes.c_void_p * len(inputs))(*inputs)
    if plan.workspace_bytes:
        try:
            workspace = d.new_empty(plan.workspace_bytes, dtype=torch.uint8)
        except torch.OutOfMemoryError:
            lean = ctypes.byref(arguments(tensors, (*settings, ("stream", stream), ("max_workspace_bytes", 0))))
            # If every kernel needs one, the lack of memory is the cause.
            if c.library.kukri_prepare(lean, None):
                raise
            return c.check(c.library.kukri_gemm(lean))
        places.workspace, places.workspace_bytes = workspace.data_ptr(), plan.workspace_bytes
    status = c.library.kukri_plan_launch(plan.handle, ctypes.byref(places))
    if status == c.INVALID_ARGUMENT and plan.has_run:
        # A plan is for one context, and the default stream is in whichever is current.
        _plans.clear()
        return launch(tensors, settings)
    c.check(status)
    plan.has_run = True
    return None
