"""Measures how long a four-layer Llama waits for its kernels, from an empty cache. It needs the kukri package."""

import os
import tempfile
import time
from collections.abc import Callable

import kukri
import torch
from model_cases import llama, some_tokens

TOKEN_COUNTS = (1, 7, 32, 100, 256, 700, 1500, 4000)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def main() -> None:
    model = llama().eval()

    def serve() -> None:
        with torch.no_grad():
            for count in TOKEN_COUNTS:
                model(some_tokens(model, 1, count))

    serve()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as os.environ["KUKRI_CACHE_DIR"]:
        ahead = seconds(lambda: kukri.accelerate(model))
        first, second = seconds(serve), seconds(serve)
    print(f"accelerate() takes {ahead:.1f} s, and the first requests {first - second:.2f} s more than later ones")


if __name__ == "__main__":
    main()
