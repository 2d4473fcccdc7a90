"""A SwiGLU block whose hidden features are divided among ranks, checked against PyTorch's on one rank.

torchrun --standalone --nproc-per-node=2 examples/pytorch/tensor_parallel.py
"""

import argparse
import os

import kukri
import torch
from torch import Tensor, distributed
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor, Replicate, Shard
from torch.nn import functional


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="nccl", help="gloo lets ranks share a GPU")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--width", type=int, default=512)
    options = parser.parse_args()
    if options.device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    distributed.init_process_group(options.backend)
    rank, ranks, width = distributed.get_rank(), distributed.get_world_size(), options.width
    mesh = init_device_mesh(options.device, (ranks,))

    # Every rank draws the same tensors, and keeps its part of the weights.
    torch.manual_seed(0)
    shapes = (2, 5, width), (2 * width, width), (2 * width, width), (width, 2 * width), (width,)
    whole = [(torch.randn(shape, device=options.device) / shape[-1] ** 0.5).requires_grad_() for shape in shapes]
    cuts = None, 0, 0, 1, None

    def part(tensor: Tensor, cut: int | None) -> Tensor:
        return tensor if cut is None else tensor.chunk(ranks, cut)[rank]

    leaves = [part(tensor, cut).detach().clone().requires_grad_() for tensor, cut in zip(whole, cuts, strict=True)]
    x, gate, up, down, bias = (
        DTensor.from_local(leaf, mesh, [Replicate() if cut is None else Shard(cut)])
        for leaf, cut in zip(leaves, cuts, strict=True)
    )

    # The first layer needs no communication. The second gives partial sums, which one all-reduce adds.
    hidden = kukri.linear(x, gate, up=up, activation="silu")
    y = kukri.linear(hidden, down, bias)
    assert isinstance(y, DTensor)
    assert ranks == 1 or y.placements[0].is_partial()
    output = y.full_tensor()

    x0, gate0, up0, down0, bias0 = whole
    expected = functional.linear(functional.silu(x0 @ gate0.T) * (x0 @ up0.T), down0, bias0)
    torch.testing.assert_close(output, expected)
    gradients = torch.autograd.grad(output.square().sum(), leaves), torch.autograd.grad(expected.square().sum(), whole)
    for ours, theirs, cut in zip(*gradients, cuts, strict=True):
        torch.testing.assert_close(ours, part(theirs, cut))
    print(f"Rank {rank}: the outputs and the gradients agree.")
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
