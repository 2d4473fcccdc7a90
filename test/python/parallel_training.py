"""Each rank of torchrun checks that a model with Kukri trains as a stock one does, under each kind of parallelism."""

import copy

import torch
from python_setup import DEVICE, assert_near, kukri, launches
from test_models import Gated, K
from torch import distributed, nn
from torch.distributed._composable.fsdp import fully_shard
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module


def sharded(model):
    for module in (*model, model):
        fully_shard(module, mesh=mesh)
    return model


def split(model):
    plan = {"gate": ColwiseParallel(), "up": ColwiseParallel(), "down": RowwiseParallel()}
    parallelize_module(model[0], mesh, plan)
    parallelize_module(model[1], mesh, RowwiseParallel(input_layouts=distributed.tensor.Replicate()))
    return model


distributed.init_process_group("gloo" if DEVICE == "cpu" else "nccl")
mesh = init_device_mesh(DEVICE, (distributed.get_world_size(),))
for wrap in (nn.parallel.DistributedDataParallel, sharded, split):
    for first in (True, False):
        torch.manual_seed(0)
        stock = nn.Sequential(Gated(), nn.Linear(K, K)).to(DEVICE)
        model, x = copy.deepcopy(stock), torch.randn(2, 3, K, device=DEVICE)
        if first:
            kukri.accelerate(model, prepare=False)
        model = wrap(model)
        assert set(kukri.accelerate(model, prepare=False).values()) == {"Kukri"}
        with launches() as seen:
            for each in (model, stock):
                each(x).square().sum().backward()
        assert len(seen) >= 4
        for ours, theirs in zip(model.parameters(), stock.parameters(), strict=True):
            assert_near(ours.grad.full_tensor() if isinstance(ours, DTensor) else ours.grad, theirs.grad)
distributed.destroy_process_group()
print("agree")
