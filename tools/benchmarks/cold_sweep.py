"""Measures how long one layer waits for the compiler as M goes from 1 to 8192. It needs the kukri package."""

import os
import tempfile
import time
from pathlib import Path

import kukri
import torch
from pytorch_cases import assert_near, normal

STALL_SECONDS = 0.05


def sweep(cache: Path) -> None:
    x, weight = normal(8192, 4096), normal(6144, 4096) / 64
    expected = x @ weight.T
    stalls = {}
    for m in range(1, len(x) + 1):
        torch.cuda.synchronize()
        start = time.perf_counter()
        y = kukri.linear(x[:m], weight)
        if (seconds := time.perf_counter() - start) > STALL_SECONDS:
            stalls[m] = seconds
        assert_near(y, expected[:m])
    print(f"{len(stalls)} stalls, of {sum(stalls.values()):.1f} s in all, at M =", *stalls)
    print(f"{len(list(cache.iterdir()))} programs in the cache, counting passes")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KUKRI_CACHE_DIR"] = folder
        sweep(Path(folder))
