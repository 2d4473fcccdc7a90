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
