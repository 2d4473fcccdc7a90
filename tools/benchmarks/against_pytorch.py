"""Times grouped GEMM beside torch._grouped_mm, by the method of docs/performance.md."""

import argparse
import ctypes
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch

REPLAY_MICROSECONDS = 4000
REPLAYS = 9
REST_SECONDS = 0.008


class Experts(NamedTuple):
    """A layer of a mixture of experts. Each one's weights are several times the size of L2, so none stay there."""

    groups: int
    tokens: int
    n: int
    k: int


PROBLEMS = [Experts(8, 8192, 14336, 4096), Experts(128, 32768, 1536, 2048), Experts(128, 1024, 1536, 2048)]


class Replay:
    """A CUDA graph of some calls."""

    def __init__(self, call: Callable[[], object], calls: int) -> None:
        self.calls = calls
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            for _ in range(calls):
                call()
        self.graph.replay()

    def microseconds(self) -> float:
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda.synchronize()
        time.sleep(REST_SECONDS)
        start.record()
        self.graph.replay()
        stop.record()
        stop.synchronize()
        return float(1000 * start.elapsed_time(stop) / self.calls)


def time_in_turns(contenders: list[Callable[[], object]]) -> list[float]:
    """The median microseconds per call of each."""
    calls = max(1, round(REPLAY_MICROSECONDS / Replay(contenders[0], 1).microseconds()))
    replays = [Replay(contender, calls) for contender in contenders]
    rounds = [[replay.microseconds() for replay in replays] for _ in range(REPLAYS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def compare(problem: Experts, bridge: ctypes.CDLL, ranks: int) -> None:
    groups, tokens, n, k = problem
    torch.manual_seed(1)
    chosen = torch.multinomial(0.2 + torch.rand(groups), tokens, replacement=True)
    ends = torch.bincount(chosen, minlength=groups).cumsum(0).to("cuda", torch.int32)
    a = torch.randn(tokens, k, device="cuda", dtype=torch.bfloat16)
    b = torch.randn(groups, n, k, device="cuda", dtype=torch.bfloat16).transpose(1, 2)
    d = torch.empty(tokens, n, device="cuda", dtype=torch.bfloat16)
    workspace = torch.empty(256 << 20, device="cuda", dtype=torch.uint8)

    def peer() -> torch.Tensor:
        return torch._grouped_mm(a, b, ends)

    def ours(rank: int) -> str:
        text: str = bridge.grouped_gemm(
            *(ctypes.c_void_p(tensor.data_ptr()) for tensor in (a, ends, b, d)),
            *problem,
            rank,
            ctypes.c_void_p(workspace.data_ptr()),
            ctypes.c_size_t(workspace.numel()),
            ctypes.c_void_p(torch.cuda.current_stream().cuda_stream),
        ).decode()
        if text.startswith("error"):
            raise SystemExit(text)
        return text

    expected = peer()
    configs = []
    for rank in range(ranks):
        d.fill_(float("nan"))
        configs.append(ours(rank))
        torch.testing.assert_close(d, expected, rtol=2**-7, atol=0.01)
    theirs, *times = time_in_turns([peer, *(partial(ours, rank) for rank in range(ranks))])
    print(f"{groups} experts, {tokens} tokens, N {n}, K {k}: PyTorch {theirs:.1f} us")
    for microseconds, config in zip(times, configs, strict=True):
        print(f"  {microseconds:.1f} us  {theirs / microseconds:.3f}x  {config}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bridge", type=Path, default=Path("build/lib/libkukri_benchmark_bridge.so"))
    parser.add_argument("--ranks", type=int, default=1, help="how many of the library's best guesses to time")
    arguments = parser.parse_args()
    bridge = ctypes.CDLL(str(arguments.bridge.resolve()))
    bridge.grouped_gemm.restype = ctypes.c_char_p
    for problem in PROBLEMS:
        compare(problem, bridge, arguments.ranks)


if __name__ == "__main__":
    main()
