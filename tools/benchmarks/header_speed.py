"""Times the header's gemm(), as nvcc builds it, beside the run-time library. It needs the kukri package."""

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
from pytorch_cases import normal
from replay import time_in_turns

ROOT = Path(__file__).resolve().parents[2]


def load_header_gemm(path: Path) -> Callable[[Tensors], None]:
    function = ctypes.CDLL(str(path)).header_gemm
    function.argtypes = [*[ctypes.c_void_p] * 3, *[ctypes.c_int] * 3, *[ctypes.c_void_p] * 2, ctypes.c_size_t]
    function.restype = ctypes.c_bool
    workspace = torch.empty(512 << 20, dtype=torch.uint8, device="cuda")

    def header_gemm(tensors: Tensors) -> None:
        a, b, d = (tensors[name] for name in "abd")
        stream = torch.cuda.current_stream().cuda_stream
        pointers = a.data_ptr(), b.data_ptr(), d.data_ptr()
        if not function(*pointers, *d.shape, len(b), stream, workspace.data_ptr(), len(workspace)):
            raise RuntimeError(f"gemm() failed for {tuple(a.shape)} by {tuple(b.shape)}")

    return header_gemm


def compare(header_gemm: Callable[[Tensors], None], m: int, n: int, k: int) -> float:
    """The library's time over the header's. Both must give the same bits."""
    copies = 1 + 3 * torch.cuda.get_device_properties().L2_cache_size // (2 * (m * k + k * n + m * n))
    sets: list[Tensors] = [{"a": normal(m, k), "b": normal(n, k).T, "d": normal(m, n)} for _ in range(copies)]
    other: Tensors = {**sets[0], "d": normal(m, n)}
    launch(sets[0], ())
    header_gemm(other)
    torch.testing.assert_close(other["d"], sets[0]["d"], rtol=0, atol=0)
    library, header = time_in_turns(
        [[partial(launch, each, ()) for each in sets], [partial(header_gemm, each) for each in sets]]
    )
    return library / header


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--module", type=Path, default=ROOT / "build/lib/libkukri_header_gemm.so")
    header_gemm = load_header_gemm(parser.parse_args().module)
    ratios: dict[str, dict[str, float]] = defaultdict(dict)
    with (ROOT / "tools/profiler/serving.csv").open() as table:
        for row in csv.DictReader(table):
            ratios[row["suite"]][row["name"]] = compare(header_gemm, *(int(row[extent]) for extent in "mnk"))
    for suite, each in ratios.items():
        worst = min(each, key=each.__getitem__)
        print(
            f"{suite}: geometric mean {statistics.geometric_mean(each.values()):.3f}, worst {each[worst]:.3f} ({worst})"
        )


if __name__ == "__main__":
    main()
