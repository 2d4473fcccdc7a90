"""Points the package at the build's library. Import it first."""

import ctypes
import importlib
import os
import sys
from pathlib import Path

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
kukri._launch.DEVICE_TYPE = DEVICE


def assert_near(actual, expected, tolerance=1e-4):
    """Relative to the largest expected magnitude."""
    scale = expected.abs().max().item() if expected.numel() else 0
    torch.testing.assert_close(actual.to(expected.dtype), expected, rtol=0, atol=tolerance * scale)


def assert_same_gradients(ours, theirs, leaves):
    weights = torch.randn_like(theirs)
    assert_near(ours, theirs)
    for got, wanted in zip(*(torch.autograd.grad(y, leaves, weights) for y in (ours, theirs)), strict=True):
        assert_near(got, wanted)
