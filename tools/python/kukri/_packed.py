"""Weights of 4 or 8 bits, or sparse ones, for 16-bit inputs: their packing, and the way back."""

import ctypes
import functools
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from . import _c_api as c
from . import _describe as describe
from . import _headers as headers
from . import _sparse_format as sparse_format
from ._arguments import check_devices, present
from ._dispatch import Result, define_op, is_unobserved
from ._launch import current_stream

WeightType = Literal["int4", "uint4", "int8", "uint8", "e4m3", "e5m2", "e2m1", "nf4"]
_FOUR_BITS = ("int4", "uint4", "e2m1", "nf4")


def _counted(data: Tensor) -> Tensor:
    """PyTorch does not count writes to an inference tensor. It counts those to an ordinary one on the same memory."""
    if not (is_unobserved(data) and data.is_inference()):
        return data
    data = data.resolve_neg()
    with torch.inference_mode(False):
        alias = torch.empty(0, dtype=data.dtype, device=data.device)
        return alias.set_(data.untyped_storage(), data.storage_offset(), data.shape, data.stride())


@dataclass(init=False, eq=False, repr=False)
class PackedWeight(torch.nn.Module):
    """Weights in the layout that the kernels read. As a module it moves and saves like others, but keeps its type."""

    data: Tensor
    """It describes itself, so without an `order` it is all that needs saving."""
    out_features: int
    in_features: int
    dtype: torch.dtype
    """Of the scales and of the layer's input."""
    format: tuple[int, ...]
    """The three fields of the C API's `kukri_weight_format`, or (-1, 0, 0) for 2:4 weights."""
    matrices: int
    """One for each expert, or for a layer just one."""
    order: Tensor | None
    """If there is one, the weights' column k belongs to the input's column `order[k]`."""

    def __init__(
        self,
        data: Tensor,
        out_features: int,
        in_features: int,
        dtype: torch.dtype,
        format: tuple[int, ...],
        matrices: int = 1,
        order: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.register_buffer("data", _counted(data))
        self.register_buffer("order", order)
        self.out_features, self.in_features, self.matrices = out_features, in_features, matrices
        self.dtype, self.format = dtype, tuple(format)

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
        return wrap(cls, data, headers.read(data))

    @property
    def device(self) -> torch.device:
        return self.data.device

    @property
    def kind(self) -> headers.Kind:
        return self.out_features, self.in_features, self.dtype, self.format, self.matrices

    def dense(self) -> Tensor:
        """The values that the kernels multiply by: N x K, or with several matrices E x N x K."""
        n, k, dtype, weight_format, matrices = self.kind
        weights = dense(self.data, self.order, n, k, dtype, list(weight_format), matrices)
        return weights[0] if matrices == 1 else weights

    def extra_repr(self) -> str:
        return headers.words(self.kind)


def wrap(cls: type[PackedWeight], data: Tensor, kind: headers.Kind) -> PackedWeight:
    """For data whose header is known, so that not even the first call need wait for it."""
    packed = cls(data, *kind)
    if is_unobserved(packed.data):
        headers.remember(packed.data, kind)
    return packed


def _pack_args(n: int, k: int, dtype: torch.dtype, weight_format: tuple[int, ...], matrices: int) -> c.PackArgs:
    scales = c.Tensor(type=describe.type_of("scales", dtype))
    return c.PackArgs(ctypes.sizeof(c.PackArgs), k, n, matrices, weight_format, scales=scales)


@functools.lru_cache(maxsize=1024)
def _packed_bytes(kind: headers.Kind) -> int:
    n, k, dtype, weight_format, matrices = kind
    if weight_format == sparse_format.FORMAT:
        return sparse_format.size_of(n, k, dtype, matrices)
    size = ctypes.c_size_t()
    c.check(c.library.kukri_packed_bytes(ctypes.byref(_pack_args(*kind)), ctypes.byref(size)))
    return size.value


def check_data(name: str, data: Tensor, kind: headers.Kind) -> None:
    """Raises unless the data holds weights of this kind. What has no memory is left to be refused by its op."""
    describe.check_layout(name, data)
    if not describe.has_memory(data):
        return
    if data.nbytes != _packed_bytes(kind) or not data.is_contiguous():
        raise ValueError(f"kukri: packed weights of this shape and format must be {_packed_bytes(kind)} adjacent bytes")
    headers.check(name, data.resolve_neg() if data.is_neg() else data, kind)


def _kind_of_plain(values: Tensor, scales: Tensor, k: int, weight_format: Sequence[int]) -> headers.Kind:
    matrices = int(values.shape[0]) if values.dim() == 3 else 1
    return int(values.shape[-2]), int(k), scales.dtype, tuple(map(int, weight_format)), matrices


def _packed(values: Tensor, scales: Tensor, zeros: Tensor | None, k: int, weight_format: list[int]) -> list[Result]:
    size, group = _packed_bytes(_kind_of_plain(values, scales, k, weight_format)), int(weight_format[1])
    groups = (*values.shape[:-1], -(-k // group) if group else 1)
    for name, tensor in present(scales=scales, zero_points=zeros).items():
        if tensor.shape != groups:
            raise ValueError(f"kukri: {name} has shape {tuple(tensor.shape)}; it must be {groups}")
    return [((size,), torch.uint8)]


def _fill_packed(
    data: Tensor, values: Tensor, scales: Tensor, zeros: Tensor | None, k: int, weight_format: list[int]
) -> None:
    args = _pack_args(*_kind_of_plain(values, scales, k, weight_format))
    given = present(values=values, scales=scales, zero_points=zeros)
    plain = {name: tensor.resolve_neg().contiguous() for name, tensor in given.items()}
    for name, tensor in plain.items():
        setattr(args, name, describe.matrix(name, tensor.mT))
    args.packed, args.stream = data.data_ptr(), current_stream(data.get_device())
    c.check(c.library.kukri_pack_weights(ctypes.byref(args)))


_pack: Callable[..., Tensor] = define_op(
    "pack_weight",
    "(Tensor values, Tensor scales, Tensor? zero_points, int k, int[] weight_format) -> Tensor",
    _packed,
    _fill_packed,
)


def _fill_dense(
    weights: Tensor, data: Tensor, n: int, k: int, dtype: torch.dtype, weight_format: list[int], matrices: int
) -> None:
    kind = n, k, dtype, tuple(weight_format), matrices
    data = data.resolve_neg()
    check_devices({"the weight": data})
    check_data("the weight", data, kind)
    if kind[3] == sparse_format.FORMAT:
        sparse_format.convert("decompress", data, weights, current_stream(data.get_device()))
        return
    args = _pack_args(*kind)
    args.packed, args.stream = data.data_ptr(), current_stream(data.get_device())
    target = c.Tensor(weights.data_ptr(), args.scales.type, c.COLUMN_MAJOR, k, n * k)
    c.check(c.library.kukri_unpack_weights(ctypes.byref(args), ctypes.byref(target)))


_unpack: Callable[..., Tensor] = define_op(
    "unpack_weight",
    "(Tensor data, SymInt n, SymInt k, ScalarType dtype, int[] weight_format, SymInt matrices) -> Tensor",
    lambda data, n, k, dtype, weight_format, matrices: [((matrices, n, k), dtype)],
    _fill_dense,
)


def dense(data: Tensor, order: Tensor | None, *kind: object) -> Tensor:
    """E x N x K, with its columns in the order of the input's."""
    weights = _unpack(data, *kind)
    return weights if order is None else weights.index_select(2, order.argsort())


def _warn_of_offset_values(values: Tensor) -> None:
    """Trained weights cluster around 0. Those that have had 8 added seem to cluster at the ends of the range."""
    if not is_unobserved(values) or headers.is_capturing(values) or values.numel() < 1024:
        return
    sample = values.reshape(-1)[:: max(1, values.numel() >> 16)].to(torch.int32) & 15
    if ((sample >= 4) & (sample < 12)).float().mean() > 0.7 and len(sample.unique()) > 8:
        warnings.warn(
            "kukri: most of these int4 weights are far from 0, as if 8 had been added to each. That is how "
            "compressed-tensors and GPTQ store them; kukri.checkpoints has loaders for those.",
            stacklevel=3,
        )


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
    or not. `group_size` is 32, 64, a multiple of 128, or 0 for all of K. Experts are a further first dimension of each.
    """
    if weight_type not in headers.WEIGHT_TYPES or values.dim() not in (2, 3):
        raise ValueError(f"kukri: values must be one or more matrices, and weight_type one of {headers.WEIGHT_TYPES}")
    if values.dtype.itemsize != 1:
        raise TypeError(f"kukri: values is {values.dtype}, not bytes; kukri.checkpoints reads the words of checkpoints")
    if scales.dtype not in (torch.float16, torch.bfloat16):
        raise TypeError(f"kukri: scales is {scales.dtype}; cast it to that of the layer's input, float16 or bfloat16")
    given = present(values=values, scales=scales, zero_points=zero_points)
    check_devices(given)
    for name, tensor in given.items():
        describe.check_layout(name, tensor)
    if weight_type == "int4" and zero_points is None:
        _warn_of_offset_values(values)
    k = values.shape[-1] * (2 if weight_type in _FOUR_BITS else 1)
    weight_format = [1 + headers.WEIGHT_TYPES.index(weight_type), group_size, int(zero_points is not None)]
    data = _pack(values, scales.detach(), zero_points, k, weight_format)
    return wrap(PackedWeight, data, _kind_of_plain(values, scales, k, weight_format))
