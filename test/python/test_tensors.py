"""In any argument of any function, an unusual tensor gives what its plain equal does, or an error."""

import pytest
import torch
from python_setup import DEVICE, kukri
from torch._subclasses import FakeTensorMode
from torch.testing._internal.two_tensor import TwoTensor

M, N, K = 10, 6, 12


def ends(*values):
    return torch.tensor(values, dtype=torch.int32, device=DEVICE)


def plain_weights(randn):
    values = torch.randint(16, (N, 128), dtype=torch.uint8, device=DEVICE)
    return {"values": values, "scales": randn(N, 2, dtype=torch.bfloat16), "zero_points": values[:, :2].clone()}


def layer(randn, weight, dtype, depth):
    vectors = {name: randn(N, dtype=dtype) for name in ("bias", "up_bias")}
    matrices = {"x": randn(M, depth, dtype=dtype), "residual": randn(M, N, dtype=dtype)}
    return {"weight": weight(), "up": weight(), **vectors, **matrices}


def quantized_linear(weight, up, **others):
    weight, up = (kukri.PackedWeight(data, N, 256, torch.bfloat16, (2, 128, 1)) for data in (weight, up))
    return kukri.quantized_linear(weight=weight, up=up, **others)


def scaled(randn, dtype, groups, scale_a, scale_b):
    a, b = (4 * randn(M, 200)).to(dtype), (4 * randn(*groups, 130, 200)).to(dtype).mT
    return {"a": a, "b": b, "scale_a": randn(*scale_a), "scale_b": randn(*scale_b)}


# Each function, and what makes its tensors.
CALLS = {
    "matmul": (kukri.matmul, lambda randn: {"a": randn(2, M, K), "b": randn(K, N)}),
    "linear": (
        lambda **tensors: kukri.linear(activation="gelu", **tensors),
        lambda randn: layer(randn, lambda: randn(N, K), torch.float32, K),
    ),
    "grouped_mm": (kukri.grouped_mm, lambda randn: {"a": randn(M, K), "b": randn(2, N, K).mT, "offs": ends(3, M)}),
    "scaled_mm": (
        kukri.scaled_mm,
        lambda randn: scaled(randn, torch.int8, (2,), (M, 1), (2, 1, 130)) | {"bias": randn(130), "offs": ends(3, M)},
    ),
    "scaled_mm in blocks": (kukri.scaled_mm, lambda randn: scaled(randn, torch.float8_e4m3fn, (), (M, 2), (2, 2))),
    "fused_mm": (
        lambda a, b, y: kukri.fused_mm(a, b, "x + y", {"y": y}),
        lambda randn: {"a": randn(M, K), "b": randn(K, N), "y": randn(N)},
    ),
    "pack_weight": (lambda **tensors: kukri.pack_weight(**tensors).data, plain_weights),
    "quantized_linear": (
        quantized_linear,
        lambda randn: layer(randn, lambda: kukri.pack_weight(**plain_weights(randn)).data, torch.bfloat16, 256),
    ),
}


class Subclass(torch.Tensor):
    pass


def negated(tensor):
    """PyTorch cannot negate fp8."""
    return tensor if tensor.dtype == torch.float8_e4m3fn else torch._neg_view(-tensor)


def zeros(tensor):
    return torch._efficientzerotensor(tensor.shape, dtype=tensor.dtype, device=tensor.device)


@pytest.fixture(params=CALLS)
def call(request, randn):
    """The function, its tensors and its result. It has run once, so it has a plan that could be misused."""
    function, make = CALLS[request.param]
    tensors = make(randn)
    return function, tensors, function(**tensors)


@pytest.mark.parametrize("disguise", [negated, lambda tensor: negated(tensor).as_subclass(Subclass)])
def test_lazy_negations_with_and_without_the_dispatcher(call, disguise):
    function, tensors, expected = call
    for names in (*([name] for name in tensors), tensors):
        result = function(**tensors | {name: disguise(tensors[name]) for name in names})
        torch.testing.assert_close(result.as_subclass(torch.Tensor), expected, msg=str(list(names)))


@pytest.mark.parametrize("call", ["matmul", "fused_mm", "pack_weight"], indirect=True)
def test_zero_tensors(call):
    function, tensors, _ = call
    for name, tensor in tensors.items():
        found, expected = (function(**tensors | {name: make(tensor)}) for make in (zeros, torch.zeros_like))
        torch.testing.assert_close(found, expected, msg=name)


@pytest.mark.parametrize("device", sorted({"meta", "cpu"} - {DEVICE}))
def test_one_tensor_on_another_device(call, device):
    function, tensors, _ = call
    for name, tensor in tensors.items():
        with pytest.raises(ValueError, match=f"is on {device}"):
            function(**tensors | {name: tensor.to(device)})


def test_sparse_tensors(call):
    function, tensors, _ = call
    for name, tensor in tensors.items():
        sparse = torch.empty(tensor.shape, dtype=tensor.dtype, device=DEVICE, layout=torch.sparse_coo)
        with pytest.raises(TypeError, match="sparse_coo"):
            function(**tensors | {name: sparse})


def test_wrappers_give_what_they_hold(call):
    function, tensors, expected = call
    for name, tensor in tensors.items():
        torch.testing.assert_close(function(**tensors | {name: TwoTensor(tensor, tensor.clone())}).b, expected)


def test_fake_and_meta_tensors_give_their_like(call):
    function, tensors, expected = call
    with FakeTensorMode() as mode:
        result = function(**{name: mode.from_tensor(tensor) for name, tensor in tensors.items()})
    assert (result.fake_mode, result.shape, result.dtype) == (mode, expected.shape, expected.dtype)
    if "values" not in tensors:
        result = function(**{name: tensor.to("meta") for name, tensor in tensors.items()})
        assert (result.is_meta, result.shape, result.dtype) == (True, expected.shape, expected.dtype)


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
def test_from_data(randn):
    data = kukri.pack_weight(**plain_weights(randn)).data
    loaded = kukri.PackedWeight.from_data(negated(data))
    assert not loaded.data.is_neg()
    assert torch.equal(loaded.data, data)
    for unreadable, error, words in (
        (data.to("meta"), ValueError, "meta tensor"),
        (zeros(data), ValueError, "zero tensor"),
        (data.to_sparse(), TypeError, "sparse_coo"),
        (torch.nested.nested_tensor([data]), TypeError, "nested"),
        (FakeTensorMode().from_tensor(data), TypeError, "FakeTensor"),
    ):
        with pytest.raises(error, match=words):
            kukri.PackedWeight.from_data(unreadable)
