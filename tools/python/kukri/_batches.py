"""Brings tensors of any dimensions down to those that one launch takes."""

import itertools
import math
from collections.abc import Iterable, Sequence

from torch import Tensor

from ._arguments import Settings, Tensors
from ._launch import Launched, launch

_ALONG_ROWS = {"a", "c", "d", "residual", "before_activation", "up_before_activation"}

_TILE_ROWS = 128
_COLUMNS_PER_COPY = 512
"""Copying a row of A takes as long as multiplying it by about this many columns."""
_BYTES_PER_LAUNCH = 1 << 20
"""A copy of less than this is quicker than one more launch."""


def as_rows(tensor: Tensor) -> Tensor:
    """As `flatten(0, -2)`, which the tensors of `is_grads_batched` lack."""
    return tensor if tensor.dim() == 2 else tensor.reshape(math.prod(tensor.shape[:-1]), tensor.shape[-1])


def _merges(tensor: Tensor, dims: Iterable[int]) -> bool:
    """Whether these dimensions can be viewed as one."""
    spans = [(tensor.shape[dim], tensor.stride(dim)) for dim in dims if tensor.shape[dim] != 1]
    return all(outer == size * stride for (_, outer), (size, stride) in itertools.pairwise(spans))


def _is_worth_folding(d: Tensor) -> bool:
    """Whether the empty rows in the tiles of a batch cost more than a copy of A does."""
    rows, columns = d.shape[-2:]
    return (-rows % _TILE_ROWS) * columns > rows * _COLUMNS_PER_COPY


def _longest_run(batched: Tensors, batch: Sequence[int]) -> range:
    """The adjacent batch dimensions with the most matrices that merge in every tensor."""
    runs = (range(first, end) for first, end in itertools.combinations(range(len(batch) + 1), 2))
    merging = (run for run in runs if all(_merges(tensor, run) for tensor in batched.values()))
    return max(merging, key=lambda run: (math.prod(batch[dim] for dim in run), len(run)))


def launch_batches(tensors: Tensors, settings: Settings) -> Launched | None:
    """As `launch()`, for tensors whose leading dimensions broadcast to those of d. Outputs are contiguous."""
    d = tensors["d"]
    if d.dim() == 2:
        return launch(tensors, settings)

    # With a single B, one tall product is faster than a batch. An expression would see other coordinates.
    sees_batch = "expression" in dict(settings)
    tall = {name: tensor for name, tensor in tensors.items() if name in _ALONG_ROWS}
    shares_b = tensors["b"].dim() <= 2 and not sees_batch
    if shares_b and (_is_worth_folding(d) or all(_merges(tensor, range(d.dim() - 1)) for tensor in tall.values())):
        return launch(tensors | {name: tensor.flatten(0, -2) for name, tensor in tall.items()}, settings)

    batch = d.shape[:-2]
    batched = {name: t.expand(*batch, *t.shape[-2:]) for name, t in tensors.items() if t.dim() > 2}
    run = _longest_run(batched, batch)
    indices: list[Sequence[int | slice]] = [
        [slice(None)] if dim in run else range(size) for dim, size in enumerate(batch)
    ]
    copied = sum(t.numel() * t.element_size() for t in batched.values() if not _merges(t, range(len(batch))))
    if sees_batch or copied <= (math.prod(map(len, indices)) - 1) * _BYTES_PER_LAUNCH:
        return launch(tensors | {name: tensor.flatten(0, -3) for name, tensor in batched.items()}, settings)
    for index in itertools.product(*indices):
        launch(tensors | {name: tensor[index].flatten(0, -3) for name, tensor in batched.items()}, settings)
    return None
