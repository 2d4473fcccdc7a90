"""Loads a folder of safetensors files, as Hugging Face's hub has them, into a model."""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from .._quantized import QuantizedLinear
from ._methods import METHODS, Config, Layer

_OWN_CONFIGS = {"quantize_config.json": "gptq", "quant_config.json": "awq"}
"""Older checkpoints keep their settings in a file of their method's."""


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"kukri: {path} is not JSON: {error}") from None


def _read_config(folder: Path) -> Config:
    config: dict[str, Any] = {}
    for name, method in _OWN_CONFIGS.items():
        if (folder / name).is_file():
            config = {"quant_method": method} | _read_json(folder / name)
    if (folder / "config.json").is_file():
        config |= _read_json(folder / "config.json").get("quantization_config") or {}
    if not config:
        raise ValueError(f"kukri: {folder} has no config.json with a quantization_config")
    if config.get("quant_method") not in METHODS:
        raise ValueError(f"kukri: the quant_method is {config.get('quant_method')!r}; it must be in {tuple(METHODS)}")
    return config


def _open_files(folder: Path, stack: ExitStack) -> dict[str, Any]:
    """The open file of each tensor."""
    index = folder / "model.safetensors.index.json"
    if index.is_file():
        paths = [folder / name for name in sorted(set(_read_json(index)["weight_map"].values()))]
    else:
        paths = list(folder.glob("model.safetensors")) or sorted(folder.glob("[!.]*.safetensors"))
    if not paths:
        raise ValueError(f"kukri: {folder} has no .safetensors file")
    files: dict[str, Any] = {}
    for path in paths:
        try:
            file = stack.enter_context(safe_open(path, "pt"))
        except SafetensorError as error:
            raise ValueError(f"kukri: {path} is damaged, or only a link to the real file: {error}") from None
        if twice := files.keys() & set(file.keys()):
            raise ValueError(f"kukri: {min(twice)} is in {path.name} and in another file too")
        files |= dict.fromkeys(file.keys(), file)
    return files


def _some(names: Iterable[str]) -> str:
    first, *others = sorted(names)
    return f"{first} and {len(others)} more" if others else first


def _quantized_layer(module: nn.Linear, layer: Layer, config: Config) -> QuantizedLinear | None:
    try:
        weight = METHODS[config["quant_method"]](layer, config)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{error} (in {layer.name})") from None
    if weight is None:
        return None
    shapes = [(each.out_features, each.in_features) for each in (weight, module)]
    if shapes[0] != shapes[1]:
        raise ValueError(f"kukri: {layer.name} is {shapes[0]} in the checkpoint, but {shapes[1]} in the model")
    bias = layer.optional("bias") if module.bias is None else layer["bias"]
    return QuantizedLinear(weight, None if bias is None else bias.to(layer.dtype)).train(module.training)


def _plain_tensors(
    state: dict[str, Tensor], stored: Iterable[str], read: Callable[[str], Tensor], device: torch.device
) -> dict[str, Tensor]:
    """The new value for each name. Tied tensors stay tied, and need be stored under one name only."""
    names_by_tensor: dict[int, list[str]] = {}
    for name, tensor in state.items():
        names_by_tensor.setdefault(id(tensor), []).append(name)
    found = {names[0]: next((name for name in names if name in stored), None) for names in names_by_tensor.values()}
    if missing := [name for name, source in found.items() if source is None]:
        raise ValueError(f"kukri: the checkpoint lacks {_some(missing)}")
    values: dict[str, Tensor] = {}
    for name, source in found.items():
        old, new = state[name], read(str(source))
        if new.shape != old.shape or (old.dtype.itemsize > 1 and new.dtype.itemsize == 1):
            raise ValueError(
                f"kukri: {source} is {tuple(new.shape)} of {new.dtype} in the checkpoint, but {tuple(old.shape)} of "
                f"{old.dtype} in the model; only an nn.Linear can take quantised weights"
            )
        new = new.to(device, old.dtype)
        new = nn.Parameter(new, old.requires_grad) if isinstance(old, nn.Parameter) else new
        values |= dict.fromkeys(names_by_tensor[id(old)], new)
    return values


def _assign(model: nn.Module, name: str, value: object) -> None:
    parent, _, field = name.rpartition(".")
    setattr(model.get_submodule(parent), field, value)


def load(
    model: nn.Module, folder: str | os.PathLike[str], device: torch.device | str = "cuda", *, strict: bool = True
) -> nn.Module:
    """Fills a model from a quantised checkpoint, puts it on `device`, and returns it. On an error it is unchanged.

    Each quantised nn.Linear becomes a QuantizedLinear for inputs of its type. The model's parameters may be on the meta
    device. Unless `strict` is off, a stored tensor that the model has no place for is an error.
    """
    folder, device = Path(folder), torch.device(device)
    if not folder.is_dir():
        raise NotADirectoryError(f"kukri: {folder} is not a folder")
    config = _read_config(folder)
    state = model.state_dict(keep_vars=True)
    if unset := [name for name, buffer in model.named_buffers() if buffer.is_meta and name not in state]:
        raise ValueError(f"kukri: {_some(unset)} is on the meta device, and no checkpoint holds it")
    with ExitStack() as stack:
        files = _open_files(folder, stack)
        names, used, layers = set(files), set[str](), {}

        def read(name: str) -> Tensor:
            tensor: Tensor = files[name].get_tensor(name)
            return tensor.to(device, copy=True)

        for name, module in model.named_modules(remove_duplicate=False):
            if not isinstance(module, nn.Linear):
                continue
            layer = Layer(name, names, read, module.weight.dtype)
            if (quantized := _quantized_layer(module, layer, config)) is not None:
                layers[name], used = quantized, used | layer.used
        state = {name: tensor for name, tensor in state.items() if name.rpartition(".")[0] not in layers}
        values = _plain_tensors(state, names, read, device)
    # Older checkpoints hold the frequencies of rotary embeddings, which models now compute.
    spare = [name for name in names - used - values.keys() if not name.endswith(".inv_freq")]
    if strict and spare:
        raise ValueError(f"kukri: the model has no place for {_some(spare)}; strict=False leaves such tensors out")
    for name, value in (layers | values).items():
        _assign(model, name, value)
    return model.to(device)
