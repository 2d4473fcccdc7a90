"""Reads a layer by what a checkpoint's `quantization_config` says."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from .._copies import BLOCK
from .._quantized import QuantizedWeight
from .._scaled_weight import ScaledWeight
from . import _formats as formats

Config = Mapping[str, Any]


class Layer:
    """The tensors under one layer's name. It notes which have been read."""

    def __init__(self, name: str, names: set[str], read: Callable[[str], Tensor], dtype: torch.dtype) -> None:
        self.name, self.dtype, self._names, self._read = name, dtype, names, read
        self.used: set[str] = set()

    def _key(self, field: str) -> str:
        return f"{self.name}.{field}"

    def __contains__(self, field: str) -> bool:
        return self._key(field) in self._names

    def __getitem__(self, field: str) -> Tensor:
        if field not in self:
            raise ValueError(f"kukri: the checkpoint has no {self._key(field)}")
        self.skip(field)
        return self._read(self._key(field))

    def optional(self, field: str) -> Tensor | None:
        return self[field] if self._key(field) in self._names else None

    def skip(self, *fields: str) -> None:
        self.used.update(map(self._key, fields))


def _unsupported(what: str, value: object) -> ValueError:
    return ValueError(f"kukri: the checkpoint's {what} is {value!r}, which is not supported")


def _gptq(layer: Layer, config: Config) -> QuantizedWeight | None:
    if "qweight" not in layer:
        return None
    layout = str(config.get("checkpoint_format") or config.get("format") or "gptq").lower()
    if layout not in ("gptq", "gptq_v2") or config.get("is_marlin_format"):
        raise _unsupported("GPTQ format", "marlin" if config.get("is_marlin_format") else layout)
    own = (own for rule, own in (config.get("dynamic") or {}).items() if re.match(rule.removeprefix("+:"), layer.name))
    config = {**config, **next(own, {})}
    return formats.gptq(
        layer["qweight"],
        layer["qzeros"],
        layer["scales"],
        layer["g_idx"] if config.get("desc_act") else layer.optional("g_idx"),
        version=1 if layout == "gptq" else 2,
        bits=config.get("bits", 4),
        group_size=config.get("group_size", 128),
        dtype=layer.dtype,
    )


def _awq(layer: Layer, config: Config) -> QuantizedWeight | None:
    if "qweight" not in layer:
        return None
    layout = str(config.get("version") or config.get("format") or "gemm").lower()
    if (layout, bits := config.get("bits", config.get("w_bit", 4))) != ("gemm", 4):
        raise _unsupported("AWQ layout", f"{layout} with {bits} bits")
    size = config.get("group_size", config.get("q_group_size", 128))
    return formats.awq(layer["qweight"], layer["qzeros"], layer["scales"], group_size=size, dtype=layer.dtype)


def _eight_bits(layer: Layer, field: str, block: object) -> ScaledWeight:
    if block and block != [BLOCK, BLOCK]:
        raise _unsupported("block of weights", block)
    zeros = layer.optional("weight_zero_point")
    if zeros is not None and zeros.float().any():
        raise _unsupported("kind of 8-bit weights", "asymmetric")
    # Each row of the input gets a scale of its own, which is more exact than the stored one.
    layer.skip("input_scale", "input_zero_point", "activation_scale")
    return formats.fp8(layer["weight"], layer[field])


def _fp8(layer: Layer, config: Config) -> QuantizedWeight | None:
    field = next((field for field in ("weight_scale_inv", "weight_scale", "scale") if field in layer), None)
    return None if field is None else _eight_bits(layer, field, config.get("weight_block_size"))


def _scheme(layer: Layer, config: Config) -> Config:
    """That of the layer's group. A target is a name, a pattern after "re:", or else a class."""
    groups = list(config.get("config_groups", {}).values())

    def names_it(target: str) -> bool:
        return bool(re.match(target[3:], layer.name)) if target.startswith("re:") else target == layer.name

    named = [group for group in groups if any(map(names_it, group["targets"]))]
    found: list[Config] = named or [group for group in groups if "Linear" in group["targets"]]
    if not found or not found[0].get("weights"):
        raise ValueError(f"kukri: no group of the checkpoint's quantization_config covers {layer.name}")
    return found[0]


def _compressed_tensors(layer: Layer, config: Config) -> QuantizedWeight | None:
    if "weight_scale" not in layer:
        return None
    if config.get("transform_config"):
        raise _unsupported("transform_config", "set")
    scheme = _scheme(layer, config)
    layout, weights = scheme.get("format") or config.get("format"), scheme["weights"]
    if layout == "mxfp4-pack-quantized":
        return formats.mxfp4(layer["weight_packed"], layer["weight_scale"])
    if layout == "pack-quantized":
        stored = (layer[f"weight_{field}"] for field in ("packed", "scale", "shape"))
        zeros = layer.optional("weight_zero_point") if weights.get("symmetric", True) else layer["weight_zero_point"]
        size = max(0, weights.get("group_size") or 0)
        arguments: Any = *stored, zeros, layer.optional("weight_g_idx")
        return formats.compressed_int(*arguments, bits=weights["num_bits"], group_size=size, dtype=layer.dtype)
    if layout not in ("float-quantized", "int-quantized", "naive-quantized") or weights.get("strategy") == "group":
        raise _unsupported("format", f"{layout} by {weights.get('strategy')}")
    weight = _eight_bits(layer, "weight_scale", weights.get("block_structure"))
    return weight if scheme.get("input_activations") else formats.for_wide_inputs(weight, layer.dtype)


def _bitsandbytes(layer: Layer, config: Config) -> QuantizedWeight | None:
    field = "weight.quant_state.bitsandbytes__nf4"
    if field not in layer:
        if "weight.absmax" in layer or "SCB" in layer:
            raise _unsupported("type of bitsandbytes", "int8" if "SCB" in layer else "fp4")
        return None
    state, absmax = json.loads(bytes(layer[field].tolist())), layer["weight.absmax"]
    layer.skip("weight.quant_map")
    if "nested_offset" in state:
        # The scales are quantised too, in blocks of their own.
        outer = layer["weight.nested_absmax"].repeat_interleave(state["nested_blocksize"])[: len(absmax)]
        absmax = layer["weight.nested_quant_map"][absmax.long()] * outer + state["nested_offset"]
    return formats.nf4(layer["weight"], absmax, state["shape"], block_size=state["blocksize"], dtype=layer.dtype)


METHODS: dict[str, Callable[[Layer, Config], QuantizedWeight | None]] = {
    "awq": _awq,
    "bitsandbytes": _bitsandbytes,
    "compressed-tensors": _compressed_tensors,
    "fp8": _fp8,
    "gptq": _gptq,
}
"""By `quant_method`. Each gives None for a layer that is not quantised."""
