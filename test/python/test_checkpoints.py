"""Checkpoints as their formats define them."""

import json

import pytest
import torch
from python_setup import DEVICE, assert_near, kukri, launches
from safetensors.torch import save_file
from torch import nn

checkpoints = kukri.checkpoints
N, K = 64, 256


def words(value, *shape):
    return torch.full(shape, value, device=DEVICE).int()


def halves(rows):
    return torch.tensor(rows, dtype=torch.float16, device=DEVICE)[:, None].repeat(1, N)


def first_row(weight, ones):
    x = torch.zeros(1, weight.in_features, dtype=torch.float16, device=DEVICE)
    x[:, :ones] = 1
    return kukri.quantized_linear(x, weight)[0].tolist()


@pytest.mark.parametrize(("version", "expected"), [(1, 64), (2, 128)])
def test_gptq_versions(version, expected):
    weight = checkpoints.gptq(words(0x99999999, 16, N), words(0x77777777, 1, 8), halves([0.5]), version=version)
    assert first_row(weight, 128) == [expected] * N


@pytest.mark.parametrize(("zeros", "expected"), [(0, [0, 256, 64, 320, 128, 384, 192, 448]), (0x76543210, [0] * 8)])
def test_awq_nibbles(zeros, expected):
    assert first_row(checkpoints.awq(words(0x76543210, 128, 8), words(zeros, 1, 8), halves([0.5])), 128) == expected * 8


def test_act_order_takes_one_launch():
    groups = torch.arange(K, device=DEVICE).int() % 2
    weight = checkpoints.gptq(words(0x99999999, 32, N), words(0x77777777, 2, 8), halves([1, 4]), groups, version=1)
    with launches() as seen:
        assert first_row(weight, 128) == [320] * N
    assert len(seen) == 1


def pack(values, bits, places=None):
    """Along the last dimension, into int32 words."""
    count = 32 // bits
    fields = values.long().unflatten(-1, (-1, count))[..., places or list(range(count))]
    return (fields << bits * torch.arange(count)).sum(-1).int().contiguous()


