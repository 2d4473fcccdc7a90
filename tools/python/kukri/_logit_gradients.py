"""The gradients of a linear layer's cross-entropy, from one part of the tokens at a time."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ._arguments import Settings, present
from ._copies import aligned_length
from ._grouped import SOME_ROWS, group_unless
from ._launch import launch
from ._types import precision

_PARTS = 5
_MOST_LOGIT_BYTES = 1 << 30
_TILE_ROWS = 128

_MOST_ODDS = 2.0**80
"""Against a token's label. With larger ones, the products that follow might leave the range of float32."""

_EXPONENTIALS: Settings = (
    ("expression", b"column == label ? 0 : exponential(x - shift)"),
    (
        "definitions",
        b"KUKRI_HOST_DEVICE float exponential(float x) { return kukri::arch::power_of_two(x * 1.44269504F); }\n"
        b"KUKRI_HOST_DEVICE double exponential(double x) { return exp(x); }",
    ),
)


class _Tokens(NamedTuple):
    """Each has a row for each token."""

    x: Tensor
    labels: Tensor
    columns: Tensor
    """The labels as int32."""
    own: Tensor
    """The logit of the label."""
    shifts: Tensor
    """What is subtracted from the logits. It is infinite for a token that does not count."""
    others: Tensor
    """The sum of the exponentials of the other logits, after that."""
    shares: Tensor


def wide(x: Tensor) -> torch.dtype:
    return torch.promote_types(x.dtype, torch.float32)


def _part_rows(tokens: int, hidden: int, row_bytes: int) -> int:
    """Each part reads and writes the weight's gradient, so its logits take at least a third as much memory."""
    tiles = math.ceil(max(tokens / _PARTS, hidden / 3) / _TILE_ROWS)
    return max(1, min(tiles, _MOST_LOGIT_BYTES // (row_bytes * _TILE_ROWS))) * _TILE_ROWS


def _label_logits(x: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor) -> Tensor:
    logits = x.new_empty(len(x), 1, dtype=wide(x))
    launch({"a": x[:, None], "b": weight.index_select(0, labels)[..., None], "d": logits[..., None]})
    return logits if bias is None else logits + bias[labels, None]


def _fill_slopes(slopes: Tensor, part: _Tokens, weight: Tensor, bias: Tensor | None, guesses: bool) -> Tensor:
    """Writes the losses' gradients by the logits, and returns a factor for each row that those still lack.

    The product stores exponentials, so no pass over the logits follows. If the shifts are guesses, and one is far from
    its largest logit, the logits are computed again.
    """
    math_mode = precision(part.x.dtype)
    product = present(a=part.x, b=weight.T, bias=bias)
    tensors = product | {"d": slopes, "input label": part.columns}
    launch(tensors | {"input shift": part.shifts, "sum": part.others}, (*_EXPONENTIALS, *math_mode))
    if guesses:
        fine, (totals, others) = part.others.max() < _MOST_ODDS, part.own.new_empty(2, len(slopes), 1)
        ends = group_unless(fine, len(slopes))
        launch(product | {"log_sum_exp": totals, "groups": ends}, (*SOME_ROWS, *math_mode))
        launch(
            tensors | {"input shift": totals, "sum": others, "groups": ends}, (*SOME_ROWS, *_EXPONENTIALS, *math_mode)
        )
        torch.where(fine, part.shifts, totals, out=part.shifts)
        torch.where(fine, part.others, others, out=part.others)
    # A probability near 1 would lose its digits if 1 were subtracted from it.
    slopes.scatter_(1, part.labels, -part.others.to(slopes.dtype))
    return (part.shares / (part.others + (part.own - part.shifts).exp())).where(part.shares != 0, 0)


def fill_gradients(
    grads: Sequence[Tensor | None],
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    shares: Tensor,
    totals: Tensor | None,
) -> Tensor:
    """Returns the losses, and writes those that are wanted of the gradients of their sum by `shares`.

    `totals` are the log-sum-exps of the logits. If they are not known, the logits of the labels stand in.
    """
    grad_x, grad_weight, grad_bias = grads
    if grad_bias is not None:
        grad_bias.zero_()
    if len(x) == 0:
        if grad_weight is not None:
            grad_weight.zero_()
        return torch.empty_like(shares)
    own = _label_logits(x, weight, bias, labels)
    labels, shares = labels[:, None], shares[:, None]
    shifts = (own if totals is None else totals[:, None]).where(shares != 0, math.inf)
    # The largest share is applied to the sums, so that nothing underflows before.
    largest = shares.abs().max().clamp(min=torch.finfo(shares.dtype).tiny)
    tokens = _Tokens(x, labels, labels.int(), own, shifts, torch.empty_like(own), shares / largest)

    length = aligned_length(len(weight), x.dtype)
    rows = _part_rows(len(x), x.shape[1], length * x.element_size())
    buffer = x.new_empty(min(rows, len(x)), length)[:, : len(weight)]
    # Each part rounds the sum once more.
    sums = grad_weight
    if grad_weight is not None and len(x) > _PARTS * rows and weight.dtype != wide(x):
        sums = torch.empty_like(grad_weight, dtype=wide(x))
    math_mode = precision(x.dtype)
    for first in range(0, len(x), rows):
        span = slice(first, first + rows)
        part = _Tokens(*(tensor[span] for tensor in tokens))
        slopes = buffer[: len(part.x)]
        factors = _fill_slopes(slopes, part, weight, bias, totals is None)
        if grad_x is not None:
            launch({"a": slopes, "b": weight, "d": grad_x[span], "a_scale": factors, "b_scale": largest}, math_mode)
        if sums is not None:
            tensors = {
                "a": slopes.T,
                "b": torch.mul(part.x, factors, out=torch.empty_like(part.x)),
                "d": sums,
                "a_scale": largest,
            }
            launch(tensors | present(residual=sums if first else None), math_mode)
        if grad_bias is not None:
            tensors = {"a": factors.T.to(x.dtype), "b": slopes, "a_scale": largest}
            launch(tensors | {"d": grad_bias[None], "residual": grad_bias[None]}, math_mode)
    if grad_weight is not None and sums is not None and sums is not grad_weight:
        grad_weight.copy_(sums)
    return torch.logaddexp(tokens.others.log() + (shifts - own), own.new_zeros(()))[:, 0]
