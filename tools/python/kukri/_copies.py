"""Kernels that copy a matrix into a form that GEMMs read faster."""

import ctypes
from typing import Any, Literal

import torch
from torch import Tensor

from . import _c_api as c
from . import _describe as describe
from ._arguments import check_devices
from ._dispatch import Result, define_op
from ._launch import current_stream

BLOCK = 128
"""The elements along K that share a block scale."""

_LINE_BYTES = 16
_NARROW_TYPES = (torch.float8_e4m3fn, torch.float8_e5m2, torch.int8)


def blocks(extent: int) -> int:
    return (extent + BLOCK - 1) // BLOCK


def aligned_length(length: int, dtype: torch.dtype) -> int:
    return length + -length % (_LINE_BYTES // dtype.itemsize)


def _copy(function: Any, source: Tensor, target: Tensor, **more: object) -> None:
    check_devices({"the input": source})
    source = source.resolve_neg()
    source = source if source.stride(1) == 1 else source.contiguous()
    args = c.CopyArgs(ctypes.sizeof(c.CopyArgs), *source.shape, stream=current_stream(source.get_device()), **more)
    args.source, args.target = (
        c.Tensor(t.data_ptr(), describe.type_of("the input", t.dtype), c.ROW_MAJOR, t.stride(0), 0, c.REPEATED_LINE)
        for t in (source, target)
    )
    c.check(function(ctypes.byref(args)))


def _padded(x: Tensor) -> list[Result]:
    return [((x.shape[0], aligned_length(x.shape[1], x.dtype)), x.dtype)]


_repack = define_op("repack", "(Tensor x) -> Tensor", _padded, lambda y, x: _copy(c.library.kukri_repack, x, y))


def aligned(x: Tensor) -> Tensor:
    """For a matrix that several products read. If each would repack it, this does so once. It has no gradient."""
    columns = x.shape[1]
    # A DTensor might be sharded along its columns.
    if x.dtype.itemsize != 2 or columns % 8 == 0 or x.stride(0) != columns or hasattr(x, "placements"):
        return x
    padded: Tensor = _repack(x)
    return padded[:, :columns]


def _quantized(x: Tensor, dtype: torch.dtype, block: int) -> list[Result]:
    if x.dtype not in (torch.float16, torch.bfloat16, torch.float32) or dtype not in _NARROW_TYPES:
        raise TypeError(f"kukri: quantize() turns 16-bit or 32-bit floats into fp8 or int8, not {x.dtype} into {dtype}")
    # Block scales are read by columns.
    return [(x.shape, dtype), ((blocks(x.shape[1]) if block else 1, x.shape[0]), torch.float32)]


def _fill_quantized(values: Tensor, scales: Tensor, x: Tensor, dtype: torch.dtype, block: int) -> None:
    by_columns = c.Tensor(scales.data_ptr(), describe.TYPES[torch.float32], c.COLUMN_MAJOR)
    _copy(c.library.kukri_quantize, x, values, scales=by_columns, block=block)


_quantize = define_op(
    "quantize", "(Tensor x, ScalarType dtype, int block) -> (Tensor, Tensor)", _quantized, _fill_quantized
)


def quantize(
    x: Tensor, dtype: torch.dtype = torch.float8_e4m3fn, *, per: Literal["row", "block"] = "row"
) -> tuple[Tensor, Tensor]:
    """Rounds activations to fp8 or int8, and returns them with the float32 scales that `scaled_mm` takes.

    Each row, or each block of 128 within it, has a scale that makes its largest magnitude the type's largest.
    """
    if per not in ("row", "block") or x.dim() == 0:
        raise ValueError(f'kukri: quantize() takes rows and per="row" or "block", not {tuple(x.shape)} and {per!r}')
    values, scales = _quantize(x.detach()[None].flatten(0, -2), dtype, BLOCK if per == "block" else 0)
    return values.view(x.shape), scales.T.view(*x.shape[:-1], len(scales))
