"""Packed weights are only used as what their header says, which a warm call knows without reading it."""

import contextlib
import dataclasses
import gc

import pytest
import torch
from python_setup import DEVICE, kukri

N, K = 6, 256


def pack(weight_type="uint4", dtype=torch.bfloat16, n=N, k=K, group_size=128):
    """Every weight is 3, and each choice gives the same number of bytes."""
    values = torch.full((n, k // 2), 0x33, dtype=torch.uint8, device=DEVICE)
    scales = torch.ones(n, 2 if group_size else 1, dtype=dtype, device=DEVICE)
    zeros = torch.zeros_like(scales, dtype=torch.int8 if weight_type == "int4" else torch.uint8)
    return kukri.pack_weight(values, scales, zeros, weight_type=weight_type, group_size=group_size)


def run(weight, function=kukri.quantized_linear):
    assert function(torch.ones(2, K, dtype=torch.bfloat16, device=DEVICE), weight).eq(3 * K).all()


@pytest.fixture
def reads(monkeypatch):
    """A list that grows whenever a header is read."""
    done, read = [], kukri._headers.read
    monkeypatch.setattr(kukri._headers, "read", lambda data: done.append(1) or read(data))
    return done


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"weight_type": "int4"}, "256 int4"),
        ({"dtype": torch.float16}, "torch.float16"),
        ({"n": 16}, "16 x 256"),
        ({"k": 200}, "6 x 200"),
        ({"group_size": 0}, "groups of 0"),
    ],
)
def test_fields_that_disagree_with_the_header(other, words):
    good = pack()
    bad = dataclasses.replace(good, data=pack(**other).data)
    with pytest.raises(ValueError, match=f"header of the weight says .*{words}.* but the layer takes 6 x 256 uint4"):
        run(bad)
    with pytest.raises(ValueError, match=f"header of up says .*{words}"):
        run(bad, lambda x, up: kukri.quantized_linear(x, good, up=up))


@pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.inference_mode])
@pytest.mark.parametrize("compiled", [False, True])
def test_data_that_is_overwritten(reads, mode, compiled):
    torch.compiler.reset()
    function = kukri.quantized_linear
    function = torch.compile(function, fullgraph=True, backend="aot_eager") if compiled else function
    with mode():
        weight, module = pack(), torch.nn.Module()
        module.register_buffer("weight", weight.data)
        run(weight, function)
        assert not reads
        module.load_state_dict({"weight": pack("int4").data})
        with pytest.raises(ValueError, match="says 6 x 256 int4"):
            run(weight, function)
        weight.data.zero_()
        with pytest.raises(ValueError, match="do not start with the header"):
            run(weight, function)
        module.load_state_dict({"weight": pack().data})
        reads.clear()
        run(weight, function)
        run(weight, function)
        assert len(reads) == 1


@pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.inference_mode])
def test_new_views_of_the_same_weights_are_warm(reads, mode):
    with mode():
        good = pack()
        stack = torch.stack([good.data, good.data, pack("int4").data])
        for expert in (0, 1, 0, 1):
            run(dataclasses.replace(good, data=stack[expert]))
        assert len(reads) == 2
        with pytest.raises(ValueError, match="says 6 x 256 int4"):
            run(dataclasses.replace(good, data=stack[2]))


def test_a_write_that_pytorch_does_not_count_leaves_no_false_refusal():
    good, data = pack(), pack("int4").data
    data.data.copy_(good.data)
    run(dataclasses.replace(good, data=data))


def test_nothing_is_read_during_capture(reads, monkeypatch):
    good = pack()
    unseen, bad = (dataclasses.replace(good, data=data) for data in (good.data.clone(), pack("int4").data))
    x = torch.ones(2, K, dtype=torch.bfloat16, device=DEVICE)
    graph = torch.cuda.CUDAGraph() if DEVICE == "cuda" else None
    if graph is None:
        monkeypatch.setattr(kukri._headers, "is_capturing", lambda data: True)
    with contextlib.nullcontext() if graph is None else torch.cuda.graph(graph):
        y = kukri.quantized_linear(x, unseen)
        with pytest.raises(ValueError, match="says 6 x 256 int4"):
            kukri.quantized_linear(x, bad)
    if graph is not None:
        graph.replay()
    assert y.eq(3 * K).all()
    assert not reads


def test_what_is_remembered_goes_with_the_weights():
    weight = pack()
    gc.collect()
    count = len(kukri._headers._seen)
    del weight
    assert len(kukri._headers._seen) == count - 1
