"""Plans and launches one GEMM on tensors of at most three dimensions, whose shapes have been checked."""

import ctypes
import weakref
from typing import NamedTuple

import torch

from . import _arguments, _prepare
from . import _c_api as c
from ._arguments import Settings, Tensors

_MOST_PLANS = 4096


class Plan:
    """Owns a `kukri_plan`."""

    def __init__(self, args: c.GemmArgs) -> None:
        self.handle, needed = ctypes.c_void_p(), ctypes.c_size_t()
        c.check(c.library.kukri_plan_create(ctypes.byref(args), ctypes.byref(self.handle), ctypes.byref(needed)))
        # Exit handlers may still launch it.
        weakref.finalize(self, c.library.kukri_plan_destroy, self.handle).atexit = False  # type: ignore[misc]
        self.workspace_bytes = needed.value
        self.has_run = False


class Launched(NamedTuple):
    """A launch that may be repeated on other tensors."""

    plan: Plan
    places: c.Places
    tensors: dict[int, torch.Tensor]
    """By the offset of their address in `places`."""


_plans: dict[tuple[object, ...], Plan] = {}


def current_stream(device: int) -> int:
    return torch._C._cuda_getCurrentRawStream(device) if device >= 0 else 0


def is_elsewhere(tensor: torch.Tensor) -> bool:
    return tensor.is_cuda and tensor.get_device() != torch._C._cuda_getDevice()


def _plan(tensors: Tensors, settings: Settings, stream: int) -> tuple[Plan, bool]:
    """Also tells whether it takes the tensors as they are. If not, it has replaced some by copies."""
    given = list(tensors.values())
    key = c.binding.key(settings, tuple(tensors), *given)
    if plan := _plans.get(key):
        return plan, True
    plan = Plan(_arguments.arguments(tensors, (*settings, ("stream", stream))))
    if any(x is not y for x, y in zip(given, tensors.values(), strict=True)):
        return plan, False
    if len(_plans) >= _MOST_PLANS:
        _plans.clear()
    _plans[key] = plan
    return plan, True


def _launch_without_workspace(tensors: Tensors, settings: Settings, stream: int) -> bool:
    """Returns False if every kernel needs one."""
    lean = ctypes.byref(_arguments.arguments(tensors, (*settings, ("stream", stream), ("max_workspace_bytes", 0))))
    if c.library.kukri_prepare(lean, None):
        return False
    c.check(c.library.kukri_gemm(lean))
    return True


def launch(tensors: Tensors, settings: Settings = ()) -> Launched | None:
    """Enqueues the GEMM on the current stream of its tensors' device, with a workspace from PyTorch's allocator."""
    a = tensors["a"]
    if is_elsewhere(a):
        with torch.cuda.device_of(a):
            return launch(tensors, settings)
    if _prepare.is_rehearsal(tensors, settings):
        return None

    stream = current_stream(a.get_device())
    plan, repeatable = _plan(tensors, settings, stream)
    # A profiler would count the time for which a kernel waits for the one before it.
    late = torch._C._autograd._profiler_enabled()
    places = c.Places(c.LaunchArgs(ctypes.sizeof(c.LaunchArgs), stream, no_early_start=late))
    placed = _arguments.place(tensors, places)
    if plan.workspace_bytes:
        try:
            workspace = a.new_empty(plan.workspace_bytes, dtype=torch.uint8)
        except torch.OutOfMemoryError:
            if _launch_without_workspace(tensors, settings, stream):
                return None
            raise
        places.args.workspace, places.args.workspace_bytes = workspace.data_ptr(), plan.workspace_bytes
    status = c.library.kukri_plan_launch(plan.handle, ctypes.byref(places.args))
    if status == c.INVALID_ARGUMENT and plan.has_run:
        # A plan is for one context, and the default stream is in whichever is current.
        _plans.clear()
        return launch(tensors, settings)
    c.check(status)
    plan.has_run = True
    return Launched(plan, places, placed) if repeatable else None
