"""Products of 8-bit operands with scales."""

from collections.abc import Callable

import torch
from torch import Tensor

from ._arguments import Settings, present
from ._copies import BLOCK, blocks
from ._dispatch import Result, define_into, define_op
from ._grouped import ALONG_M, groups_result
from ._launch import Launched, launch
from ._matmul import product_result
from ._types import mismatch

_FAST_ACCUMULATION = 4


def _block_sizes(a: Tensor, b: Tensor, scale_a: Tensor, scale_b: Tensor) -> tuple[int, int] | None:
    """The rows of a and the columns of b that share a block's scale, or None if the scales do not vary along K."""
    (m, k), n, groups = a.shape, b.shape[-1], b.shape[:-2]
    if (scale_a.numel() == 1 or scale_a.shape == (m, 1)) and (
        scale_b.numel() == 1 or scale_b.shape in ((*groups, 1, n), (*groups, 1, 1))
    ):
        return None
    rows_by_shape: dict[tuple[int, ...], int] = {(blocks(m), blocks(k)): BLOCK, (m, blocks(k)): 1}
    rows = rows_by_shape.get(scale_a.shape)
    columns = {(*groups, blocks(k), n): 1, (*groups, blocks(k), blocks(n)): BLOCK}.get(scale_b.shape)
    if rows is None or columns is None:
        raise ValueError(
            f"kukri: scales of shapes {tuple(scale_a.shape)} and {tuple(scale_b.shape)} fit neither the tensors, nor "
            f"their rows and columns, nor blocks of 128 of {tuple(a.shape)} and {tuple(b.shape)}"
        )
    return rows, columns


def _results(
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None,
    ends: Tensor | None,
    out_dtype: torch.dtype,
    fast: bool,
) -> list[Result]:
    if a.dim() != 2 or b.dim() != (2 if ends is None else 3):
        raise mismatch(a, b)
    if bias is not None and bias.shape != b.shape[-1:]:
        raise ValueError(f"kukri: the bias has shape {tuple(bias.shape)}; it must be {tuple(b.shape[-1:])}")
    return [product_result(a, b, out_dtype) if ends is None else groups_result(a, b, ends, out_dtype)]


def _fill(
    d: Tensor,
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None,
    ends: Tensor | None,
    out_dtype: torch.dtype,
    fast: bool,
) -> Launched | None:
    tensors = present(a=a, b=b, d=d, bias=bias, groups=ends)
    settings: Settings = () if ends is None else ALONG_M
    sizes = _block_sizes(a, b, scale_a, scale_b)
    if sizes is None:
        tensors |= {"a_scale": scale_a, "b_scale": scale_b}
        settings += (("math", _FAST_ACCUMULATION if fast and a.dtype.is_floating_point else 0),)
    else:
        tensors |= {"a_block_scales": scale_a, "b_block_scales": scale_b}
        settings += (("a_block", sizes[0]), ("b_block", sizes[1]))
    return launch(tensors, settings)


_op: Callable[..., Tensor] = define_op(
    "scaled_mm",
    "(Tensor a, Tensor b, Tensor scale_a, Tensor scale_b, Tensor? bias, Tensor? ends, ScalarType out_dtype, bool fast)"
    " -> Tensor",
    _results,
    _fill,
)
_into = define_into(_op, _results, _fill)


def scaled_mm(
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None = None,
    *,
    offs: Tensor | None = None,
    out_dtype: torch.dtype = torch.bfloat16,
    use_fast_accum: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """Computes `(a * scale_a) @ (b * scale_b) + bias` for fp8 or int8 operands of any layout and size.

    A scale is one value, or M x 1 and 1 x N. For fp8, both may instead be float32 with a value for each block: 128
    along K, by 1 or 128 across it. With `offs`, b and its scale have a first dimension of groups, as in `grouped_mm`.
    The result has the type of `out`, if that is given.
    """
    if out is not None:
        return _into(out, a, b, scale_a, scale_b, bias, offs, out.dtype, use_fast_accum)
    return _op(a, b, scale_a, scale_b, bias, offs, out_dtype, use_fast_accum)