def integers(bits, group, shuffled=False):
    values, zeros = torch.randint(1 << bits, (N, K)), torch.randint(1 << bits, (N, -(-K // group)))
    scales = (torch.rand(zeros.shape) / (1 << bits)).bfloat16().half()
    groups = (torch.randperm(K) if shuffled else torch.arange(K)) // group
    return values, zeros, scales, groups.int(), (values - zeros[:, groups]) * scales[:, groups].float()


def as_gptq(bits, group, version, shuffled):
    values, zeros, scales, groups, dense = integers(bits, group if group > 0 else K, shuffled)
    stored = (zeros - int(version == "gptq")) % (1 << bits)
    tensors = {"qweight": pack(values, bits).T, "qzeros": pack(stored.T, bits), "scales": scales.T, "g_idx": groups}
    config = {"bits": bits, "group_size": group, "desc_act": shuffled, "checkpoint_format": version}
    return {"quant_method": "gptq", **config}, tensors, dense


def as_awq():
    values, zeros, scales, _, dense = integers(4, 64)
    places = [0, 2, 4, 6, 1, 3, 5, 7]
    tensors = {"qweight": pack(values.T, 4, places), "qzeros": pack(zeros.T, 4, places), "scales": scales.T}
    return {"quant_method": "awq", "bits": 4, "group_size": 64, "version": "GEMM"}, tensors, dense


def compressed(layout, weights, inputs=None):
    group = {"targets": ["Linear"], "weights": weights, "input_activations": inputs}
    return {"quant_method": "compressed-tensors", "format": layout, "config_groups": {"group_0": group}}


def as_compressed_int(symmetric):
    values, zeros, scales, groups, dense = integers(4, 128, not symmetric)
    tensors = {"weight_packed": pack(values, 4), "weight_scale": scales, "weight_shape": torch.tensor([N, K])}
    if symmetric:
        dense = (values - 8) * scales[:, groups].float()
    else:
        tensors |= {"weight_zero_point": pack(zeros.T, 4).T, "weight_g_idx": groups}
    return compressed("pack-quantized", {"num_bits": 4, "group_size": 128, "symmetric": symmetric}), tensors, dense


def as_compressed_fp8(shape, inputs):
    values, scales = torch.randn(N, K).to(torch.float8_e4m3fn), torch.rand(shape).bfloat16()
    tensors = {"weight": values, "weight_scale": scales} | ({"input_scale": torch.ones(1)} if inputs else {})
    return compressed("float-quantized", {"num_bits": 8}, inputs), tensors, values.float() * scales


def as_fp8_blocks(dtype):
    values, exponents = torch.randn(N, K).to(torch.float8_e4m3fn), torch.tensor([[-3, 1]])
    scales = (exponents + 127).to(dtype) if dtype == torch.uint8 else (2.0**exponents).to(dtype)
    dense = values.float() * (2.0**exponents).repeat_interleave(128, 1)
    return (
        {"quant_method": "fp8", "weight_block_size": [128, 128]},
        {"weight": values, "weight_scale_inv": scales},
        dense,
    )


def as_mxfp4():
    codes, exponents = torch.randint(16, (N, K)), torch.randint(-6, 2, (N, K // 32))
    sizes = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])[codes % 8] * (2.0**exponents).repeat_interleave(32, 1)
    tensors = {"weight_packed": (codes[:, ::2] | codes[:, 1::2] << 4).byte(), "weight_scale": (exponents + 127).byte()}
    return compressed("mxfp4-pack-quantized", {"num_bits": 4}), tensors, sizes.where(codes < 8, -sizes)


def as_nf4(nested):
    quantile = torch.distributions.Normal(0, 1).icdf
    levels = torch.cat([-quantile(torch.linspace(0.9677083, 0.5, 8)), quantile(torch.linspace(0.5, 0.9677083, 9))[1:]])
    levels, codes, absmax = levels / levels.max(), torch.randint(16, (N * K,)), torch.rand(N * K // 64)
    state = {"quant_type": "nf4", "blocksize": 64, "dtype": "bfloat16", "shape": [N, K]}
    tensors = {
        "weight": (codes[::2] << 4 | codes[1::2]).byte()[:, None],
        "weight.quant_map": levels,
        "weight.absmax": absmax,
    }
    if nested:
        table, inner, outer = torch.linspace(-1, 1, 256), torch.randint(256, absmax.shape), torch.rand(2)
        state |= {"nested_blocksize": 128, "nested_offset": 1.5}
        tensors |= {"weight.absmax": inner.byte(), "weight.nested_absmax": outer, "weight.nested_quant_map": table}
        absmax = table[inner] * outer.repeat_interleave(128) + 1.5
    tensors["weight.quant_state.bitsandbytes__nf4"] = torch.tensor(list(json.dumps(state).encode())).byte()
    return {"quant_method": "bitsandbytes"}, tensors, (levels[codes] * absmax.repeat_interleave(64)).view(N, K)


FORMATS = {
    "gptq": lambda: as_gptq(4, 128, "gptq", False),
    "gptq v2 with act-order": lambda: as_gptq(4, 128, "gptq_v2", True),
    "gptq in groups of 96": lambda: as_gptq(4, 96, "gptq", False),
    "gptq of 8 bits by rows": lambda: as_gptq(8, -1, "gptq", False),
    "awq": as_awq,
    "symmetric int4": lambda: as_compressed_int(True),
    "asymmetric int4": lambda: as_compressed_int(False),
    "fp8 weights": lambda: as_compressed_fp8((N, 1), None),
    "fp8 with a static input scale": lambda: as_compressed_fp8((1,), {"num_bits": 8}),
    "fp8 blocks": lambda: as_fp8_blocks(torch.float32),
    "fp8 blocks with bf16 scales": lambda: as_fp8_blocks(torch.bfloat16),
    "fp8 blocks with exponents": lambda: as_fp8_blocks(torch.uint8),
    "mxfp4": as_mxfp4,
    "nf4": lambda: as_nf4(False),
    "nested nf4": lambda: as_nf4(True),
}


def empty_model():
    with torch.device("meta"):
        model = nn.ModuleDict({"embed": nn.Embedding(7, K), "layer": nn.Linear(K, N), "head": nn.Linear(K, 7, False)})
    model.head.weight = model.embed.weight
    return model.bfloat16()


def write(folder, config, tensors):
    """In two shards, and with the mark that some editors put before text."""
    folder.joinpath("config.json").write_text(json.dumps({"quantization_config": config}), "utf-8-sig")
    shards = {
        "first.safetensors": {"embed.weight": torch.ones(7, K), "layer.bias": torch.arange(N) / 8},
        "second.safetensors": {f"layer.{name}": tensor.contiguous() for name, tensor in tensors.items()},
    }
    for name, shard in shards.items():
        save_file(shard, folder / name)
    index = {"weight_map": {key: name for name, shard in shards.items() for key in shard}}
    folder.joinpath("model.safetensors.index.json").write_text(json.dumps(index))


@pytest.mark.parametrize("name", FORMATS)
def test_a_folder(tmp_path, randn, name):
    config, tensors, dense = FORMATS[name]()
    write(tmp_path, config, tensors)
    model = checkpoints.load(empty_model(), tmp_path, DEVICE)
    assert model.head.weight is model.embed.weight
    assert model.head.weight.dtype == torch.bfloat16
    assert model.head.weight.eq(1).all()
    torch.testing.assert_close(model.layer.weight.dense().float().cpu(), dense, rtol=2**-6, atol=0)
    x = randn(3, K, dtype=torch.bfloat16)
    tolerance = 2**-4 if isinstance(model.layer.weight, kukri.ScaledWeight) else 2**-6
    assert_near(model.layer(x).cpu(), x.float().cpu() @ dense.T + torch.arange(N) / 8, tolerance)


@pytest.mark.parametrize(
    ("settings", "tensors", "words"),
    [
        ({"quant_method": "hqq"}, {}, "'hqq'"),
        ({"bits": 3}, {}, r"3 bits.*\(in layer\)"),
        ({"checkpoint_format": "marlin"}, {}, "'marlin'"),
        ({"group_size": 64}, {}, "scales is .2, 64.*must be 4 x 64"),
        ({}, {"qzeros": None}, "has no layer.qzeros"),
        ({}, {"qweight": None}, "lacks layer.weight"),
        ({}, {"g_idx": torch.zeros(K).int()}, "g_idx does not put 128"),
        ({}, {"lora": torch.zeros(1)}, "no place for layer.lora"),
    ],
)
def test_a_bad_folder_is_named_and_changes_nothing(tmp_path, settings, tensors, words):
    config, good, _ = FORMATS["gptq"]()
    write(tmp_path, config | settings, {name: t for name, t in (good | tensors).items() if t is not None})
    model = empty_model()
    with pytest.raises(ValueError, match=words):
        checkpoints.load(model, tmp_path, DEVICE)
    assert type(model.layer) is nn.Linear
    assert all(parameter.is_meta for parameter in model.parameters())


def test_files_that_were_not_downloaded(tmp_path):
    write(tmp_path, *FORMATS["awq"]()[:2])
    tmp_path.joinpath("second.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(ValueError, match=r"second\.safetensors is damaged, or only a link"):
        checkpoints.load(empty_model(), tmp_path, DEVICE)
    with pytest.raises(NotADirectoryError, match="absent"):
        checkpoints.load(empty_model(), tmp_path / "absent", DEVICE)
