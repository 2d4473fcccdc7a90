"""Prints a table of random problems for the profiler's --workloads."""

import argparse
import csv
import math
import random
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple, TextIO

Range = tuple[int, int]


class Problem(NamedTuple):
    suite: str
    m: int
    n: int
    k: int
    batch: int
    A: str
    B: str
    D: str
    scaling: str = ""
    epilogue: str = ""
    batching: str = ""


class Family(NamedTuple):
    name: str
    types: list[str]  # The columns from A on.
    m: Range
    n: Range
    k: Range
    batch: Range = (1, 1)
    multiples: tuple[int, ...] = (64, 8)  # One of them divides N and K.


def layouts(element: str, *pairs: str) -> list[str]:
    words = {"r": "row", "c": "column"}
    return [f"{element}:{words[pair[0]]},{element}:{words[pair[1]]},{element}:row" for pair in pairs]


def size(dice: random.Random, limits: Range, multiple: int = 1) -> int:
    """Log-uniform, and then rounded up."""
    least, most = limits
    return math.ceil(round(least * math.pow(most / least, dice.random())) / multiple) * multiple


FORWARD = layouts("bf16", "rc")
HALVES = layouts("bf16", "rc", "rc", "rr", "cr")
WIDE = layouts("f32", "rc", "rr") + layouts("f64", "rr")
BYTES = ["s8,s8,s32", "e4m3,e4m3,bf16", "e4m3,e4m3,bf16,blocks"]
FUSED = [f"bf16,bf16,bf16,,{steps}" for steps in ("bias+gelu_tanh", "swiglu", "bias+residual")]
ANY, LONG, LAYER, CUBE = (1, 16384), (1024, 16384), (512, 32768), (500, 2500)

DEGENERATE: dict[str, tuple[Range, Range, Range, Range]] = {
    "dot": ((1, 1), (1, 1), (2**12, 2**25), (1, 1)),
    "vector_matrix": ((1, 1), (256, 32768), (256, 16384), (1, 1)),
    "matrix_vector": ((256, 32768), (1, 1), (256, 16384), (1, 1)),
    "low_rank": ((512, 8192), (512, 8192), (1, 16), (1, 1)),
    "tall": ((2**15, 2**21), (1, 31), (1, 31), (1, 1)),
    "gram": ((2, 16), (2, 16), (2**14, 2**22), (1, 1)),
    "tiny_batch": ((1, 16), (1, 16), (1, 16), (2**12, 2**19)),
}

LAYERS = [
    Family("decode", FORWARD, (1, 64), LAYER, LONG, multiples=(128,)),
    Family("layer", FORWARD, (64, 8192), LAYER, LONG, multiples=(128, 512)),
    Family("prefill", FORWARD, (128, 2048), (2048, 16384), LONG, multiples=(512,)),
    Family("few_tiles", FORWARD, (32, 2048), (128, 3072), (1024, 16384), multiples=(64,)),
]

VARIED = [
    *LAYERS,
    Family("any", HALVES, ANY, ANY, ANY, multiples=(64, 1)),
    Family("large", HALVES, LONG, LONG, (256, 16384)),
    Family("deep", HALVES, (16, 1024), (16, 1024), (8192, 524288)),
    Family("batched", HALVES, (32, 2048), (32, 2048), (32, 2048), (4, 8192)),
    Family("wide", WIDE, (16, 4096), (256, 4096), (64, 4096)),
    Family("cubes", WIDE + layouts("cf32", "rr") + layouts("cf64", "rr"), CUBE, CUBE, CUBE, multiples=(4,)),
    *LAYERS,
    Family("bytes", BYTES, (8, 8192), LONG, LONG, multiples=(128,)),
    Family("fused", FUSED, (16, 8192), LONG, (256, 8192), multiples=(64,)),
    Family("weights", ["bf16,u4,bf16"], (1, 1024), LAYER, LONG, multiples=(128,)),
    Family("groups", ["bf16,bf16,bf16,,,groups_m"], (256, 32768), (1024, 8192), (512, 4096), (4, 128), (64,)),
    *(Family(name, HALVES + 2 * WIDE, *ranges, multiples=(1,)) for name, ranges in DEGENERATE.items()),
]


def draw(dice: random.Random, family: Family) -> Problem:
    types = dice.choice(family.types)
    multiple = dice.choice(family.multiples)
    # The rows of a row-major A are aligned however many they are.
    m = size(dice, family.m, min(multiple, 64) if ":column" in types.split(",")[0] else 1)
    n, k = (size(dice, limits, multiple) for limits in (family.n, family.k))
    return Problem(family.name, m, n, k, size(dice, family.batch), *types.split(","))


def is_brief(problem: Problem) -> bool:
    """Larger problems teach nothing more, and take long to search."""
    rows = problem.m * (1 if problem.batching else problem.batch)
    elements = rows * (problem.n + problem.k) + problem.batch * problem.n * problem.k
    return rows * problem.n * problem.k <= 2 ** (33 if problem.A.startswith(("f", "c")) else 38) and elements <= 2**29


def varied(dice: random.Random) -> Iterator[Problem]:
    """What the cost model is fitted to."""
    while True:
        for family in VARIED:
            while not is_brief(problem := draw(dice, family)):
                pass
            yield problem


def any_layouts(dice: random.Random, element: str) -> list[str]:
    return [f"{element}:{dice.choice(['row', 'column'])}" for _ in range(3)]


def uniform(dice: random.Random) -> Iterator[Problem]:
    """16-bit problems of any size and layout."""
    while True:
        for suite, multiple in (("aligned", 64), ("unaligned", 1)):
            m, n, k = (size(dice, ANY, multiple) for _ in range(3))
            yield Problem(suite, m, n, k, 1, *any_layouts(dice, dice.choice(["f16", "bf16"])))


def degenerate(dice: random.Random) -> Iterator[Problem]:
    """Problems with at least one very short side."""
    while True:
        for suite, ranges in DEGENERATE.items():
            m, n, k, batch = (size(dice, limits) for limits in ranges)
            types = any_layouts(dice, dice.choice(["bf16", "f32", "f64"]))
            yield Problem(suite, m, m if suite == "gram" else n, k, batch, *types)


SAMPLES: dict[str, Callable[[random.Random], Iterator[Problem]]] = {
    each.__name__: each for each in (varied, uniform, degenerate)
}


def write_table(file: TextIO, sample: str, count: int, seed: int) -> None:
    table = csv.writer(file, lineterminator="\n")
    table.writerow(["name", *Problem._fields])
    table.writerows(
        [name, *problem] for name, problem in enumerate(islice(SAMPLES[sample](random.Random(seed)), count))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", choices=SAMPLES)
    parser.add_argument("count", type=int)
    parser.add_argument("seed", type=int)
    options = parser.parse_args()
    write_table(sys.stdout, options.sample, options.count, options.seed)


if __name__ == "__main__":
    main()
