"""A linear layer and its cross-entropy, without all the logits in memory."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn import functional

from ._arguments import present
from ._dispatch import Gradient, Result, define_op, is_unobserved
from ._grouped import SOME_ROWS, group_unless
from ._launch import Launched, launch
from ._layer import layer_result, records
from ._linear import linear
from ._logit_gradients import fill_gradients, wide
from ._types import any_autocast, autocast, mismatch, precision, result_type


def _statistics_results(x: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor) -> list[Result]:
    return [((len(x),), wide(x))] * 2


def _fill_statistics(
    total: Tensor, picked: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor
) -> Launched | None:
    tensors = present(a=x, b=weight.T, bias=bias, log_sum_exp=total, picked=picked, columns=labels)
    return launch(tensors, precision(x.dtype))


def _gradients_results(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    shares: Tensor,
    wanted: list[bool],
    totals: Tensor | None,
) -> list[Result]:
    """The sum of the losses by their shares, and its gradients. Those that are not wanted are empty."""
    whole = (x.shape, x.dtype), (weight.shape, weight.dtype), (weight.shape[:1], wide(x))
    return [((), wide(x)), *((shape if on else (0,), t) for (shape, t), on in zip(whole, wanted, strict=True))]


def _fill_gradients(total: Tensor, *others: Any) -> None:
    *grads, x, weight, bias, labels, shares, wanted, totals = others
    losses = fill_gradients(_where_wanted(grads, wanted, 3), x, weight, bias, labels, shares, totals)
    torch.sum((losses * shares).where(shares != 0, 0), 0, out=total)


def _where_wanted(grads: Sequence[Tensor], wanted: Sequence[bool], count: int) -> tuple[Tensor | None, ...]:
    return *(grad if on else None for grad, on in zip(grads, wanted, strict=False)), *[None] * (count - 3)


def _refuse_a_second_derivative() -> None:
    if torch.is_grad_enabled():
        raise NotImplementedError("kukri: linear_cross_entropy has no second derivative")


def _save_statistics(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    ctx.save_for_backward(*inputs, output[0])


def _statistics_backward(ctx: Any, grad: Tensor, opposite: Tensor) -> tuple[Tensor | None, ...]:
    """The two results are only ever used through their difference."""
    _refuse_a_second_derivative()
    wanted = [*ctx.needs_input_grad[:3], False][:3]
    *layer, totals = ctx.saved_tensors
    return _where_wanted(_total(*layer, grad, wanted, totals)[1:], wanted, 4)


def _save_gradients(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    ctx.mark_non_differentiable(*output[1:])
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(*inputs[:5])
    ctx.wanted, ctx.ahead = list(inputs[5]), output[1:]


def _scale(grad: Tensor, factor: Tensor) -> Tensor:
    """In place. A matrix is not touched if the factor is 1, as it mostly is."""
    if grad.dim() < 2:
        return grad.mul_(factor)
    tensors = {"a": grad[:, :0], "b": grad[:0], "residual": grad, "d_scale": factor, "d": grad}
    launch(tensors | {"groups": group_unless(factor == 1, len(grad))}, SOME_ROWS)
    return grad


def _total_backward(ctx: Any, grad: Tensor | None, *_: Tensor | None) -> tuple[Tensor | None, ...]:
    _refuse_a_second_derivative()
    if grad is None:
        return (None,) * 7
    # The gradients are given away, so a second backward pass makes them again.
    ahead, ctx.ahead = ctx.ahead or _total(*ctx.saved_tensors, ctx.wanted, None)[1:], None
    in_place = is_unobserved(grad, *ahead)
    # A factor with no dimensions would be rounded to the type of the gradients.
    factor = grad.unsqueeze(0)
    return _where_wanted([_scale(g, factor) if in_place else (g * factor).to(g.dtype) for g in ahead], ctx.wanted, 7)


_LAYER = "Tensor x, Tensor weight, Tensor? bias, Tensor labels"

_statistics: Callable[..., tuple[Tensor, Tensor]] = define_op(
    "logit_statistics",
    f"({_LAYER}) -> (Tensor, Tensor)",
    _statistics_results,
    _fill_statistics,
    Gradient(_save_statistics, _statistics_backward),
)
"""The log-sum-exp of each token's logits, and the logit of its label. It stores no other."""

_total: Callable[..., tuple[Tensor, ...]] = define_op(
    "cross_entropy_total",
    f"({_LAYER}, Tensor shares, bool[] wanted, Tensor? totals) -> (Tensor, Tensor, Tensor, Tensor)",
    _gradients_results,
    _fill_gradients,
    Gradient(_save_gradients, _total_backward),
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

    It holds no logits, or with gradients those of a part of the tokens. A target that is neither a class nor
    `ignore_index` makes its token's loss NaN, and the gradients too.
    """
    if any_autocast():
        x, weight, bias = autocast(x), autocast(weight), autocast(bias)
    _check(x, weight, target, bias, reduction)
    tokens, labels = x[None].flatten(0, -2), target.reshape(-1).long()
    counts = labels != ignore_index
    classes = labels.clamp(0, weight.shape[0] - 1)
    shares = counts.to(wide(x)).where((classes == labels) | ~counts, math.nan)
    count = counts.sum()
    if reduction == "mean":
        shares = shares / count.clamp(min=1)

    transformed = not torch.compiler.is_compiling() and torch._C._are_functorch_transforms_active()
    # A float16 gradient would underflow if it were made before the loss is scaled.
    if reduction != "none" and x.dtype != torch.float16 and records(x, weight, bias) and not transformed:
        wanted = [tensor is not None and tensor.requires_grad for tensor in (x, weight, bias)]
        total = _total(tokens, weight, bias, classes, shares, wanted, None)[0]
    else:
        if transformed:
            losses = functional.cross_entropy(linear(tokens, weight, bias).to(wide(x)), classes, reduction="none")
        else:
            losses = torch.sub(*_statistics(tokens, weight, bias, classes))
        losses = (losses * shares).where(counts, 0)
        if reduction == "none":
            return losses.view(target.shape)
        total = losses.sum()
    # PyTorch's mean of no tokens is NaN, and has a gradient of 0.
    return total.where(count > 0, math.nan) if reduction == "mean" else total
