"""The peer of the nearest-centre job: a Triton kernel that keeps its points in registers and walks the centres."""

# mypy: allow-untyped-decorators
from functools import partial

import torch
import triton
import triton.language as tl
from pytorch_cases import Peers

# Points and centres of a step, warps and stages.
VARIANTS = [(128, 128, 8, 3), (128, 128, 4, 3), (128, 64, 4, 3), (256, 64, 8, 3), (256, 128, 8, 3), (64, 128, 4, 3)]


@triton.jit
def _nearest(
    points: tl.tensor,
    centres: tl.tensor,
    squares: tl.tensor,
    nearest: tl.tensor,
    count: int,
    width: tl.constexpr,
    rows: tl.constexpr,
    columns: tl.constexpr,
) -> None:
    row = tl.program_id(0) * rows + tl.arange(0, rows)
    depth = tl.arange(0, width)
    x = tl.load(points + row[:, None] * width + depth[None, :])
    least = tl.full((rows,), float("inf"), tl.float32)
    best = tl.zeros((rows,), tl.int32)
    for first in range(0, count, columns):
        column = first + tl.arange(0, columns)
        products = tl.dot(x, tl.load(centres + column[None, :] * width + depth[:, None]))
        value, place = tl.min(tl.load(squares + column)[None, :] - 2 * products, axis=1, return_indices=True)
        best = tl.where(value < least, first + place, best)
        least = tl.minimum(value, least)
    tl.store(nearest + row, best)


def variants(points: torch.Tensor, centres: torch.Tensor, squares: torch.Tensor) -> Peers:
    """The points are a multiple of 256, and the centres of 128."""
    nearest = torch.empty(len(points), dtype=torch.int32, device=points.device)

    def run(rows: int, columns: int, warps: int, stages: int) -> torch.Tensor:
        sizes = len(centres), points.shape[1], rows, columns
        _nearest[(len(points) // rows,)](points, centres, squares, nearest, *sizes, num_warps=warps, num_stages=stages)
        return nearest

    return {f"Triton {each}": partial(run, *each) for each in VARIANTS}
