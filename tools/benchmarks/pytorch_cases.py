"""The problems of against_pytorch.py. Each function makes one set of random operands."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from kukri import _c_api as c
from kukri import pack_weight
from kukri._arguments import Settings, Tensors
from kukri._grouped import ALONG_M
from torch.nn import functional

GELU_TANH, SILU, U4 = 3, 4, 2

Peers = dict[str, Callable[[], torch.Tensor]]


class Case(NamedTuple):
    tensors: Tensors
    settings: Settings
    peers: Peers
    expected: Callable[[], torch.Tensor]


def normal(*shape: int, dtype: torch.dtype = torch.bfloat16) -> torch.Tensor:
    return torch.randn(*shape, device="cuda").to(dtype)


def assert_near(ours: torch.Tensor, theirs: torch.Tensor) -> None:
    torch.testing.assert_close(ours, theirs, rtol=2**-6, atol=2**-4 * theirs.std().item())


def experts(groups: int, tokens: int, n: int, k: int) -> Case:
    torch.manual_seed(1)
    chosen = torch.multinomial(0.2 + torch.rand(groups), tokens, replacement=True)
    ends = torch.bincount(chosen, minlength=groups).cumsum(0).to("cuda", torch.int32)
    a, b = normal(tokens, k), normal(groups, n, k).mT
    peer = partial(torch._grouped_mm, a, b, ends)
    tensors = {"a": a, "b": b, "d": normal(tokens, n), "groups": ends}
    return Case(tensors, ALONG_M, {"_grouped_mm": peer}, peer)


def layer(m: int, n: int, k: int) -> tuple[Tensors, Peers]:
    """The weights are scaled so that the sums, which an activation sees, have a deviation of 1."""
    a, b = normal(m, k), (normal(n, k) * k**-0.5).T
    return {"a": a, "b": b, "d": normal(m, n)}, {"plain mm": partial(torch.mm, a, b)}


def bias_gelu(m: int, n: int, k: int) -> Case:
    tensors, peers = layer(m, n, k)
    tensors["bias"] = normal(n)
    peers["cuBLASLt"] = partial(torch._addmm_activation, tensors["bias"], tensors["a"], tensors["b"], use_gelu=True)
    return Case(tensors, (("activation", GELU_TANH),), peers, peers["cuBLASLt"])


def bias_residual(m: int, n: int, k: int) -> Case:
    tensors, peers = layer(m, n, k)
    tensors |= {"bias": normal(n), "residual": normal(m, n)}
    peers["two kernels"] = lambda: torch.addmm(tensors["bias"], tensors["a"], tensors["b"]) + tensors["residual"]
    return Case(tensors, (), peers, peers["two kernels"])


@torch.compile(dynamic=False)
def gate_halves(both: torch.Tensor) -> torch.Tensor:
    gate, up = both.chunk(2, dim=1)
    return functional.silu(gate) * up


def swiglu(m: int, n: int, k: int) -> Case:
    tensors, peers = layer(m, n, k)
    tensors["b"], tensors["up"] = tensors["b"].chunk(2, dim=1)
    tensors["d"] = normal(m, n // 2)
    peers["two kernels"] = lambda: gate_halves(peers["plain mm"]())
    return Case(tensors, (("activation", SILU),), peers, peers["two kernels"])


def scaled(size: int, in_blocks: bool) -> Case:
    a, b = normal(size, size, dtype=torch.float8_e4m3fn), normal(size, size, dtype=torch.float8_e4m3fn).T
    blocks = size // 128
    a_scale = 0.5 + torch.rand(blocks if in_blocks else 1, size, device="cuda").T
    b_scale = 0.5 + (torch.rand(blocks, blocks, device="cuda").T if in_blocks else torch.rand(1, size, device="cuda"))
    if not in_blocks:
        a_scale = a_scale.reshape(size).unsqueeze(1)
    peer = partial(torch._scaled_mm, a, b, a_scale, b_scale, out_dtype=torch.bfloat16)
    kind = "block_scales" if in_blocks else "scale"
    tensors = {"a": a, "b": b, "d": normal(size, size), f"a_{kind}": a_scale, f"b_{kind}": b_scale}
    return Case(tensors, (), {"_scaled_mm": peer}, peer)


def int4(m: int, n: int, k: int) -> Case:
    """Unsigned weights with a scale and a zero point for each 128."""
    values = torch.randint(256, (n, k // 2), device="cuda", dtype=torch.uint8)
    scales = normal(n, k // 128) * k**-0.5
    zeros = torch.randint(6, 10, scales.shape, device="cuda", dtype=torch.uint8)
    weights = torch.stack((values & 15, values >> 4), dim=2).view(n, -1, 128).bfloat16()
    dense = ((weights - zeros[..., None]) * scales[..., None]).view(n, k).T
    packed = pack_weight(values, scales, zeros).data
    a = normal(m, k)
    peer = partial(torch.mm, a, dense)
    return Case({"a": a, "b": packed, "d": normal(m, n)}, (("weights", (U4, 128, 1)),), {"bf16 mm": peer}, peer)


def gram(*shape: int) -> Case:
    x = normal(*shape)
    peer = partial(torch.matmul, x, x.mT)
    tensors = {"a": x, "b": x.mT, "d": normal(*shape[:-1], shape[-2])}
    return Case(tensors, (("d_flags", c.LOWER_HALF | c.MIRRORED),), {"matmul": peer}, peer)


CASES: dict[str, Callable[[], Case]] = {
    "groups-8": partial(experts, 8, 8192, 14336, 4096),
    "groups-128": partial(experts, 128, 32768, 1536, 2048),
    "groups-128-decode": partial(experts, 128, 1024, 1536, 2048),
    **{
        f"{make.__name__}-{model}": partial(make, *shape)
        for model, shape in {"llama": (4096, 28672, 4096), "gpt2": (8192, 3072, 768)}.items()
        for make in (bias_gelu, swiglu, bias_residual)
    },
    "fp8-rows": partial(scaled, 4096, False),
    "fp8-blocks": partial(scaled, 4096, True),
    **{f"int4-{m}": partial(int4, m, 28672, 4096) for m in (1, 16, 128)},
    "gram-8192": partial(gram, 8192, 8192),
    "gram-32x2048": partial(gram, 32, 2048, 2048),
}
