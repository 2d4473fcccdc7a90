"""The tensors of one layer, as each format stores them. They must be on the GPU that the weight is for."""

import dataclasses
import math

import torch
from torch import Tensor

from .._copies import BLOCK
from .._packed import PackedWeight, WeightType, pack_weight
from .._scaled_weight import ScaledWeight

_WORD_BITS = 32
_AWQ_PLACES = [0, 4, 1, 5, 2, 6, 3, 7]
"""The nibble of a word that holds each of its eight columns."""


def _expect(name: str, tensor: Tensor, dtype: torch.dtype | None, *shape: int | None) -> None:
    """None stands for any floating type, and for any size."""
    sizes = tensor.dim() == len(shape) and all(n in (None, size) for n, size in zip(shape, tensor.shape, strict=True))
    if not sizes or not (tensor.dtype == dtype if dtype else tensor.is_floating_point()):
        wanted = " x ".join("any" if n is None else str(n) for n in shape)
        raise ValueError(
            f"kukri: {name} is {tuple(tensor.shape)} of {tensor.dtype}; it must be {wanted} of {dtype or 'floats'}"
        )


def _fields(words: Tensor, bits: int) -> Tensor:
    """Splits the int32 words of each row into bytes, the lowest bits first."""
    data = words.contiguous().flatten().view(torch.uint8).view(len(words), -1)
    return data if bits == 8 else torch.stack([data & 15, data >> 4], -1).flatten(1)


def _check_bits(bits: int) -> None:
    if bits not in (4, 8):
        raise ValueError(f"kukri: the weights have {bits} bits; 4 and 8 are supported")


