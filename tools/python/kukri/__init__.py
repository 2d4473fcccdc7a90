"""Kukri's GEMMs for PyTorch. docs/python.md is their manual."""

import torch

from ._c_api import library as _library
from ._fused import fused_mm
from ._grouped import grouped_mm
from ._launch import prepare
from ._linear import linear
from ._matmul import matmul
from ._packed import PackedWeight, pack_weight
from ._quantized import quantized_linear
from ._scaled import scaled_mm

__version__: str = _library.kukri_version().decode()
__all__ = [
    "PackedWeight",
    "fused_mm",
    "grouped_mm",
    "linear",
    "matmul",
    "pack_weight",
    "prepare",
    "quantized_linear",
    "scaled_mm",
]

if torch.distributed.is_available():
    from . import _sharding  # noqa: F401
