"""Linear layers with 2:4 sparse weights."""

from collections.abc import Callable

import torch
from torch import Tensor

from . import _describe as describe
from . import _sparse_format as sparse_format
from ._arguments import check_devices
from ._dispatch import Result, define_op
from ._launch import current_stream
from ._packed import PackedWeight, wrap
from ._quantized import QuantizedLinear


def _results(weights: Tensor, prune: bool) -> list[Result]:
    matrices, n, k = map(int, weights.shape)
    return [((sparse_format.size_of(n, k, weights.dtype, matrices),), torch.uint8)]


def _fill(data: Tensor, weights: Tensor, prune: bool) -> None:
    dense = weights.resolve_neg().contiguous()
    sparse_format.convert("prune" if prune else "compress", data, dense, current_stream(data.get_device()))


_compress: Callable[..., Tensor] = define_op(
    "compress_weight", "(Tensor weights, bool prune) -> Tensor", _results, _fill
)


def compress_weight(weight: Tensor, *, prune: bool = False) -> PackedWeight:
    """Compresses N x K weights, or E x N x K of experts, that have at most two non-zeros in every four along K.

    Any others are refused, unless `prune` says to keep the two largest in magnitude. The result goes wherever a
    PackedWeight does.
    """
    describe.check_layout("the weight", weight)
    if weight.dim() not in (2, 3):
        raise ValueError(f"kukri: the weight has shape {tuple(weight.shape)}; it must be one or more matrices")
    if weight.dtype not in sparse_format.DTYPES:
        raise TypeError(
            f"kukri: the weight is {weight.dtype}; cast it to that of the layer's input, float16 or bfloat16"
        )
    check_devices({"the weight": weight})
    weights = weight.detach() if weight.dim() == 3 else weight.detach()[None]
    matrices, n, k = weights.shape
    return wrap(PackedWeight, _compress(weights, prune), (n, k, weight.dtype, sparse_format.FORMAT, matrices))


class SparseLinear(QuantizedLinear):
    """Stands in for a linear layer, with its weight compressed as by `compress_weight`. That weight is not trained."""

    def __init__(self, layer: torch.nn.Linear, *, prune: bool = False) -> None:
        super().__init__(compress_weight(layer.weight, prune=prune), layer.bias)
