"""Times convolutions in bfloat16 with their channels last, beside cuDNN after PyTorch's search among its algorithms."""

import argparse
import csv
import math
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from kukri._conv_passes import DATA_GRADIENT, FORWARD, WEIGHT_GRADIENT, Pass, convolve
from pytorch_cases import normal
from replay import time_in_turns
from torch import Tensor

TABLE = Path(__file__).parents[1] / "profiler" / "convolutions.csv"
PASSES = {"fprop": FORWARD, "dgrad": DATA_GRADIENT, "wgrad": WEIGHT_GRADIENT}
COLD_BYTES = 150 << 20
MOST_SETS = 64

Call = Callable[[], Tensor]


def calls(row: dict[str, int], kind: int, x: Tensor, f: Tensor, y: Tensor) -> tuple[Call, Call]:
    """cuDNN's and Kukri's. The tensors and the results have their channels last."""
    count = x.dim() - 2
    how = [[row[name]] * count for name in ("stride", "padding", "dilation")], False, [0] * count, row["groups"]
    first_x, first_f, first_y = (tensor.movedim(-1, 1) for tensor in (x, f, y))

    def theirs() -> Tensor:
        aten: Any = torch.ops.aten
        if kind == FORWARD:
            result: Tensor = aten.convolution(first_x, first_f, None, *how[0], *how[1:])
        else:
            wanted = [kind == DATA_GRADIENT, kind == WEIGHT_GRADIENT, False]
            result = aten.convolution_backward(first_y, first_x, first_f, None, *how[0], *how[1:], wanted)[kind - 2]
        return result.movedim(1, -1)

    a, b, d = {FORWARD: (x, f, y), DATA_GRADIENT: (y, f, x), WEIGHT_GRADIENT: (y, x, f)}[kind]
    steps = [row["stride"], row["dilation"], row["padding"], row["padding"]] * count
    return theirs, partial(convolve, Pass(a, b, kind, list(d.shape[1:-1]), steps, row["groups"]))


def operand_sets(row: dict[str, int]) -> list[list[Tensor]]:
    pixels = [row["depth"]] * (row["depth"] > 1) + [row["height"], row["width"]]
    slack = 2 * row["padding"] - row["dilation"] * (row["filter"] - 1) - 1
    shapes = (
        (row["batch"], *pixels, row["in_channels"]),
        (row["out_channels"], *[row["filter"]] * len(pixels), row["in_channels"] // row["groups"]),
        (row["batch"], *((side + slack) // row["stride"] + 1 for side in pixels), row["out_channels"]),
    )
    count = min(MOST_SETS, math.ceil(COLD_BYTES / (2 * sum(map(math.prod, shapes)))))
    return [[normal(*shape) for shape in shapes] for _ in range(count)]


def compare(name: str, row: dict[str, int]) -> dict[str, float]:
    sets, ratios = operand_sets(row), {}
    for word, kind in PASSES.items():
        theirs, ours = zip(*(calls(row, kind, *tensors) for tensors in sets), strict=True)
        expected = theirs[0]().float()
        if not (ours[0]() - expected).norm() <= 0.01 * expected.norm():
            raise AssertionError(f"{name} {word}: the results differ")
        times = time_in_turns([theirs, ours])
        ratios[word] = times[0] / times[1]
        print(f"{name} {word}: cuDNN {times[0]:.1f} us, Kukri {times[1]:.1f} us, {ratios[word]:.3f}x", flush=True)
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", type=Path, default=TABLE, help="with the columns of the default one")
    torch.backends.cudnn.benchmark = True
    with parser.parse_args().table.open(newline="", encoding="utf-8-sig") as table:
        rows = {row.pop("name"): {key: int(cell) for key, cell in row.items()} for row in csv.DictReader(table)}
    results = [compare(name, row) for name, row in rows.items()]
    for word in PASSES:
        ratios = [result[word] for result in results]
        print(f"{word}: geometric mean {statistics.geometric_mean(ratios):.3f}x, lowest {min(ratios):.3f}x")


if __name__ == "__main__":
    main()
