"""Compiles kernels before they are needed."""

import ctypes
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

import torch
from tqdm.auto import tqdm

from . import _c_api as c
from ._arguments import Settings, Tensors, arguments

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

shortcut_tables: list[dict[object, object]] = []
"""Those of all functions. A call that takes a shortcut would not be seen here."""

# An entry for each call of `prepare` that is under way. It is not local to a thread, since autograd has its own.
_preparing: list[object] = []

# While its thread rehearses, `kinds` holds the GEMMs that it would have launched, and their devices.
_rehearsal = threading.local()


def _forget_shortcuts() -> None:
    for table in shortcut_tables:
        table.clear()


def _compile(args: c.GemmArgs, device: int) -> None:
    with torch.cuda.device(device):
        c.check(c.library.kukri_prepare_all(ctypes.byref(args), 0))


def is_under_way() -> bool:
    return bool(_preparing)


def is_rehearsal(tensors: Tensors, settings: Settings) -> bool:
    """Is told of each GEMM, and says whether to leave it out."""
    if not _preparing:
        return False
    kind = arguments(dict(tensors), settings), tensors["a"].get_device()
    if hasattr(_rehearsal, "kinds"):
        _rehearsal.kinds.append(kind)
        return True
    _compile(*kind)
    return False


def prepare(function: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    """Calls `function`, and compiles every kernel that the GEMMs within it may need at any other size."""
    _preparing.append(function)
    _forget_shortcuts()
    try:
        return function(*args, **kwargs)
    finally:
        _preparing.pop()


def compile_together(rehearsals: Iterable[Callable[[], object]], progress: bool) -> None:
    """Calls each function with its GEMMs left out, and then compiles all of their kernels at once."""
    kinds = _rehearsal.kinds = []
    try:
        with torch.inference_mode(False), torch.enable_grad(), torch.autograd.set_multithreading_enabled(False):
            for rehearsal in rehearsals:
                prepare(rehearsal)
    finally:
        del _rehearsal.kinds
    # Each kind has about eight kernels, which the library spreads over the cores itself.
    pool = ThreadPoolExecutor(1 + len(os.sched_getaffinity(0)) // 4)
    try:
        done = pool.map(lambda kind: _compile(*kind), kinds)
        for _ in tqdm(done, "Compiling Kukri's kernels", len(kinds), unit="kind", delay=0.5, disable=not progress):
            pass
    finally:
        pool.shutdown(cancel_futures=True)
