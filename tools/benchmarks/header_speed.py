"""Times gemm() and the CUTLASS 2.x layer, as nvcc builds them, beside the run-time library. It needs kukri."""

import argparse
import csv
import ctypes
import statistics
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from kukri._arguments import Tensors
from kukri._launch import launch
from pytorch_cases import assert_near, normal
from replay import time_in_turns

ROOT = Path(__file__).resolve().parents[2]


Gemm = Callable[[Tensors], None]


def load_gemm(path: Path, name: str) -> Gemm:
    function = ctypes.CDLL(str(path))[name]
    function.argtypes = [*[ctypes.c_void_p] * 3, *[ctypes.c_int] * 3, *[ctypes.c_void_p] * 2, ctypes.c_size_t]
    function.restype = ctypes.c_bool
    workspace = torch.empty(512 << 20, dtype=torch.uint8, device="cuda")

    def gemm(tensors: Tensors) -> None:
        a, b, d = (tensors[name] for name in "abd")
        stream = torch.cuda.current_stream().cuda_stream
        pointers = a.data_ptr(), b.data_ptr(), d.data_ptr()
        if not function(*pointers, *d.shape, len(b), stream, workspace.data_ptr(), len(workspace)):
            raise RuntimeError(f"{name} failed for {tuple(a.shape)} by {tuple(b.shape)}")

    return gemm


def library_gemm(tensors: Tensors) -> None:
    launch(tensors, ())


def compare(header_gemm: Gemm, layer_gemm: Gemm, m: int, n: int, k: int) -> dict[str, float]:
    """The library's time over that of each. gemm() must give the same bits."""
    copies = 1 + 3 * torch.cuda.get_device_properties().L2_cache_size // (2 * (m * k + k * n + m * n))
    sets: list[Tensors] = [{"a": normal(m, k), "b": normal(n, k).T, "d": normal(m, n)} for _ in range(copies)]
    gemms = library_gemm, header_gemm, layer_gemm
    results = [normal(m, n) for _ in gemms]
    for gemm, d in zip(gemms, results, strict=True):
        gemm({**sets[0], "d": d})
    torch.testing.assert_close(results[1], results[0], rtol=0, atol=0)
    assert_near(results[2].float(), results[0].float())
    library, header, layer = time_in_turns([[partial(gemm, each) for each in sets] for gemm in gemms])
    return {"gemm()": library / header, "2.x": library / layer}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--module", type=Path, default=ROOT / "build/lib/libkukri_header_gemm.so")
    module = parser.parse_args().module
    gemms = load_gemm(module, "header_gemm"), load_gemm(module, "layer_gemm")
    ratios: dict[str, dict[str, float]] = defaultdict(dict)
    with (ROOT / "tools/profiler/serving.csv").open() as table:
        for row in csv.DictReader(table):
            for way, ratio in compare(*gemms, *(int(row[extent]) for extent in "mnk")).items():
                ratios[f"{way}, {row['suite']}"][row["name"]] = ratio
    for suite, each in ratios.items():
        worst = min(each, key=each.__getitem__)
        print(
            f"{suite}: geometric mean {statistics.geometric_mean(each.values()):.3f}, worst {each[worst]:.3f} ({worst})"
        )


if __name__ == "__main__":
    main()
