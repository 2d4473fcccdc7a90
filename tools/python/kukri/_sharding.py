"""Tells DTensor along which dimensions the ops may be split. Each rule is for one dimension of the device mesh."""

from typing import Any

import torch
from torch.distributed.tensor import Partial, Placement, Replicate, Shard
from torch.distributed.tensor.experimental import register_sharding

Rule = tuple[list[Placement], list[Placement | None]]
"""The placements of the outputs, and those of the arguments that give them."""


def _matmul_rules(a: Any, b: Any, out_dtype: torch.dtype | None) -> list[Rule]:
    dims = max(a.ndim, b.ndim)
    rules: list[Rule] = [
        ([Replicate()], [Replicate(), Replicate(), None]),
        ([Shard(dims - 2)], [Shard(a.ndim - 2), Replicate(), None]),
        ([Shard(dims - 1)], [Replicate(), Shard(b.ndim - 1), None]),
        ([Partial()], [Shard(a.ndim - 1), Shard(b.ndim - 2), None]),
    ]

    def along(operand: Any, dim: int) -> Placement:
        own = dim - dims + operand.ndim
        return Shard(own) if own >= 0 and operand.shape[own] != 1 else Replicate()

    for dim in range(dims - 2):
        if along(a, dim).is_shard() or along(b, dim).is_shard():
            rules.append(([Shard(dim)], [along(a, dim), along(b, dim), None]))
    return rules


def _linear_rules(
    x: Any, weight: Any, bias: Any, up: Any, up_bias: Any, residual: Any, activation: int, keep: bool = False
) -> list[Rule]:
    def rule(output: Placement, of_x: Placement, of_weights: Placement, of_biases: Placement) -> Rule:
        outputs = [output, output, Replicate() if up is None else output] if keep else [output]
        given = zip((x, weight, bias, up, up_bias, residual), (of_x, *[of_weights, of_biases] * 2, output), strict=True)
        return outputs, [*(None if tensor is None else placement for tensor, placement in given), None]

    last = x.ndim - 1
    rules = [
        rule(Replicate(), Replicate(), Replicate(), Replicate()),
        rule(Shard(last), Replicate(), Shard(0), Shard(0)),
    ]
    rules += [rule(Shard(dim), Shard(dim), Replicate(), Replicate()) for dim in range(last)]
    # An activation needs the whole sum.
    if up is None and not activation:
        rules.append(rule(Partial(), Shard(last), Shard(1), Partial()))
    return rules


register_sharding(torch.ops.kukri.matmul.default)(_matmul_rules)
register_sharding(torch.ops.kukri.linear.default)(_linear_rules)
register_sharding(torch.ops.kukri.linear_keeping.default)(lambda *given: _linear_rules(*given, keep=True))  # type: ignore[misc]
