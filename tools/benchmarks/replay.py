"""Times calls in CUDA graphs, by the method of docs/performance.md."""

import statistics
import time
from collections.abc import Callable, Sequence

import torch

REPLAY_MICROSECONDS = 4000
REPLAYS = 9
REST_SECONDS = 0.008

Contender = Sequence[Callable[[], object]]
"""The same call on each set of operands."""


class Replay:
    """A CUDA graph of calls on successive sets."""

    def __init__(self, contender: Contender, calls: int) -> None:
        self.calls = calls
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(torch.cuda.Stream()):
            self.graph.capture_begin()
            for i in range(calls):
                contender[i % len(contender)]()
            self.graph.capture_end()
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


def time_in_turns(contenders: list[Contender]) -> list[float]:
    """The median microseconds per call of each."""
    replays = []
    for contender in contenders:
        contender[0]()
        calls = max(1, round(REPLAY_MICROSECONDS / Replay(contender, 4).microseconds()))
        replays.append(Replay(contender, calls))
    rounds = [[replay.microseconds() for replay in replays] for _ in range(REPLAYS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]
