"""A linear layer and its cross-entropy, without all the logits in memory."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn import functional

from ._arguments import present
from ._copies import aligned_length
from ._dispatch import Gradient, Result, define_op, is_unobserved
from ._launch import Launched, launch
from ._layer import layer_result, records
from ._linear import linear
from ._types import any_autocast, autocast, mismatch, precision, result_type

_PARTS = 5
"""Gradients are made from this many parts of the tokens in turn, or from more if a part's logits exceed the limit."""
_MOST_LOGIT_BYTES = 1 << 30
_TILE_ROWS = 128


def _wide(x: Tensor) -> torch.dtype:
    return torch.promote_types(x.dtype, torch.float32)


def _statistics_results(x: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor) -> list[Result]:
    return [((len(x),), _wide(x))] * 2


def _fill_statistics(
    total: Tensor,
    picked: Tensor,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    d: Tensor | None = None,
) -> Launched | None:
    tensors = present(a=x, b=weight.T, d=d, bias=bias, log_sum_exp=total, picked=picked, columns=labels)
    return launch(tensors, precision(x.dtype))


def _part_rows(tokens: int, row_bytes: int) -> int:
    tiles = min(-(-tokens // (_PARTS * _TILE_ROWS)), _MOST_LOGIT_BYTES // (row_bytes * _TILE_ROWS))
    return max(1, tiles) * _TILE_ROWS


def _gradients_results(
    x: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor, shares: Tensor, wanted: list[bool]
) -> list[Result]:
    """Each token's loss, and the gradients of their sum by `shares`. Those that are not wanted are empty."""
    whole = (x.shape, x.dtype), (weight.shape, weight.dtype), (weight.shape[:1], _wide(x))
    return [((len(x),), _wide(x)), *((shape if on else (0,), t) for (shape, t), on in zip(whole, wanted, strict=True))]


def _slopes(buffer: Tensor, losses: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor) -> Tensor:
    """Writes the losses. Returns their gradients by the logits, which it makes in the buffer."""
    logits, total, picked = buffer[:, : len(weight)], torch.empty_like(losses), torch.empty_like(losses)
    _fill_statistics(total, picked, x, weight, bias, labels, logits)
    torch.sub(total, picked, out=losses)
    if buffer.shape[1] > len(weight):
        buffer[:, len(weight) :] = -math.inf
    torch.softmax(buffer, 1, out=buffer)
    # A probability near 1 would lose its digits if it were rounded before 1 is subtracted.
    return logits.scatter_(1, labels[:, None], (-losses).expm1().to(x.dtype)[:, None])


def _fill_gradients(
    losses: Tensor,
    grad_x: Tensor,
    grad_weight: Tensor,
    grad_bias: Tensor,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    shares: Tensor,
    wanted: list[bool],
) -> None:
    grad_bias.zero_()
    if len(x) == 0:
        grad_weight.zero_()
        return
    length = aligned_length(len(weight), x.dtype)
    rows = _part_rows(len(x), length * x.element_size())
    buffer = x.new_empty(min(rows, len(x)), length)
    # Each part rounds the sum once more.
    is_long = wanted[1] and len(x) > _PARTS * rows and weight.dtype != _wide(x)
    sums = torch.empty_like(grad_weight, dtype=_wide(x)) if is_long else grad_weight
    # The largest share is applied to the sums, so that equal ones leave the rows of x exact and none underflows.
    largest = shares.abs().max().clamp(min=torch.finfo(shares.dtype).tiny)
    relative = (shares / largest)[:, None]
    math_mode = precision(x.dtype)
    for first in range(0, len(x), rows):
        part = slice(first, first + rows)
        slopes = _slopes(buffer[: len(x[part])], losses[part], x[part], weight, bias, labels[part])
        if wanted[0]:
            launch({"a": slopes, "b": weight, "d": grad_x[part], "a_scale": shares[part, None]}, math_mode)
        if wanted[1]:
            tensors = {"a": slopes.T, "b": (x[part] * relative[part]).to(x.dtype), "d": sums, "a_scale": largest}
            launch(tensors | present(residual=sums if first else None), math_mode)
        if wanted[2]:
            tensors = {"a": relative[part].T.to(x.dtype), "b": slopes, "a_scale": largest}
            launch(tensors | {"d": grad_bias[None], "residual": grad_bias[None]}, math_mode)
    if is_long:
        grad_weight.copy_(sums)


def _where_wanted(grads: Sequence[Tensor], wanted: Sequence[bool], count: int) -> tuple[Tensor | None, ...]:
    return *(grad if on else None for grad, on in zip(grads, wanted, strict=False)), *[None] * (count - 3)


def _refuse_a_second_derivative() -> None:
    if torch.is_grad_enabled():
        raise NotImplementedError("kukri: linear_cross_entropy has no second derivative")


def _save_statistics(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    ctx.save_for_backward(*inputs)


def _statistics_backward(ctx: Any, grad: Tensor, opposite: Tensor) -> tuple[Tensor | None, ...]:
    """The two results are only ever used through their difference."""
    _refuse_a_second_derivative()
    wanted = [*ctx.needs_input_grad[:3], False][:3]
    return _where_wanted(_gradients(*ctx.saved_tensors, grad, wanted)[1:], wanted, 4)


def _save_gradients(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    ctx.mark_non_differentiable(*output[1:])
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(*inputs[:5])
    ctx.wanted, ctx.ahead = list(inputs[5]), output[1:]


def _total_results(*arguments: Any) -> list[Result]:
    return [((), _wide(arguments[0])), *_gradients_results(*arguments)[1:]]


def _fill_total(total: Tensor, *others: Any) -> None:
    shares = others[7]
    losses = torch.empty_like(shares)
    _fill_gradients(losses, *others)
    torch.sum((losses * shares).where(shares != 0, 0), 0, out=total)


def _total_backward(ctx: Any, grad: Tensor | None, *_: Tensor | None) -> tuple[Tensor | None, ...]:
    _refuse_a_second_derivative()
    if grad is None:
        return (None,) * 6
    # The gradients are given away, so a second backward pass makes them again.
    ahead, ctx.ahead = ctx.ahead or _gradients(*ctx.saved_tensors, ctx.wanted)[1:], None
    in_place = is_unobserved(grad, *ahead)
    # A factor with no dimensions would be rounded to the type of the gradients.
    factor = grad.unsqueeze(0)
    return _where_wanted([g.mul_(factor) if in_place else (g * factor).to(g.dtype) for g in ahead], ctx.wanted, 6)


_LAYER = "Tensor x, Tensor weight, Tensor? bias, Tensor labels"
_WITH_GRADIENTS = f"({_LAYER}, Tensor shares, bool[] wanted) -> (Tensor, Tensor, Tensor, Tensor)"

_statistics: Callable[..., tuple[Tensor, Tensor]] = define_op(
    "logit_statistics",
    f"({_LAYER}) -> (Tensor, Tensor)",
    _statistics_results,
    _fill_statistics,
    Gradient(_save_statistics, _statistics_backward),
)
"""The log-sum-exp of each token's logits, and the logit of its label. It stores no other."""

_gradients = define_op("cross_entropy_gradients", _WITH_GRADIENTS, _gradients_results, _fill_gradients)

_total: Callable[..., tuple[Tensor, ...]] = define_op(
    "cross_entropy_total", _WITH_GRADIENTS, _total_results, _fill_total, Gradient(_save_gradients, _total_backward)
)
"""The sum of the losses by `shares`. Its gradients are made at once, which saves computing the logits twice."""


def _check(x: Tensor, weight: Tensor, target: Tensor, bias: Tensor | None, reduction: str) -> None:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f'kukri: the reduction is {reduction!r}; it must be "mean", "sum" or "none"')
    if x.dim() == 0 or weight.dim() != 2 or x.shape[-1] != weight.shape[1] or weight.shape[0] == 0:
        raise mismatch(x, weight)
    if target.shape != x.shape[:-1] or target.dtype not in (torch.int32, torch.int64):
        raise ValueError(
            f"kukri: target is {tuple(target.shape)} of {target.dtype}; it must hold an int64 or int32 class for each "
            f"of {tuple(x.shape[:-1])} tokens"
        )
    result_type(x, weight, None)
    layer_result(x, (weight.shape[0],), (bias,), None)


def linear_cross_entropy(
    x: Tensor,
    weight: Tensor,
    target: Tensor,
    bias: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: Literal["mean", "sum", "none"] = "mean",
) -> Tensor:
    """As `cross_entropy(linear(x, weight, bias).float(), target)`, with the classes in the last dimension.

    It holds no logits, or with gradients those of a fifth of the tokens. A target that is neither a class nor
    `ignore_index` makes its token's loss NaN, and the gradients too.
    """
    if any_autocast():
        x, weight, bias = autocast(x), autocast(weight), autocast(bias)
    _check(x, weight, target, bias, reduction)
    tokens, labels = x[None].flatten(0, -2), target.reshape(-1).long()
    counts = labels != ignore_index
    classes = labels.clamp(0, weight.shape[0] - 1)
    shares = counts.to(_wide(x)).where((classes == labels) | ~counts, math.nan)
    count = counts.sum()
    if reduction == "mean":
        shares = shares / count.clamp(min=1)

    transformed = not torch.compiler.is_compiling() and torch._C._are_functorch_transforms_active()
    # A float16 gradient would underflow if it were made before the loss is scaled.
    if reduction != "none" and x.dtype != torch.float16 and records(x, weight, bias) and not transformed:
        wanted = [tensor is not None and tensor.requires_grad for tensor in (x, weight, bias)]
        total = _total(tokens, weight, bias, classes, shares, wanted)[0]
    else:
        if transformed:
            losses = functional.cross_entropy(linear(tokens, weight, bias).to(_wide(x)), classes, reduction="none")
        else:
            losses = torch.sub(*_statistics(tokens, weight, bias, classes))
        losses = (losses * shares).where(counts, 0)
        if reduction == "none":
            return losses.view(target.shape)
        total = losses.sum()
    # PyTorch's mean of no tokens is NaN, and has a gradient of 0.
    return total.where(count > 0, math.nan) if reduction == "mean" else total
