"""The C API's calls for compressed 2:4 matrices, which are one more format of a PackedWeight."""

import ctypes

import torch
from torch import Tensor

from . import _c_api as c
from . import _describe as describe

FORMAT = (-1, 0, 0)
MAGIC = b"KUKRI2:4"
DTYPES = (torch.float16, torch.bfloat16)


def size_of(n: int, k: int, dtype: torch.dtype, matrices: int) -> int:
    args = c.SparseArgs(ctypes.sizeof(c.SparseArgs), n, k, matrices, c.Tensor(type=describe.type_of("weight", dtype)))
    size = ctypes.c_size_t()
    c.check(c.library.kukri_compressed_bytes(ctypes.byref(args), ctypes.byref(size)))
    return size.value


def describe_header(header: Tensor, size: int) -> tuple[int, int, torch.dtype, tuple[int, ...], int]:
    args = c.SparseArgs(ctypes.sizeof(c.SparseArgs))
    c.check(c.library.kukri_describe_compressed(header.data_ptr(), size, args))
    dtype = next(dtype for dtype, number in describe.TYPES.items() if number == args.dense.type)
    if dtype not in DTYPES:
        raise TypeError(f"kukri: the compressed matrix holds {dtype}; a layer's holds float16 or bfloat16")
    return args.rows, args.k, dtype, FORMAT, args.batch_count


def convert(function: str, data: Tensor, dense: Tensor, stream: int) -> None:
    """Calls `kukri_compress`, `kukri_prune` or `kukri_decompress`. `dense` is contiguous, and E x N x K."""
    matrices, n, k = dense.shape
    plain = c.Tensor(dense.data_ptr(), describe.type_of("weight", dense.dtype), c.ROW_MAJOR, k, n * k)
    args = c.SparseArgs(ctypes.sizeof(c.SparseArgs), n, k, matrices, plain, data.data_ptr(), stream)
    c.check(getattr(c.library, f"kukri_{function}")(ctypes.byref(args)))
