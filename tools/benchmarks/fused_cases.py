"""The jobs of fused_jobs.py, which go through the C API. Each function makes one set of random operands."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import nearest_triton
import torch
from kukri import _c_api as c
from kukri._arguments import Settings, Tensors, arguments
from kukri._grouped import ALONG_M
from pytorch_cases import SILU, Peers, assert_near, normal
from torch.nn import functional

ALONG_K: Settings = (("grouping", 2),)
BF16, F32, S32 = 2, 3, 10
ARG_MIN, LOG_SUM_EXP, PICK = 6, 7, 8


class Job(NamedTuple):
    fused: c.GemmArgs
    alone: c.GemmArgs | None
    """The same product, with nothing fused."""
    peers: Peers
    output: torch.Tensor
    verify: Callable[[], None]
    """It also keeps the tensors alive."""


def indices(tensor: torch.Tensor) -> c.Indices:
    return c.Indices(tensor.data_ptr(), tensor.element_size())


def vector(tensor: torch.Tensor, layout: int = c.PER_ROW) -> c.Tensor:
    return c.Tensor(tensor.data_ptr(), S32 if tensor.dtype == torch.int32 else F32, layout)


def reduce_instead(args: c.GemmArgs, *reductions: c.Reduction) -> None:
    args.d = c.Tensor()
    args.reductions, args.reduction_count = (c.Reduction * len(reductions))(*reductions), len(reductions)


def layer(m: int, n: int, k: int) -> Tensors:
    return {"a": normal(m, k), "b": (normal(n, k) * k**-0.5).T, "d": normal(m, n)}


def route(experts: int, slots: int, each: int = 8) -> tuple[torch.Tensor, torch.Tensor]:
    """Every token has `each` slots. Returns the token of each slot, and where each expert's slots end."""
    torch.manual_seed(1)
    chosen = torch.multinomial((0.2 + torch.rand(experts)).expand(slots // each, -1), each).flatten()
    ends = torch.bincount(chosen, minlength=experts).cumsum(0)
    return (chosen.argsort(stable=True) // each).cuda(), ends.to("cuda", torch.int32)


def gather(experts: int, m: int, n: int, k: int) -> Job:
    tokens, ends = route(experts, m)
    x, w = normal(m // 8, k), normal(experts, n, k).mT
    tensors = {"a": x[tokens], "b": w, "d": normal(m, n), "groups": ends}
    fused = arguments(tensors, ALONG_M)
    fused.a.data, fused.a_steps = x.data_ptr(), c.OperandSteps(indices(tokens), len(x))
    peers: Peers = {"index, then _grouped_mm": lambda: torch._grouped_mm(x[tokens], w, ends)}
    return Job(
        fused,
        arguments(tensors, ALONG_M),
        peers,
        tensors["d"],
        lambda: assert_near(tensors["d"], *(p() for p in peers.values())),
    )


def scatter(experts: int, m: int, n: int, k: int, term: int = 0) -> Job:
    tokens, ends = route(experts, m)
    weights, y = torch.rand(m, device="cuda"), normal(m // 8, n)
    tensors = {"a": normal(m, k), "b": normal(experts, n, k).mT, "d": normal(m, n), "groups": ends}
    fused = arguments(tensors, ALONG_M)
    fused.d.data, fused.d_scale = y.data_ptr(), vector(weights)
    fused.scatter, fused.scatter_extent, fused.scatter_term = indices(tokens), len(y), term

    def peer() -> torch.Tensor:
        rows = torch._grouped_mm(tensors["a"], tensors["b"], ends) * weights[:, None]
        return torch.zeros(y.shape, device="cuda").index_add_(0, tokens, rows).bfloat16()

    return Job(
        fused, arguments(tensors, ALONG_M), {"_grouped_mm, then index_add": peer}, y, lambda: assert_near(y, peer())
    )


def weight_gradient(experts: int, m: int, n: int, k: int) -> Job:
    tokens, ends = route(experts, k)
    gradient, x = normal(k, m).T, normal(k // 8, n)
    tensors = {"a": gradient, "b": x[tokens], "d": normal(experts, m, n), "groups": ends}
    fused = arguments(tensors, ALONG_K)
    fused.b.data, fused.b_steps = x.data_ptr(), c.OperandSteps(indices(tokens), len(x), 1)

    def verify() -> None:
        first = int(ends[-2])
        assert_near(tensors["d"][-1], gradient[:, first:] @ x[tokens[first:]])

    return Job(fused, arguments(tensors, ALONG_K), {}, tensors["d"], verify)


def scale_along_k(m: int, n: int, k: int) -> Job:
    tensors, scales = layer(m, n, k), torch.rand(k, device="cuda")
    fused = arguments(tensors, ())
    fused.a_steps.k_scale = vector(scales)
    peers: Peers = {"multiply, then mm": lambda: (tensors["a"] * scales.bfloat16()) @ tensors["b"]}
    return Job(
        fused,
        arguments(tensors, ()),
        peers,
        tensors["d"],
        lambda: assert_near(tensors["d"], (tensors["a"] * scales).bfloat16() @ tensors["b"]),
    )


def cross_entropy(m: int, n: int, k: int) -> Job:
    tensors, labels = layer(m, n, k), torch.randint(n, (m,), device="cuda")
    totals, picked = torch.empty(2, m, device="cuda")
    fused = arguments(tensors, ())
    reduce_instead(fused, c.Reduction(LOG_SUM_EXP, vector(totals)), c.Reduction(PICK, vector(picked), indices(labels)))

    def peer() -> torch.Tensor:
        return functional.cross_entropy(tensors["a"] @ tensors["b"], labels, reduction="none")

    def verify() -> None:
        losses = functional.cross_entropy(
            tensors["a"][-256:].float() @ tensors["b"].float(), labels[-256:], reduction="none"
        )
        torch.testing.assert_close((totals - picked)[-256:], losses, rtol=0, atol=1e-3)
        torch.testing.assert_close(totals - picked, peer().float(), rtol=2**-5, atol=0)

    return Job(fused, arguments(tensors, ()), {"mm, then cross_entropy": peer}, totals, verify)


def nearest_centre(m: int, n: int, k: int) -> Job:
    points, centres = normal(m, k), normal(n, k)
    squares, nearest = centres.float().square().sum(1), torch.empty(m, dtype=torch.int32, device="cuda")
    fused = arguments({"a": points, "b": centres.T, "d": points}, (("n", n), ("alpha", (-2, 0))))
    fused.bias = vector(squares, c.PER_COLUMN)
    reduce_instead(fused, c.Reduction(ARG_MIN, vector(nearest)))
    peers = nearest_triton.variants(points, centres, squares)

    def verify() -> None:
        def distances(chosen: torch.Tensor) -> torch.Tensor:
            return (points.float() - centres[chosen]).square().sum(1)

        torch.testing.assert_close(distances(nearest), distances(next(iter(peers.values()))()), rtol=1e-4, atol=0)

    return Job(fused, None, peers, nearest, verify)


def rotary(m: int, n: int, k: int) -> Job:
    """Five heads in six are turned, as in Llama 3."""
    tensors, turned = layer(m, n, k), n * 5 // 6
    positions = torch.arange(m, dtype=torch.int32, device="cuda")
    frequencies = 500000 ** (-torch.arange(64, device="cuda") / 64)
    fused = arguments(tensors, (("rotary_head", 128), ("rotary_columns", turned)))
    fused.rotary_positions, fused.rotary_frequencies = vector(positions), frequencies.data_ptr()

    def verify() -> None:
        expected = tensors["a"].float() @ tensors["b"].float()
        first, second = expected[:, :turned].unflatten(1, (-1, 2, 64)).unbind(2)
        angles = positions[:, None, None] * frequencies
        halves = first * angles.cos() - second * angles.sin(), second * angles.cos() + first * angles.sin()
        expected[:, :turned] = torch.stack(halves, 2).flatten(1)
        assert_near(tensors["d"].float(), expected)

    return Job(fused, arguments(tensors, ()), {}, tensors["d"], verify)


def swiglu_to_fp8(m: int, n: int, k: int) -> Job:
    tensors = layer(m, n, k) | {"up": (normal(n, k) * k**-0.5).T}
    narrow, scales = normal(m, n, dtype=torch.float8_e4m3fn), torch.empty(n // 128, m, device="cuda").T
    settings = (("activation", SILU),)

    def verify() -> None:
        gate, up = (tensors["a"].float() @ tensors[name].float() for name in ("b", "up"))
        found = narrow.float().unflatten(1, (-1, 128)) * scales[..., None]
        torch.testing.assert_close(found.flatten(1), functional.silu(gate) * up, rtol=2**-4, atol=1e-3)

    return Job(
        arguments(tensors | {"d": narrow, "d_block_scales": scales}, settings),
        arguments(tensors, settings),
        {},
        scales,
        verify,
    )


def with_config(args: c.GemmArgs, config: bytes) -> c.GemmArgs:
    """It points into `args`, which must outlive it."""
    copy = c.GemmArgs()
    ctypes.memmove(ctypes.byref(copy), ctypes.byref(args), ctypes.sizeof(args))
    copy.config = config
    return copy


JOBS: dict[str, Callable[[], Job]] = {
    "gather": partial(gather, 32, 32768, 1536, 2048),
    "scatter": partial(scatter, 32, 32768, 2048, 768),
    "scatter-bf16": partial(scatter, 32, 32768, 2048, 768, BF16),
    "weight-gradient": partial(weight_gradient, 32, 1536, 2048, 32768),
    "scale-along-k": partial(scale_along_k, 4096, 4096, 4096),
    "cross-entropy": partial(cross_entropy, 8192, 128256, 4096),
    "nearest-centre": partial(nearest_centre, 2**20, 4096, 128),
    "rotary": partial(rotary, 4096, 6144, 4096),
    "swiglu-to-fp8": partial(swiglu_to_fp8, 4096, 14336, 4096),
}
