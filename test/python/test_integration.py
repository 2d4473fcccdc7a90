"""The functions under torch.compile, CUDA graphs, streams and torch.distributed."""

import os
import re
import subprocess
import sys

import pytest
import torch
from python_setup import DEVICE, ROOT, assert_near, assert_same_gradients, kukri

needs_gpu = pytest.mark.skipif(DEVICE != "cuda", reason="there is no GPU")


@pytest.mark.skipif("KUKRI_TORCH" not in os.environ, reason="this is not the run on the oldest or the newest PyTorch")
def test_this_is_the_pytorch_that_the_package_names():
    (oldest,) = re.findall(r'"torch>=([0-9.]+)"', (ROOT / "pyproject.toml").read_text())
    (newest,) = re.findall(rf"PyTorch from {oldest} to ([0-9]+\.[0-9]+)", (ROOT / "docs" / "python.md").read_text())
    assert torch.__version__.startswith({"oldest": oldest, "newest": newest}[os.environ["KUKRI_TORCH"]] + ".")


def test_compiles_into_one_graph_with_its_backward_pass(randn):
    def model(x, weight, experts, offs):
        hidden = kukri.linear(x, weight, activation="relu").flatten(0, 1)
        return kukri.matmul(kukri.grouped_mm(hidden, experts.mT, offs), weight)

    leaves = randn(2, 5, 12, grad=True), randn(6, 12, grad=True), randn(2, 6, 6, grad=True)
    offs = torch.tensor([4, 10], dtype=torch.int32, device=DEVICE)
    compiled = torch.compile(
        model, fullgraph=True, dynamic=True, backend="inductor" if DEVICE == "cuda" else "aot_eager"
    )
    assert_same_gradients(compiled(*leaves, offs), model(*leaves, offs), leaves)


def test_the_ops_without_a_backward_pass_compile_too(randn):
    packed = kukri.pack_weight(randn(6, 64).to(torch.uint8), randn(6, 1, dtype=torch.bfloat16))

    def model(x, scale):
        y = kukri.quantized_linear(x, packed).to(torch.float8_e4m3fn)
        z = kukri.scaled_mm(y, y.T, scale, scale)
        return kukri.fused_mm(z, z.T, "x + scale", {"scale": scale})

    arguments = randn(4, 128, dtype=torch.bfloat16), randn()
    assert torch.equal(torch.compile(model, fullgraph=True, backend="aot_eager")(*arguments), model(*arguments))


@needs_gpu
def test_a_graph_replays_on_new_data_with_its_own_workspace(randn):
    a, b = randn(301, 4099, dtype=torch.float16), randn(4099, 1027, dtype=torch.float16)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        d = kukri.matmul(a, b)
    a.normal_()
    graph.replay()
    assert_near(d, a.float() @ b.float(), 2**-10)


@needs_gpu
def test_the_current_stream_is_used(randn):
    a = randn(10, 12)
    kukri.matmul(a, a.T)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        assert kukri.matmul(a.fill_(1), a.T).eq(12).all()


def run_ranks(ranks, script, *arguments):
    command = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command += [f"--nproc-per-node={ranks}", ROOT / "test" / "python" / "run_rank.py", script, *arguments]
    paths = os.pathsep.join([str(ROOT / "test" / "python"), *sys.path])
    result = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": paths}, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("agree") == ranks


@pytest.mark.parametrize(("ranks", "backend"), [(2, "gloo"), pytest.param(1, "nccl", marks=needs_gpu)])
def test_the_tensor_parallel_example(ranks, backend):
    example = ROOT / "examples" / "pytorch" / "tensor_parallel.py"
    run_ranks(ranks, example, f"--backend={backend}", f"--device={DEVICE}", "--width=8")


@pytest.mark.skipif(DEVICE == "cpu" and torch.__version__ < "2.6", reason="its FSDP2 needs a GPU")
def test_a_model_trains_under_ddp_fsdp2_and_tensor_parallelism():
    run_ranks(2 if DEVICE == "cpu" else 1, ROOT / "test" / "python" / "parallel_training.py")


EXPERTS = """
import torch
from python_setup import assert_near, kukri

torch.manual_seed(0)
for ends in ([2048, 4000, 6000, 8192], [5, 5, 61, 8000], [0, 0, 0, 1], [1000, 3001, 8191, 8192]):
    torch.cuda.empty_cache()
    x = torch.randn(8192, 4096, device="cuda", dtype=torch.bfloat16, requires_grad=True)
    w = torch.randn(4, 4096, 1024, device="cuda", dtype=torch.bfloat16, requires_grad=True)
    grad = torch.randn(8192, 1024, device="cuda", dtype=torch.bfloat16)
    ours = kukri.grouped_mm(x, w, torch.tensor(ends, device="cuda", dtype=torch.int32))
    parts = [x[begin:end] @ matrix for begin, end, matrix in zip([0, *ends], ends, w)]
    theirs = torch.cat([*parts, x.new_zeros(8192 - ends[-1], 1024)])
    for got, wanted in zip(*(torch.autograd.grad(y, (x, w), grad) for y in (ours, theirs))):
        assert_near(got, wanted, 2**-7)
    del x, w, grad, ours, parts, theirs, got, wanted
"""


@needs_gpu
@pytest.mark.parametrize("allocator", ["backend:native", "backend:cudaMallocAsync", "expandable_segments:True"])
def test_the_backward_pass_of_experts_in_fresh_allocations(allocator):
    environment = os.environ | {"PYTORCH_CUDA_ALLOC_CONF": allocator}
    subprocess.run([sys.executable, "-c", EXPERTS], cwd=ROOT / "test" / "python", env=environment, check=True)
