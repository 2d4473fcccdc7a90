"""Kukri's GEMMs and convolutions for PyTorch. docs/python.md is their manual."""

import torch

from . import checkpoints
from ._c_api import library as _library
from ._conv import conv1d, conv2d, conv3d, conv_transpose1d, conv_transpose2d, conv_transpose3d
from ._copies import quantize
from ._cross_entropy import linear_cross_entropy
from ._each import matmul_each
from ._experts import moe
from ._fused import fused_mm
from ._grouped_layers import grouped_mm
from ._linear import linear
from ._matmul import matmul
from ._models.adoption import Report, accelerate, report, restore
from ._packed import PackedWeight, pack_weight
from ._prepare import prepare
from ._quantized import QuantizedLinear, quantized_linear
from ._scaled import scaled_mm
from ._scaled_weight import ScaledWeight
from ._sparse import SparseLinear, compress_weight
from ._symmetric import symmetric_mm

# isort: split
# These tell PyTorch about the ops that the modules above define.
from . import _flops, _inductor  # noqa: F401

_inductor.install()
if torch.distributed.is_available():
    from . import _sharding  # noqa: F401

__version__: str = _library.kukri_version().decode()
__all__ = [
    "PackedWeight",
    "QuantizedLinear",
    "Report",
    "ScaledWeight",
    "SparseLinear",
    "accelerate",
    "checkpoints",
    "compress_weight",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "fused_mm",
    "grouped_mm",
    "linear",
    "linear_cross_entropy",
    "matmul",
    "matmul_each",
    "moe",
    "pack_weight",
    "prepare",
    "quantize",
    "quantized_linear",
    "report",
    "restore",
    "scaled_mm",
    "symmetric_mm",
]
