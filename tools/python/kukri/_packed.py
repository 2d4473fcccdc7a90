"""Weights of 4 or 8 bits, and their packing."""

import ctypes
import functools
from dataclasses import dataclass
from typing import Literal, Sequence  # noqa: UP035 (see define_op)

import torch
from torch import Tensor

from . import _c_api as c
from . import _describe as describe
from . import _headers as headers
from ._dispatch import define_op, is_unobserved
from ._launch import check_devices, current_stream
from ._layer import present

WeightType = Literal["int4", "uint4", "int8", "uint8", "e4m3", "e5m2"]


@dataclass(frozen=True)
class PackedWeight:
    """Weights in the layout that the kernels read. `data` describes itself, so it is all that needs saving."""

    data: Tensor
    out_features: int
    in_features: int
    dtype: torch.dtype
    """Of the scales and of the layer's input."""
    format: tuple[int, ...]
    """The three fields of the C API's `kukri_weight_format`."""

    def __post_init__(self) -> None:
        # PyTorch does not count writes to an inference tensor. It counts those to an ordinary one on the same memory.
        if is_unobserved(self.data) and self.data.is_inference():
            data = self.data.resolve_neg()
            with torch.inference_mode(False):
                alias = torch.empty(0, dtype=data.dtype, device=data.device)
                alias.set_(data.untyped_storage(), data.storage_offset(), data.shape, data.stride())
            object.__setattr__(self, "data", alias)

    @classmethod
    def from_data(cls, data: Tensor) -> "PackedWeight":
        """Checks and wraps the `data` of a PackedWeight, as it was saved."""
        describe.check_memory("the data", data)
        if data.dtype != torch.uint8 or data.dim() != 1:
            raise TypeError(
                f"kukri: packed weights are a vector of torch.uint8, not {tuple(data.shape)} of {data.dtype}"
            )
        if data.is_neg() or not data.is_contiguous() or data.data_ptr() % 16:
            data = data.clone()
        return _wrap(cls, data, headers.read(data))


def _wrap(cls: type[PackedWeight], data: Tensor, kind: headers.Kind) -> PackedWeight:
    """For data whose header is known, so that not even the first call need wait for it."""
    packed = cls(data, *kind)
    if is_unobserved(packed.data):
        headers.remember(packed.data, kind)
    return packed


def _pack_args(n: int, k: int, dtype: torch.dtype, weight_format: tuple[int, ...]) -> c.PackArgs:
    scales = c.Tensor(type=describe.type_of("scales", dtype))
    return c.PackArgs(ctypes.sizeof(c.PackArgs), k, n, 1, weight_format, scales=scales)


@functools.lru_cache(maxsize=1024)
def packed_bytes(n: int, k: int, dtype: torch.dtype, weight_format: tuple[int, ...]) -> int:
    size = ctypes.c_size_t()
    c.check(c.library.kukri_packed_bytes(ctypes.byref(_pack_args(n, k, dtype, weight_format)), ctypes.byref(size)))
    return size.value


def _empty(values: Tensor, scales: Tensor, zero_points: Tensor | None, k: int, weight_format: Sequence[int]) -> Tensor:
    n, group = int(values.shape[0]), int(weight_format[1])
    size = packed_bytes(n, int(k), scales.dtype, tuple(map(int, weight_format)))
    groups = (n, -(-k // group) if group else 1)
    for name, tensor in present(scales=scales, zero_points=zero_points).items():
        if tensor.shape != groups:
            raise ValueError(f"kukri: {name} has shape {tuple(tensor.shape)}; it must be {groups}")
    return values.new_empty(size, dtype=torch.uint8)


def _pack(values: Tensor, scales: Tensor, zero_points: Tensor | None, k: int, weight_format: Sequence[int]) -> Tensor:
    """It is only called through the dispatcher, which materialises lazy tensors."""
    data = _empty(values, scales, zero_points, k, weight_format)
    args = _pack_args(len(values), k, scales.dtype, tuple(weight_format))
    plain = {name: t.contiguous() for name, t in present(values=values, scales=scales, zero_points=zero_points).items()}
    check_devices(plain)
    for name, tensor in plain.items():
        setattr(args, name, describe.matrix(name, tensor.T))
    args.packed, args.stream = data.data_ptr(), current_stream(data.get_device())
    with torch.cuda.device_of(data):
        c.check(c.library.kukri_pack_weights(ctypes.byref(args)))
    return data


_op = define_op("pack_weight", _pack, _empty)


def pack_weight(
    values: Tensor,
    scales: Tensor,
    zero_points: Tensor | None = None,
    *,
    weight_type: WeightType = "uint4",
    group_size: int = 128,
) -> PackedWeight:
    """Packs weights that stand for `(value - zero point) * scale`.

    `values` is N x K, or for 4 bits N x K/2 bytes with the even one in the low bits. `scales` is N x ceil(K /
    group_size), of float16 or bfloat16. `zero_points` has that shape, and is int8 or uint8 as the weights are signed
    or not. `group_size` is 32, 64, a multiple of 128, or 0 for all of K.
    """
    if weight_type not in headers.WEIGHT_TYPES or values.dim() != 2:
        raise ValueError(f"kukri: values must be a matrix, and weight_type one of {headers.WEIGHT_TYPES}")
    given = present(values=values, scales=scales, zero_points=zero_points)
    check_devices(given)
    for name, tensor in given.items():
        describe.check_layout(name, tensor)
    n, k = values.shape[0], values.shape[1] * (2 if weight_type.endswith("int4") else 1)
    weight_format = (1 + headers.WEIGHT_TYPES.index(weight_type), group_size, int(zero_points is not None))
    data = _op(values, scales, zero_points, k, weight_format)
    return _wrap(PackedWeight, data, (n, k, scales.dtype, weight_format))
