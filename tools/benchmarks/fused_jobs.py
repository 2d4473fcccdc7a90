"""Times fused jobs beside the product alone and beside their peers. It needs the kukri package."""

import argparse
import ctypes
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import torch
from fused_cases import JOBS, with_config
from kukri import _c_api as c
from pytorch_cases import assert_near, normal
from replay import Contender, time_in_turns
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

ROOT = Path(__file__).resolve().parents[2]


@cache
def workspace() -> torch.Tensor:
    return torch.empty(2**32, dtype=torch.uint8, device="cuda")


def run(args: c.GemmArgs) -> None:
    args.stream = torch.cuda.current_stream().cuda_stream
    args.workspace, args.workspace_bytes = workspace().data_ptr(), len(workspace())
    c.check(c.library.kukri_gemm(ctypes.byref(args)))


def chosen_config(args: c.GemmArgs) -> bytes:
    text = ctypes.c_char_p()
    c.check(c.library.kukri_ranked_config(args, 0, text))
    return text.value or b""


def compare(name: str, configs: list[bytes]) -> None:
    """Each job moves several times as much as L2 holds, or is bound by arithmetic, so one set of operands will do."""
    job = JOBS[name]()
    ours = [job.fused, *(with_config(job.fused, config) for config in configs)]
    alone = [job.alone] if job.alone else []
    with ThreadPoolExecutor() as compilers:
        list(compilers.map(lambda args: c.check(c.library.kukri_prepare(ctypes.byref(args), None)), ours + alone))
    for args in ours:
        job.output.zero_()
        run(args)
        job.verify()

    peers: dict[str, Contender] = {"the product alone": [partial(run, job.alone)]} if job.alone else {}
    peers |= {peer: [call] for peer, call in job.peers.items()}
    times = time_in_turns([*peers.values(), *([partial(run, args)] for args in ours)])
    theirs = times[: len(peers)]
    print(f"{name}: " + ", ".join(f"{peer} {time:.1f} us" for peer, time in zip(peers, theirs, strict=True)))
    for time, config in zip(times[len(peers) :], [chosen_config(job.fused), *configs], strict=True):
        print(f"  {time:.1f} us", *(f"{peer / time:.3f}x" for peer in theirs), config.decode(), sep="  ", flush=True)


def compare_attention(module: Path, heads: int, tokens: int, causal: bool) -> None:
    attend = ctypes.CDLL(str(module)).attend
    attend.argtypes = [*[ctypes.c_void_p] * 4, ctypes.c_int, ctypes.c_int, ctypes.c_bool, ctypes.c_void_p]
    attend.restype = ctypes.c_bool
    tensors = [normal(1, heads, tokens, 128) for _ in "qkvo"]

    def ours() -> None:
        stream = torch.cuda.current_stream().cuda_stream
        if not attend(*(tensor.data_ptr() for tensor in tensors), heads, tokens, causal, stream):
            raise RuntimeError("the attention kernel could not be launched")

    def peer() -> torch.Tensor:
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            return functional.scaled_dot_product_attention(tensors[0], tensors[1], tensors[2], is_causal=causal)

    ours()
    assert_near(tensors[3], peer())
    theirs, time = time_in_turns([[peer], [ours]])
    rate = (2 if causal else 4) * heads * tokens**2 * 128 / time / 1e6
    kind = f"{'causal ' if causal else ''}attention of {heads} heads and {tokens} tokens"
    print(f"{kind}: cuDNN {theirs:.1f} us\n  {time:.1f} us  {theirs / time:.3f}x  {rate:.0f} TFLOP/s", flush=True)


def main() -> None:
    names = [*JOBS, "attention"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=names, help=f"any of {', '.join(names)}")
    parser.add_argument("--config", type=str.encode, action="append", default=[], help="a Config{...} to time as well")
    parser.add_argument("--module", type=Path, default=ROOT / "build/lib/libkukri_attention.so")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(names):
        parser.error(f"there is no job named {', '.join(unknown)}")
    for name in options.jobs:
        if name in JOBS:
            compare(name, options.config)
            continue
        for heads, tokens, causal in (64, 4096, False), (16, 16384, False), (32, 8192, True):
            compare_attention(options.module, heads, tokens, causal)


if __name__ == "__main__":
    main()
