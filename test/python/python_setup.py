"""Points the package at the build's library. Import it first."""

import contextlib
import ctypes
import importlib
import os
import sys
from pathlib import Path
from unittest import mock

import torch

ROOT = Path(__file__).parents[2]
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

library = Path(os.environ["KUKRI_BUILD_DIR"]) / "lib" / ("libkukri.so" if DEVICE == "cuda" else "libkukri_emulated.so")
os.environ["KUKRI_LIBRARY"] = str(library)
if DEVICE == "cpu":
    os.environ["KUKRI_EMULATOR_HOST_MEMORY"] = "1"
    # It must call the emulator, and not the CUDA runtime that PyTorch has loaded.
    ctypes.CDLL(library, os.RTLD_GLOBAL | os.RTLD_DEEPBIND)

sys.path.insert(0, str(ROOT / "tools" / "python"))
kukri = importlib.import_module("kukri")
kukri._arguments.DEVICE_TYPE = DEVICE


def assert_near(actual, expected, tolerance=1e-4):
    """Relative to the largest expected magnitude."""
    scale = expected.abs().max().item() if expected.numel() else 0
    torch.testing.assert_close(actual.to(expected.dtype), expected, rtol=0, atol=tolerance * scale)


def assert_same_gradients(ours, theirs, leaves):
    weights = torch.randn_like(theirs)
    assert_near(ours, theirs)
    for got, wanted in zip(*(torch.autograd.grad(y, leaves, weights) for y in (ours, theirs)), strict=True):
        assert_near(got, wanted)


class Launches(list):
    tensors: list


@contextlib.contextmanager
def launches(forget=True):
    """Lists the places of the launches that take no shortcut, and their tensors. With `forget`, there is none yet."""
    seen, place = Launches(), kukri._arguments.place
    seen.tensors = []

    def note(tensors, places):
        seen.append(places)
        seen.tensors.append(dict(tensors))
        return place(tensors, places)

    if forget:
        kukri._prepare._forget_shortcuts()
    with mock.patch.object(kukri._arguments, "place", note):
        yield seen
