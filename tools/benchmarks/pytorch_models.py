"""Times whole models and layers with Kukri, beside stock PyTorch in the same mode. It needs the kukri package."""

import argparse
import multiprocessing
import statistics
import sys
import time
from multiprocessing.synchronize import Barrier, Lock

import torch
from model_cases import CASES, Step

ROUNDS = 7
ROUND_SECONDS = 0.05
MOST_COMPILING_SECONDS = 900


def microseconds(step: Step, calls: int, host_only: bool) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        step()
    if not host_only:
        torch.cuda.synchronize()
    return 1e6 * (time.perf_counter() - start) / calls


def peak_megabytes(step: Step) -> float:
    """Beyond what was allocated before the step."""
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    step()
    return (torch.cuda.max_memory_allocated() - before) / 2**20


def checked_steps(name: str) -> list[Step]:
    torch.manual_seed(0)
    torch.compiler.reset()
    steps = CASES[name]()
    theirs, ours = ([result.detach().float().clone() for result in step()] for step in steps)
    for expected, found in zip(theirs, ours, strict=True):
        if not (found - expected).norm() <= 0.03 * expected.norm():
            raise AssertionError(f"{name}: the results differ by {(found - expected).norm() / expected.norm():.1%}")
    return steps


def compare(name: str, steps: list[Step]) -> None:
    host_only = name.startswith("host")
    # The queue of launches must not fill, or the host would wait for the GPU.
    calls = (
        200 if host_only else max(1, round(1e6 * ROUND_SECONDS / min(microseconds(steps[0], 2, False) for _ in "ab")))
    )
    rounds = [[microseconds(step, calls, host_only) for step in steps] for _ in range(ROUNDS)]
    times, peaks = [statistics.median(each) for each in zip(*rounds, strict=True)], list(map(peak_megabytes, steps))
    print(
        f"{name}: PyTorch {times[0]:.1f} us and {peaks[0]:.0f} MiB, Kukri {times[1]:.1f} us and {peaks[1]:.0f} MiB, "
        f"{times[0] / times[1]:.3f}x",
        flush=True,
    )


def compare_in_turn(name: str, ready: Barrier, turn: Lock) -> None:
    try:
        steps = checked_steps(name)
        torch.cuda.empty_cache()
    finally:
        ready.wait()
    with turn:
        compare(name, steps)
        torch.cuda.empty_cache()


def compare_together(names: list[str]) -> bool:
    """The cases compile side by side, each in its own process. When all have, they are timed one by one."""
    context = multiprocessing.get_context("spawn")
    ready, turn = context.Barrier(len(names), timeout=MOST_COMPILING_SECONDS), context.Lock()
    processes = [context.Process(target=compare_in_turn, args=(name, ready, turn), name=name) for name in names]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return all(process.exitcode == 0 for process in processes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"any of {', '.join(CASES)}")
    parser.add_argument("--jobs", type=int, default=9, help="how many cases compile at once (default: %(default)s)")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case named {', '.join(unknown)}")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    # Neighbours in the list need similar amounts of memory, so they go to different batches.
    batches = -(-len(options.cases) // options.jobs)
    passed = [compare_together(options.cases[i::batches]) for i in range(batches)]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
