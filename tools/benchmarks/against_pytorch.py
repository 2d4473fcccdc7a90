"""Times groups, epilogues, scales and quantised weights beside PyTorch. It needs the kukri package."""

import argparse
import ctypes
import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import torch
from kukri import _c_api as c
from kukri._arguments import Settings, arguments
from kukri._launch import launch
from pytorch_cases import CASES, Case, assert_near
from replay import Contender, time_in_turns


def ranked_config(case: Case, rank: int) -> bytes:
    text = ctypes.c_char_p()
    c.check(c.library.kukri_ranked_config(arguments(case.tensors, case.settings), rank, text))
    return text.value or b""


def verify(case: Case, settings: Settings) -> None:
    d, expected = case.tensors["d"], case.expected().float()
    d.fill_(math.nan)
    launch(case.tensors, settings)
    assert_near(d.float(), expected)


def compare(name: str, ranks: int, named: list[bytes]) -> None:
    case = CASES[name]()
    size = sum(tensor.numel() * tensor.element_size() for tensor in case.tensors.values())
    sets = [case, *(CASES[name]() for _ in range(3 * torch.cuda.get_device_properties().L2_cache_size // size))]
    configs = [ranked_config(case, rank) for rank in range(ranks)] + named
    variants = [case.settings, *((*case.settings, ("config", config)) for config in configs[1:])]
    with ThreadPoolExecutor() as compilers:
        list(compilers.map(partial(launch, case.tensors), variants))
    for settings in variants:
        verify(case, settings)

    peers: list[Contender] = [[each.peers[peer] for each in sets] for peer in case.peers]
    times = time_in_turns(peers + [[partial(launch, each.tensors, v) for each in sets] for v in variants])
    theirs, ours = times[: len(peers)], times[len(peers) :]
    print(f"{name}: " + ", ".join(f"{peer} {time:.1f} us" for peer, time in zip(case.peers, theirs, strict=True)))
    for time, config in zip(ours, configs, strict=True):
        print(f"  {time:.1f} us", *(f"{peer / time:.3f}x" for peer in theirs), config.decode(), sep="  ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"any of {', '.join(CASES)}")
    parser.add_argument("--ranks", type=int, default=1, help="how many of the library's best guesses to time")
    parser.add_argument("--config", type=str.encode, action="append", default=[], help="a Config{...} to time as well")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case named {', '.join(unknown)}")
    for name in options.cases:
        compare(name, max(1, options.ranks), options.config)


if __name__ == "__main__":
    main()
