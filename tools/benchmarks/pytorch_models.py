"""Times whole layers, and the host's share of a call, beside PyTorch. It needs the kukri package."""

import statistics
import time
from collections.abc import Callable

import kukri
import torch
from pytorch_cases import assert_near, normal
from replay import time_in_turns
from torch import Tensor
from torch.nn import functional


def report(name: str, theirs: float, ours: float) -> None:
    print(f"{name}: PyTorch {theirs:.1f} us, Kukri {ours:.1f} us, {theirs / ours:.3f}x", flush=True)


def llama_mlp() -> None:
    x, both, down = normal(4096, 4096), normal(28672, 4096) / 64, normal(4096, 14336) / 120
    gate, up = both.chunk(2)

    @torch.compile
    def apart(x: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> Tensor:
        return functional.linear(functional.silu(functional.linear(x, gate)) * functional.linear(x, up), down)

    def ours() -> Tensor:
        return kukri.linear(kukri.linear(x, gate, up=up, activation="silu"), down)

    assert_near(ours(), apart(x, gate, up, down))
    report("Llama-3-8B MLP, compiled", *time_in_turns([[lambda: apart(x, gate, up, down)], [ours]]))


def gpt2_output_layer() -> None:
    x, weight, grad = normal(4096, 768), normal(50257, 768) / 28, normal(4096, 50257)

    def step(linear: Callable[[Tensor, Tensor], Tensor]) -> tuple[Tensor, ...]:
        leaves = x.detach().requires_grad_(), weight.detach().requires_grad_()
        y = linear(*leaves)
        return y.detach(), *torch.autograd.grad(y, leaves, grad)

    for ours, theirs in zip(step(kukri.linear), step(functional.linear), strict=True):
        assert_near(ours, theirs)
    times = time_in_turns([[lambda: step(functional.linear)], [lambda: step(kukri.linear)]])
    report("GPT-2 output layer, forward and backward", *times)


def expert_layer(experts: int, tokens: int, hidden: int, width: int) -> None:
    """The second expert gets no tokens."""
    shares = 0.2 + torch.rand(experts, generator=torch.manual_seed(1))
    shares[1] = 0
    counts = torch.bincount(torch.multinomial(shares, tokens, replacement=True), minlength=experts)
    ends = counts.cumsum(0).to("cuda", torch.int32)
    x, grad = normal(tokens, hidden), normal(tokens, hidden)
    up, down = normal(experts, width, hidden) * hidden**-0.5, normal(experts, hidden, width) * width**-0.5

    def one_by_one(a: Tensor, b: Tensor, _: Tensor) -> Tensor:
        return torch.cat([rows @ matrix for rows, matrix in zip(a.split(counts.tolist()), b.unbind(), strict=True)])

    def step(grouped_mm: Callable[[Tensor, Tensor, Tensor], Tensor]) -> tuple[Tensor, ...]:
        leaves = [tensor.detach().requires_grad_() for tensor in (x, up, down)]
        y = grouped_mm(functional.silu(grouped_mm(leaves[0], leaves[1].mT, ends)), leaves[2].mT, ends)
        return y.detach(), *torch.autograd.grad(y, leaves, grad)

    for ours, theirs in zip(step(kukri.grouped_mm), step(one_by_one), strict=True):
        assert_near(ours, theirs)
    times = time_in_turns([[lambda: step(torch._grouped_mm)], [lambda: step(kukri.grouped_mm)]])
    report(f"{experts} experts of {hidden} x {width} on {tokens} tokens, forward and backward", *times)


def host_time() -> None:
    a, b, calls = normal(256, 256), normal(256, 256), 500

    def microseconds(multiply: Callable[[Tensor, Tensor], Tensor]) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            multiply(a, b)
        return 1e6 * (time.perf_counter() - start) / calls

    rounds = [(microseconds(torch.mm), microseconds(kukri.matmul)) for _ in range(21)]
    report("Host time of a product", *map(statistics.median, zip(*rounds, strict=True)))


if __name__ == "__main__":
    host_time()
    llama_mlp()
    gpt2_output_layer()
    expert_layer(128, 32768, 2048, 768)
    expert_layer(128, 1024, 2048, 768)
    expert_layer(8, 8192, 4096, 14336)
