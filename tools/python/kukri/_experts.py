"""A layer of experts. Its first product gathers each expert's tokens, and its second scatters them back."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from ._arguments import Settings, present
from ._dispatch import Result, define_op
from ._grouped import ALONG_M, for_each_group, scatter_settings
from ._grouped_layers import layer, scattering
from ._launch import Launched, launch
from ._layer import Activation, activation_number, layer_result, records
from ._packed import PackedWeight, check_data
from ._quantized import QuantizedWeight, input_for
from ._scaled_weight import ScaledWeight, narrow_input, scale_arguments
from ._types import any_autocast, autocast

Experts = Tensor | QuantizedWeight


def _route(ids: Tensor, weights: Tensor, experts: int) -> tuple[Tensor, Tensor, Tensor]:
    """Sorts the slots by expert, and the unused ones last. Gives their tokens and weights, and each expert's end."""
    # Narrow keys take fewer passes to sort.
    dtype = torch.int16 if experts < 1 << 15 else torch.int32
    slots = ids.flatten().long()
    keys, order = slots.where((slots >= 0) & (slots < experts), experts).to(dtype).sort(stable=True)
    ends = torch.searchsorted(keys, torch.arange(experts, dtype=dtype, device=ids.device), right=True, out_int32=True)
    return order // max(1, ids.shape[-1]), weights.flatten().gather(0, order), ends


def _results(*arguments: Any) -> list[Result]:
    x, _, bias, _, up_bias, ends, _, _, _, count, features, *_ = arguments
    return [layer_result(x, (count, features), (bias, up_bias), None, len(ends))]


def _check(*arguments: Any) -> None:
    x, weight, _, up, _, ends, _, _, _, _, features, weight_format, *_ = arguments
    for name, data in present(weight=weight, up=up).items() if weight_format else ():
        check_data(name, data, (features, x.shape[1], x.dtype, tuple(weight_format), len(ends)))


def _fill(y: Tensor, *arguments: Any) -> Launched | None:
    x, weight, bias, up, up_bias, ends, rows, weights, activation, _, _, weight_format, *scaled = arguments
    settings: Settings
    if weight_format:
        tensors, settings = present(a=x, b=weight, up=up), (("weights", tuple(weight_format)),)
    else:
        values, x_scales, scales, up_scales, in_blocks = scaled
        tensors, settings = scale_arguments(in_blocks, x_scales, scales, up_scales)
        tensors |= present(a=values, b=weight.mT, up=None if up is None else up.mT)
    tensors |= present(d=y, groups=ends, bias=for_each_group(bias), up_bias=for_each_group(up_bias))
    if weights is None:
        return launch(tensors | {"a_gather": rows}, (*settings, *ALONG_M, ("activation", activation)))
    tensors |= {"scatter": rows, "d_scale": weights[:, None]}
    return launch(tensors, (*settings, *ALONG_M, *scatter_settings(y)))


_quantized: Callable[..., Tensor] = define_op(
    "quantized_experts",
    "(Tensor x, Tensor weight, Tensor? bias, Tensor? up, Tensor? up_bias, Tensor ends, Tensor rows, Tensor? weights, "
    "int activation, SymInt count, SymInt features, int[] weight_format, Tensor? values, Tensor? x_scales, "
    "Tensor? scales, Tensor? up_scales, bool in_blocks) -> Tensor",
    _results,
    _fill,
    check=_check,
)
"""Gathers `rows`, or with `weights` scatters to them. Packed weights have a format, and others the last arguments."""


def _quantized_product(
    x: Tensor, weight: Any, bias: Tensor | None, up: Any, up_bias: Tensor | None, *steps: Any
) -> Tensor:
    """`steps` are the op's arguments from `ends` to `count`."""
    x = input_for(x, weight, up)
    if isinstance(weight, PackedWeight):
        if weight.order is not None or (up is not None and up.order is not None):
            raise ValueError("kukri: the weights of experts cannot have an order of their own along K")
        packed = weight.data, bias, None if up is None else up.data, up_bias
        return _quantized(x, *packed, *steps, weight.out_features, list(weight.format), None, None, None, None, False)
    values, x_scales = narrow_input(x, weight.values, weight.in_blocks)
    _, rows, weights, _, _ = steps
    if weights is None and not weight.in_blocks:
        # The scales of rows are inputs of the epilogue, which sees the rows after they are gathered.
        x_scales = x_scales.index_select(0, rows)
    matrices = weight.values, bias, None if up is None else up.values, up_bias
    scales = x_scales, weight.scales, None if up is None else up.scales
    return _quantized(x, *matrices, *steps, weight.out_features, [], values, *scales, weight.in_blocks)


