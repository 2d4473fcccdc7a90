"""Weights of 8 bits for inputs that are rounded to 8 bits too."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ._arguments import Settings, Tensors
from ._copies import BLOCK, blocks, quantize


class ScaledWeight(torch.nn.Module):
    """fp8 or int8 weights with scales. As a module it moves and saves like others, but keeps its types.

    `values` is N x K. `scales` has one value, N x 1, or for fp8 one for each block of 128 x 128. Experts are a further
    first dimension of both.
    """

    values: Tensor
    scales: Tensor

    def __init__(self, values: Tensor, scales: Tensor) -> None:
        super().__init__()
        if values.dtype not in (torch.float8_e4m3fn, torch.float8_e5m2, torch.int8) or values.dim() not in (2, 3):
            raise TypeError(
                f"kukri: values is {tuple(values.shape)} of {values.dtype}; it must be matrices of fp8 or int8"
            )
        if not scales.dtype.is_floating_point:
            raise TypeError(f"kukri: scales is {scales.dtype}; it must be of a floating type")
        *experts, self.out_features, self.in_features = values.shape
        self.matrices = experts[0] if experts else 1
        by_rows, by_blocks = (self.out_features, 1), (blocks(self.out_features), blocks(self.in_features))
        if scales.numel() == self.matrices or scales.numel() == 1:
            scales = scales.reshape(*(-1 for _ in experts), 1, 1).expand(*experts, *by_rows)
        self.in_blocks = scales.shape != (*experts, *by_rows)
        if self.in_blocks and (scales.shape != (*experts, *by_blocks) or values.dtype == torch.int8):
            raise ValueError(
                f"kukri: scales of shape {tuple(scales.shape)} fit neither {tuple(values.shape)} weights, nor their "
                "rows, nor for fp8 their blocks of 128 x 128"
            )
        self.register_buffer("values", values.detach())
        self.register_buffer("scales", scales.detach().float().contiguous())

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        """A model's `half()` leaves integers alone."""
        integers = {1: torch.uint8, 4: torch.int32}
        return super()._apply(lambda t: fn(t.view(integers[t.dtype.itemsize])).view(t.dtype), recurse)  # type: ignore[no-untyped-call]

    @property
    def device(self) -> torch.device:
        return self.values.device

    @property
    def dtype(self) -> torch.dtype:
        return self.scales.dtype

    @property
    def kind(self) -> tuple[object, ...]:
        return self.values.shape, self.values.dtype, self.in_blocks

    def dense(self, dtype: torch.dtype = torch.bfloat16) -> Tensor:
        return dense(self.values, self.scales, self.in_blocks, dtype)

    def extra_repr(self) -> str:
        unit = "block" if self.in_blocks else "row"
        return f"{' x '.join(map(str, self.values.shape))} {self.values.dtype}, with a scale for each {unit}"


def dense(values: Tensor, scales: Tensor, in_blocks: bool, dtype: torch.dtype) -> Tensor:
    if in_blocks:
        n, k = values.shape[-2:]
        scales = scales.repeat_interleave(BLOCK, -2)[..., :n, :].repeat_interleave(BLOCK, -1)[..., :k]
    return (values.float() * scales).to(dtype)


def narrow_input(x: Tensor, values: Tensor, in_blocks: bool) -> tuple[Tensor, Tensor]:
    dtype = torch.int8 if values.dtype == torch.int8 else torch.float8_e4m3fn
    return quantize(x, dtype, per="block" if in_blocks else "row")


def scale_arguments(in_blocks: bool, a: Tensor, b: Tensor, up: Tensor | None) -> tuple[Tensors, Settings]:
    """For the scales of an input, of its weights and of their `up`."""
    suffix = "block_scales" if in_blocks else "scale"
    tensors = {f"a_{suffix}": a, f"b_{suffix}": b.mT} | ({} if up is None else {f"up_{suffix}": up.mT})
    return tensors, (("a_block", 1), ("b_block", BLOCK)) if in_blocks else ()
