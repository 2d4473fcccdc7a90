"""Times whole models and layers with Kukri, beside stock PyTorch in the same mode. It needs the kukri package."""

import argparse
import statistics
import time

import torch
from model_cases import CASES, Step

ROUNDS = 7
ROUND_SECONDS = 0.05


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"any of {', '.join(CASES)}")
    names = parser.parse_args().cases
    if unknown := set(names) - set(CASES):
        parser.error(f"there is no case named {', '.join(unknown)}")
    for name in names:
        compare(name, checked_steps(name))


if __name__ == "__main__":
    main()