def _shape(name: str, weight: Experts) -> tuple[int, ...]:
    shape = weight.shape if isinstance(weight, Tensor) else (weight.matrices, weight.out_features, weight.in_features)
    if len(shape) != 3:
        raise ValueError(f"kukri: {name} has shape {tuple(shape)}; it must have a matrix for each expert")
    return tuple(shape)


def _dense(weight: Any, dtype: torch.dtype) -> Any:
    if weight is None or isinstance(weight, Tensor):
        return weight
    matrices = weight.dense(dtype) if isinstance(weight, ScaledWeight) else weight.dense()
    return matrices.view(_shape("a weight", weight))


def moe(
    x: Tensor,
    ids: Tensor,
    weights: Tensor,
    gate: Experts,
    down: Experts,
    up: Experts | None = None,
    *,
    activation: Activation = "silu",
    gate_bias: Tensor | None = None,
    up_bias: Tensor | None = None,
    down_bias: Tensor | None = None,
) -> Tensor:
    """For each token of x, adds up `weights[s] * expert(x)` over the experts `ids[s]` in its slots s.

    An expert is `linear(linear(x, gate, activation=activation, up=up), down)`. `gate` and `up` are E x I x K and `down`
    is E x N x I, as tensors or as quantised weights. A tensor `gate` of E x 2I x K holds both, the gate's rows first. A
    slot whose id is no expert's, such as -1, counts for nothing. Nothing waits for the GPU, and the order of every sum
    is fixed.
    """
    if x.dim() < 2 or ids.shape != weights.shape or ids.shape[:-1] != x.shape[:-1]:
        raise ValueError(
            f"kukri: x, ids and weights have shapes {tuple(x.shape)}, {tuple(ids.shape)} and {tuple(weights.shape)}; "
            "each token needs a row of slots in the last two"
        )
    if ids.dtype.is_floating_point or not weights.dtype.is_floating_point:
        raise TypeError(f"kukri: ids and weights are {ids.dtype} and {weights.dtype}; they must be integers and floats")
    (experts, width, _), (count, features, depth) = _shape("gate", gate), _shape("down", down)
    halves = up is None and isinstance(gate, Tensor) and width == 2 * depth != 0
    if count != experts or (width != depth and not halves):
        raise ValueError(f"kukri: gate gives {experts} x {width} values for a token, but down takes {count} x {depth}")
    if any_autocast():
        x = autocast(x) if isinstance(gate, Tensor) else input_for(x, gate, None)
        gate, down, up = (autocast(w) if isinstance(w, Tensor) else w for w in (gate, down, up))  # type: ignore[assignment]
    tokens, number = x.flatten(0, -2), activation_number(activation)
    rows, shares, ends = _route(ids, weights, experts)

    def with_dense_weights() -> Tensor:
        first, other = _dense(gate, x.dtype).mT, None if up is None else _dense(up, x.dtype).mT
        hidden = layer(tokens, first, ends, gate_bias, other, up_bias, None, number, rows, halves)
        return scattering(hidden, _dense(down, x.dtype).mT, down_bias, shares, ends, rows, len(tokens))

    if all(weight is None or isinstance(weight, Tensor) for weight in (gate, down, up)):
        y = with_dense_weights()
    elif any(isinstance(weight, Tensor) for weight in (gate, down, up)):
        raise TypeError("kukri: gate, up and down must all be tensors, or all be quantised")
    elif records(x, weights, gate_bias, up_bias, down_bias):
        # The weights are written out for this pass and again for the backward one, and are not kept in between.
        y = checkpoint(with_dense_weights, use_reentrant=False, preserve_rng_state=False)
    else:
        hidden = _quantized_product(tokens, gate, gate_bias, up, up_bias, ends, rows, None, number, len(rows))
        y = _quantized_product(hidden, down, down_bias, None, None, ends, rows, shares, 0, len(tokens))
    return y.view(*x.shape[:-1], features)
