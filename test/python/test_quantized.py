"""Quantised weights as modules, their gradients, and the quantiser of activations."""

import io
import warnings

import pytest
import torch
from python_setup import DEVICE, assert_near, kukri
from torch.nn import functional

N, K = 24, 256


def packed(randn):
    values = torch.randint(256, (N, K // 2), dtype=torch.uint8, device=DEVICE)
    return kukri.pack_weight(values, randn(N, 2, dtype=torch.bfloat16) / 64, values[:, :2] & 15)


def scaled_rows(randn):
    return kukri.ScaledWeight((32 * randn(N, K)).clamp(-127, 127).to(torch.int8), randn(N, 1) / 512)


def scaled_blocks(randn):
    return kukri.ScaledWeight(randn(N, K, dtype=torch.float8_e4m3fn), randn(1, 2) / 16)


WEIGHTS = [packed, scaled_rows, scaled_blocks]


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("make", WEIGHTS)
def test_a_gated_layer_has_gradients_for_all_but_its_weights(randn, make, compiled):
    gate, up = make(randn), make(randn)
    leaves = [randn(*shape, dtype=torch.bfloat16, grad=True) for shape in ((2, 3, K), (N,), (N,), (2, 3, N))]

    def ours(x, bias, up_bias, skip):
        return kukri.quantized_linear(x, gate, bias, activation="silu", up=up, up_bias=up_bias, residual=skip)

    torch.compiler.reset()
    y = (torch.compile(ours, fullgraph=True, backend="aot_eager") if compiled else ours)(*leaves)
    x, bias, up_bias, skip = (leaf.float() for leaf in leaves)
    expected = functional.silu(x @ gate.dense().float().T + bias) * (x @ up.dense().float().T + up_bias) + skip
    assert_near(y, expected, 2**-4 if make is scaled_blocks else 2**-6)
    grad = torch.randn_like(y)
    for got, wanted in zip(*(torch.autograd.grad(z, leaves, grad) for z in (y, expected)), strict=True):
        assert_near(got, wanted, 2**-5)


def test_a_plain_layer_keeps_nothing_but_its_packed_weights(randn):
    weight, x, kept = packed(randn), randn(3, K, dtype=torch.bfloat16, grad=True), []
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: kept.append(tensor) or tensor, lambda tensor: tensor):
        y = kukri.quantized_linear(x, weight)
    assert [tensor.dtype for tensor in kept] == [torch.uint8]
    slopes = torch.func.jacrev(lambda x: kukri.quantized_linear(x, weight)[0, :2])(x)
    assert torch.equal(slopes[:, 0], weight.dense()[:2])
    assert_near(torch.autograd.grad(y.sum(), x)[0], weight.dense().float().sum(0).expand(3, K), 2**-7)


@pytest.mark.parametrize("make", WEIGHTS)
def test_they_move_and_save_with_their_model(randn, make):
    model, other = (torch.nn.Sequential(kukri.QuantizedLinear(make(randn), randn(N))) for _ in range(2))
    x = randn(3, K, dtype=torch.bfloat16)
    before = {name: tensor.clone() for name, tensor in model[0].weight.state_dict().items()}
    expected = model.bfloat16().cpu().to(DEVICE)(x)
    for name, tensor in model[0].weight.state_dict().items():
        assert torch.equal(tensor.view(torch.uint8), before[name].view(torch.uint8))
    file = io.BytesIO()
    torch.save(model.state_dict(), file)
    file.seek(0)
    assert not torch.equal(other.bfloat16()(x), expected)
    other.load_state_dict(torch.load(file, weights_only=True))
    assert torch.equal(other(x), expected)
    assert model.to("meta")[0].weight.device.type == "meta"


def test_each_kind_of_layer_is_prepared_once(randn, monkeypatch):
    asked = []
    monkeypatch.setattr(kukri._prepare, "_compile", lambda args, device: asked.append((args.weights.type, args.b.type)))
    kukri.accelerate(torch.nn.ModuleList(kukri.QuantizedLinear(make(randn)) for make in WEIGHTS * 2))
    assert sorted(asked) == [(0, 5), (0, 7), (2, 2)]


@pytest.mark.parametrize(("dtype", "most"), [(torch.float8_e4m3fn, 448), (torch.int8, 127)])
@pytest.mark.parametrize("per", ["row", "block"])
def test_quantize(randn, dtype, most, per):
    x = randn(2, 5, 300, dtype=torch.bfloat16)[..., 1:]
    x[0, 0], x[0, 1, :128] = 0, 2.0**100
    values, scales = kukri.quantize(x, dtype, per=per)
    spans = x.float().abs().split(128 if per == "block" else 299, -1)
    torch.testing.assert_close(scales, (torch.stack([span.amax(-1) for span in spans], -1) / most).clamp(min=2**-126))
    ratios = x / (scales.repeat_interleave(128, -1)[..., :299] if per == "block" else scales)
    torch.testing.assert_close(
        values.float(), ratios, rtol=2**-4 if most > 127 else 1e-6, atol=2**-10 if most > 127 else 0.5
    )
    x[1, 1, 7] = torch.nan
    assert kukri.quantize(x, dtype, per=per)[1].isnan().nonzero().tolist() == [[1, 1, 0]]


def test_mistakes_are_named(randn):
    values, scales = torch.zeros(N, K // 2, dtype=torch.uint8, device=DEVICE), randn(N, 2)
    for call, error, words in (
        (lambda: kukri.pack_weight(values, scales), TypeError, "scales is torch.float32; cast it"),
        (lambda: kukri.pack_weight(values.int(), scales.half()), TypeError, "kukri.checkpoints"),
        (lambda: kukri.ScaledWeight(values.char(), scales), ValueError, "fit neither"),
        (lambda: kukri.ScaledWeight(values, scales), TypeError, "fp8 or int8"),
        (lambda: kukri.quantize(scales, torch.half), TypeError, "into torch.float16"),
        (lambda: kukri.quantize(scales, per="tensor"), ValueError, "'tensor'"),
        (lambda: kukri.quantized_linear(scales, scales), TypeError, "not a PackedWeight"),
    ):
        with pytest.raises(error, match=words):
            call()


def test_int4_that_has_had_8_added_is_noticed(randn):
    whole = (2.5 * randn(N, K)).round().clamp(-8, 7).int()
    signed, offset = ((q[:, ::2] | q[:, 1::2] << 4).to(torch.uint8) for q in (whole & 15, whole + 8))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        kukri.pack_weight(signed, randn(N, 2).half(), weight_type="int4")
    with pytest.warns(UserWarning, match="compressed-tensors"):
        kukri.pack_weight(offset, randn(N, 2).half(), weight_type="int4")