def _groups(k: int, group_size: int) -> int:
    return -(-k // group_size) if group_size > 0 else 1


def _scales_as(scales: Tensor, dtype: torch.dtype | None) -> Tensor:
    narrow = scales.to(dtype or (scales.dtype if scales.dtype.itemsize == 2 else torch.bfloat16))
    # float16 has few digits for numbers under 2^-14, and none for those over 2^16.
    if ((narrow.float() - scales).abs() > scales.abs().nan_to_num(0, 0).amax(-1, keepdim=True) * 2**-7).any():
        raise ValueError(f"kukri: the scales are beyond the range of {narrow.dtype}; use torch.bfloat16")
    return narrow


def _pack(
    values: Tensor, scales: Tensor, zeros: Tensor | None, kind: WeightType, group_size: int, k: int
) -> PackedWeight:
    """As `pack_weight`, for any group whose size is a multiple of 32."""
    if group_size <= 0 or group_size >= k:
        return pack_weight(values, scales, zeros, weight_type=kind, group_size=0)
    if group_size % 32:
        raise ValueError(f"kukri: the groups have {group_size} weights; that must be a multiple of 32")
    size = math.gcd(group_size, 128)

    def repeated(tensor: Tensor) -> Tensor:
        return tensor.repeat_interleave(group_size // size, -1)[..., : _groups(k, size)]

    return pack_weight(
        values, repeated(scales), zeros if zeros is None else repeated(zeros), weight_type=kind, group_size=size
    )


def _order_of(group_index: Tensor | None, k: int, group_size: int) -> Tensor | None:
    """The order of K that makes each group adjacent, unless it already is."""
    if group_index is None:
        return None
    if group_index.shape != (k,) or group_index.is_floating_point():
        raise ValueError(f"kukri: g_idx is {tuple(group_index.shape)} of {group_index.dtype}; it must be {k} integers")
    groups, order = group_index.long().sort(stable=True)
    if not torch.equal(groups, torch.arange(k, device=groups.device) // (group_size if group_size > 0 else k)):
        raise ValueError(f"kukri: g_idx does not put {group_size} weights in each group, as a whole layer's does")
    return None if torch.equal(groups, group_index.long()) else order.int()


def _unsigned(
    values: Tensor, scales: Tensor, zeros: Tensor, bits: int, group_size: int, group_index: Tensor | None = None
) -> PackedWeight:
    """For a byte of each of N x K values, and N x G scales and zero points."""
    k = values.shape[1]
    order = _order_of(group_index, k, group_size)
    values = values if order is None else values.index_select(1, order)
    if bits == 4 and k % 2:
        raise ValueError(f"kukri: the layer has {k} inputs; with 4 bits that must be even")
    pairs = values if bits == 8 else values[:, ::2] | values[:, 1::2] << 4
    packed = _pack(pairs, scales, zeros, "uint4" if bits == 4 else "uint8", group_size, k)
    return dataclasses.replace(packed, order=order)


def gptq(
    qweight: Tensor,
    qzeros: Tensor,
    scales: Tensor,
    g_idx: Tensor | None = None,
    *,
    version: int,
    bits: int = 4,
    group_size: int = 128,
    dtype: torch.dtype | None = None,
) -> PackedWeight:
    """`version` is 1 for the `checkpoint_format` "gptq", which stores each zero point less 1, and 2 for "gptq_v2".

    With act-order, the weights are sorted by group, and the product picks the input's columns in that order.
    """
    _check_bits(bits)
    if version not in (1, 2):
        raise ValueError(f"kukri: the version of GPTQ is {version!r}; it must be 1 or 2")
    _expect("qweight", qweight, torch.int32, None, None)
    values = _fields(qweight.T, bits)
    (n, k), per_word = values.shape, _WORD_BITS // bits
    _expect("scales", scales, None, _groups(k, group_size), n)
    _expect("qzeros", qzeros, torch.int32, len(scales), -(-n // per_word))
    zeros = (_fields(qzeros, bits)[:, :n] + (2 - version)) & ((1 << bits) - 1)
    return _unsigned(values, _scales_as(scales.T, dtype), zeros.T, bits, group_size, g_idx)


def awq(
    qweight: Tensor, qzeros: Tensor, scales: Tensor, *, group_size: int = 128, dtype: torch.dtype | None = None
) -> PackedWeight:
    """For 4 bits in AWQ's "gemm" layout."""
    _expect("qweight", qweight, torch.int32, None, None)
    _expect("scales", scales, None, _groups(len(qweight), group_size), 8 * qweight.shape[1])
    _expect("qzeros", qzeros, torch.int32, len(scales), qweight.shape[1])
    values, zeros = (
        _fields(words, 4).unflatten(1, (-1, 8))[..., _AWQ_PLACES].flatten(1).T for words in (qweight, qzeros)
    )
    return _unsigned(values, _scales_as(scales.T, dtype), zeros, 4, group_size)


def compressed_int(
    weight_packed: Tensor,
    weight_scale: Tensor,
    weight_shape: Tensor,
    weight_zero_point: Tensor | None = None,
    weight_g_idx: Tensor | None = None,
    *,
    bits: int = 4,
    group_size: int = 128,
    dtype: torch.dtype | None = None,
) -> PackedWeight:
    """For compressed-tensors' "pack-quantized", which adds half the range to each value. Group size 0 is a row."""
    _check_bits(bits)
    (n, k), per_word, middle = weight_shape.tolist(), _WORD_BITS // bits, 1 << (bits - 1)
    _expect("weight_packed", weight_packed, torch.int32, n, -(-k // per_word))
    scales = weight_scale.reshape(1, 1).expand(n, 1) if weight_scale.numel() == 1 else weight_scale
    _expect("weight_scale", scales, None, n, _groups(k, group_size))
    if weight_zero_point is None:
        zeros = torch.full_like(scales, middle, dtype=torch.uint8)
    elif weight_zero_point.dtype == torch.int32:
        _expect("weight_zero_point", weight_zero_point, torch.int32, -(-n // per_word), scales.shape[1])
        zeros = _fields(weight_zero_point.T, bits)[:, :n].T
    else:
        zeros = (weight_zero_point.int() + middle).to(torch.uint8).expand(scales.shape)
    values = _fields(weight_packed, bits)[:, :k]
    return _unsigned(values, _scales_as(scales, dtype), zeros, bits, group_size, weight_g_idx)


def _as_floats(scales: Tensor) -> Tensor:
    """Bytes are exponents, with a bias of 127. The largest stands for NaN."""
    if scales.dtype.itemsize > 1:
        return scales
    if scales.dtype not in (torch.uint8, getattr(torch, "float8_e8m0fnu", None)):
        raise TypeError(f"kukri: the scales are {scales.dtype}; those of one byte must be powers of two")
    exponents = scales.view(torch.uint8).int()
    bits = (exponents << 23).where(exponents > 0, 1 << 22)
    return bits.view(torch.float32).where(exponents < 255, math.nan)


def fp8(weight: Tensor, scales: Tensor) -> ScaledWeight:
    """For a scale of the tensor, of each row or of each block of 128 x 128, such as DeepSeek's `weight_scale_inv`.

    Scales are of any floating type, or powers of two in one byte. int8 weights without blocks are read too.
    """
    return ScaledWeight(weight, _as_floats(scales))


def for_wide_inputs(weight: ScaledWeight, dtype: torch.dtype) -> PackedWeight:
    """The same weights, for inputs that are not rounded to 8 bits."""
    kinds: dict[torch.dtype, WeightType] = {torch.int8: "int8", torch.float8_e4m3fn: "e4m3", torch.float8_e5m2: "e5m2"}
    scales = weight.scales
    if weight.in_blocks:
        scales = scales.repeat_interleave(BLOCK, -2)[..., : weight.out_features, :]
    size = BLOCK if weight.in_blocks else 0
    return pack_weight(
        weight.values, _scales_as(scales, dtype), weight_type=kinds[weight.values.dtype], group_size=size
    )


def mxfp4(blocks: Tensor, scales: Tensor) -> PackedWeight:
    """`blocks` is N x K/2 bytes, or N x K/32 x 16, and `scales` N x K/32 exponents. Experts may come first.

    It is for bfloat16 inputs, since float16 lacks the range of the scales.
    """
    values = blocks.flatten(-2) if blocks.dim() > scales.dim() else blocks
    _expect("blocks", values, torch.uint8, *scales.shape[:-1], 16 * scales.shape[-1])
    return pack_weight(values, _as_floats(scales).bfloat16(), weight_type="e2m1", group_size=32)


def nf4(
    weight: Tensor, absmax: Tensor, shape: tuple[int, int], *, block_size: int = 64, dtype: torch.dtype = torch.bfloat16
) -> PackedWeight:
    """For bitsandbytes' NF4, with an `absmax` of floats."""
    n, k = shape
    if block_size <= 0 or math.gcd(block_size, k) % 32:
        raise ValueError(f"kukri: rows of {k} weights and blocks of {block_size} must both be multiples of 32")
    data = weight.contiguous().flatten().view(torch.uint8)
    _expect("the weight", data, torch.uint8, n * k // 2)
    _expect("absmax", absmax, None, -(-n * k // block_size))
    size = math.gcd(block_size, k)
    scales = absmax.repeat_interleave(block_size // size)[: n * k // size].view(n, -1)
    # The first of two weights is in the high bits.
    return _pack((data << 4 | data >> 4).view(n, -1), _scales_as(scales, dtype), None, "nf4", size, k)
