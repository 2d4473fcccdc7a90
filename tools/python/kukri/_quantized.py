"""Linear layers with weights of 4 or 8 bits."""

import ctypes
import functools
from dataclasses import dataclass
from typing import Literal, get_args

import torch
from torch import Tensor

from . import _c_api as c
from . import _describe as describe
from ._batches import launch_batches
from ._dispatch import is_unobserved
from ._launch import check_devices, current_stream
from ._layer import Activation, activation_number, empty_output, expand_residual, present

WeightType = Literal["int4", "uint4", "int8", "uint8", "e4m3", "e5m2"]
_WEIGHT_TYPES: tuple[WeightType, ...] = get_args(WeightType)


@dataclass(frozen=True)
class PackedWeight:
    """Weights in the layout that the kernels read. `data` describes itself, so it is all that needs saving."""

    data: Tensor
    out_features: int
    in_features: int
    dtype: torch.dtype
    """Of the scales and of the layer's input."""
    format: tuple[int, int, int]
    """The C API's `kukri_weight_format`."""

    @classmethod
    def from_data(cls, data: Tensor) -> "PackedWeight":
        """Checks and wraps the `data` of a PackedWeight, as it was saved."""
        if data.dtype != torch.uint8 or data.dim() != 1:
            raise TypeError(
                f"kukri: packed weights are a vector of torch.uint8, not {tuple(data.shape)} of {data.dtype}"
            )
        header = data[:128].cpu().contiguous()
        args = c.PackArgs(ctypes.sizeof(c.PackArgs))
        c.check(c.library.kukri_describe_weights(header.data_ptr(), data.numel(), args))
        if args.batch_count != 1:
            raise ValueError(f"kukri: the data holds {args.batch_count} matrices; a layer has one")
        dtype = torch.float16 if args.scales.type == describe.TYPES[torch.float16] else torch.bfloat16
        aligned = data if data.is_contiguous() and data.data_ptr() % 16 == 0 else data.clone()
        return cls(aligned, args.n, args.k, dtype, (args.format.type, args.format.group, args.format.zero_points))


def _pack_args(n: int, k: int, dtype: torch.dtype, weight_format: tuple[int, ...]) -> c.PackArgs:
    scales = c.Tensor(type=describe.type_of("scales", dtype))
    return c.PackArgs(ctypes.sizeof(c.PackArgs), k, n, 1, weight_format, scales=scales)


@functools.lru_cache(maxsize=1024)
def _packed_bytes(n: int, k: int, dtype: torch.dtype, weight_format: tuple[int, ...]) -> int:
    size = ctypes.c_size_t()
    c.check(c.library.kukri_packed_bytes(ctypes.byref(_pack_args(n, k, dtype, weight_format)), ctypes.byref(size)))
    return size.value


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
    if weight_type not in _WEIGHT_TYPES or values.dim() != 2:
        raise ValueError(f"kukri: values must be a matrix, and weight_type one of {_WEIGHT_TYPES}")
    n, k = values.shape[0], values.shape[1] * (2 if weight_type.endswith("int4") else 1)
    weight_format = (1 + _WEIGHT_TYPES.index(weight_type), group_size, int(zero_points is not None))
    data = values.new_empty(_packed_bytes(n, k, scales.dtype, weight_format), dtype=torch.uint8)
    args = _pack_args(n, k, scales.dtype, weight_format)
    plain = {name: t.contiguous() for name, t in present(values=values, scales=scales, zero_points=zero_points).items()}
    check_devices(plain)
    groups = (n, -(-k // group_size) if group_size else 1)
    for name, tensor in plain.items():
        if name != "values" and tensor.shape != groups:
            raise ValueError(f"kukri: {name} has shape {tuple(tensor.shape)}; it must be {groups}")
        setattr(args, name, describe.matrix(name, tensor.T))
    args.packed, args.stream = data.data_ptr(), current_stream(data.get_device())
    with torch.cuda.device_of(data):
        c.check(c.library.kukri_pack_weights(ctypes.byref(args)))
    return PackedWeight(data, n, k, scales.dtype, weight_format)


def _empty(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    up: Tensor | None,
    up_bias: Tensor | None,
    residual: Tensor | None,
    activation: int,
    features: int,
    weight_format: list[int],
) -> Tensor:
    return empty_output(x, features, (bias, up_bias), residual)


def _apply(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    up: Tensor | None,
    up_bias: Tensor | None,
    residual: Tensor | None,
    activation: int,
    features: int,
    weight_format: list[int],
) -> Tensor:
    y = empty_output(x, features, (bias, up_bias), residual)
    size = _packed_bytes(features, x.shape[-1], x.dtype, tuple(weight_format))
    if any(data is not None and (data.nbytes != size or not data.is_contiguous()) for data in (weight, up)):
        raise ValueError(f"kukri: packed weights of this shape and format must be {size} adjacent bytes")
    tensors = present(a=x, b=weight, d=y, bias=bias, up=up, up_bias=up_bias, residual=residual)
    launch_batches(tensors, (("activation", activation), ("weights", tuple(weight_format))))
    return y


_op = torch.library.custom_op("kukri::quantized_linear", _apply, mutates_args=())
_op.register_fake(_empty)


def quantized_linear(
    x: Tensor,
    weight: PackedWeight,
    bias: Tensor | None = None,
    *,
    activation: Activation = None,
    up: PackedWeight | None = None,
    up_bias: Tensor | None = None,
    residual: Tensor | None = None,
) -> Tensor:
    """As `linear`, with weights that are dequantised in registers. Under autocast, x is cast to their type."""
    if x.dim() == 1:
        return quantized_linear(
            x[None], weight, bias, activation=activation, up=up, up_bias=up_bias, residual=residual
        )[0]
    x = x.to(weight.dtype) if torch.is_autocast_enabled(x.device.type) else x
    if x.dim() == 0 or (x.shape[-1], x.dtype) != (weight.in_features, weight.dtype):
        raise ValueError(
            f"kukri: the input is {tuple(x.shape)} of {x.dtype}, but the weights take {weight.in_features} features "
            f"of {weight.dtype}"
        )
    kinds = [(w.out_features, w.in_features, w.dtype, w.format) for w in (weight, up or weight)]
    if kinds[0] != kinds[1]:
        raise ValueError("kukri: up must have the shape, the type and the format of the weight")
    residual = expand_residual(residual, x, weight.out_features)
    tensors = (x, weight.data, bias, None if up is None else up.data, up_bias, residual)
    run = _apply if is_unobserved(*tensors) else _op
    return run(*tensors, activation_number(activation), weight.out_features, list(weight.format))
