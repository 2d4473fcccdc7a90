"""What the headers of packed weights say. Reading one waits for the GPU, so it is remembered until the data changes."""

import ctypes
from typing import NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from . import _c_api as c
from . import _describe as describe
from . import _sparse_format as sparse_format

WEIGHT_TYPES = ("int4", "uint4", "int8", "uint8", "e4m3", "e5m2", "e2m1", "nf4")
"""In the order of the C API."""

_HEADER_BYTES = 128

Kind = tuple[int, int, torch.dtype, tuple[int, ...], int]
"""The fields of a PackedWeight after its data, up to the number of matrices."""


class _Seen(NamedTuple):
    kind: Kind
    size: int
    version: int | None


# By storage and address, since a layer may make a new view of its weights for each call.
_seen: WeakKeyDictionary[torch.UntypedStorage, dict[int, _Seen]] = WeakKeyDictionary()


def _version(data: Tensor) -> int | None:
    return None if data.is_inference() else data._version


def is_capturing(data: Tensor) -> bool:
    with torch.cuda.device_of(data):
        return data.is_cuda and torch.cuda.is_current_stream_capturing()


def words(kind: Kind) -> str:
    n, k, dtype, (number, group, zero_points), count = kind
    zeros = "with" if zero_points else "without"
    shape = f"{n} x {k}" if count == 1 else f"{count} x {n} x {k}"
    if kind[3] == sparse_format.FORMAT:
        return f"{shape} 2:4 sparse {dtype}"
    return f"{shape} {WEIGHT_TYPES[number - 1]}, with {dtype} scales for groups of {group} and {zeros} zero points"


def remember(data: Tensor, kind: Kind) -> None:
    _seen.setdefault(data.untyped_storage(), {})[data.data_ptr()] = _Seen(kind, data.nbytes, _version(data))


def _describe_header(header: Tensor, size: int) -> Kind:
    args = c.PackArgs(ctypes.sizeof(c.PackArgs))
    c.check(c.library.kukri_describe_weights(header.data_ptr(), size, args))
    dtype = torch.float16 if args.scales.type == describe.TYPES[torch.float16] else torch.bfloat16
    return args.n, args.k, dtype, (args.format.type, args.format.group, args.format.zero_points), args.batch_count


def read(data: Tensor) -> Kind:
    """Checks contiguous data, and waits for the GPU."""
    header = data.reshape(-1).view(torch.uint8)[:_HEADER_BYTES].cpu()
    is_sparse = bytes(header.tolist()).startswith(sparse_format.MAGIC)
    kind = (sparse_format.describe_header if is_sparse else _describe_header)(header, data.nbytes)
    remember(data, kind)
    return kind


def check(name: str, data: Tensor, wanted: Kind) -> None:
    """Raises unless the data is of this kind. What the host cannot know is left to the kernel, which checks it too."""
    seen = _seen.get(data.untyped_storage(), {}).get(data.data_ptr())
    current = (data.nbytes, _version(data))
    if seen == (wanted, *current):
        return
    if not is_capturing(data):
        # Not every write changes the version, so a refusal rests on the header as it is now.
        found = read(data)
    elif seen is not None and seen[1:] == current:
        found = seen.kind
    else:
        return
    if found != wanted:
        raise ValueError(f"kukri: the header of {name} says {words(found)}, but the layer takes {words(wanted)}")
