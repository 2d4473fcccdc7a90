"""The tensors of one GEMM as the C API's arguments."""

import ctypes
from ctypes import c_void_p

import torch

from . import _c_api as c
from . import _describe as describe
from . import _sparse_format as sparse_format

DEVICE_TYPE = "cuda"

Tensors = dict[str, torch.Tensor]
"""By the names of `kukri_launch_args`, with these additions:

- The inputs of an expression have "input " before theirs.
- "k_gather" picks the columns of a, as "a_gather" does its rows.
- "sum" or "log_sum_exp" is a reduction of rows. "picked" may be a second, of what "columns" names.
"""

Settings = tuple[tuple[str, object], ...]
"""Other fields of `kukri_gemm_args`, with their values. Those of "d_flags" are added to the flags of d."""

_EPILOGUE_INPUTS = {"a_scale", "b_scale", "up_scale", "bias", "up_bias", "residual", "d_scale"}
_POINTERS = {"groups", "abs_max"}
_POINTER_BYTES = ctypes.sizeof(c_void_p)
_OFFSETS: dict[str, int] = {name: getattr(c.LaunchArgs, name).offset for name, *_ in c.LaunchArgs._fields_} | {
    "k_gather": c.LaunchArgs.a_gather.offset,
    "sum": c.Places.reductions.offset,
    "log_sum_exp": c.Places.reductions.offset,
    "picked": c.Places.reductions.offset + _POINTER_BYTES,
    "columns": c.Places.reduction_columns.offset + _POINTER_BYTES,
}
_REDUCTIONS = {"sum": c.SUM, "log_sum_exp": c.LOG_SUM_EXP, "picked": c.PICK}
_LISTS = {"a_gather", "k_gather", "scatter", "columns", *_REDUCTIONS}


def present(**tensors: torch.Tensor | None) -> Tensors:
    return {name: tensor for name, tensor in tensors.items() if tensor is not None}


def device_error(tensors: Tensors) -> ValueError:
    places = ", ".join(f"{name} is on {tensor.device}" for name, tensor in tensors.items())
    return ValueError(f"kukri: the tensors must be on one GPU, but {places}")


def check_devices(tensors: Tensors) -> None:
    devices = {tensor.device for tensor in tensors.values()}
    if len(devices) > 1 or devices.pop().type != DEVICE_TYPE:
        raise device_error(tensors)


def _describe(name: str, tensor: torch.Tensor, settings: Settings) -> c.Tensor | None:
    if name in ("b", "up") and "weights" in dict(settings):
        return c.Tensor(tensor.data_ptr(), 0, c.COLUMN_MAJOR)
    if name in ("a", "b") and "convolution" in dict(settings):
        ld = tensor.stride(0) if min(tensor.shape) > 0 and len(tensor) > 1 else 0
        return c.Tensor(tensor.data_ptr(), describe.type_of(name, tensor.dtype), c.ROW_MAJOR, ld)
    # A residual of one row needs no other kernel than one of many, and may be the output too.
    is_whole = name == "residual" and 0 not in tensor.stride()[-2:]
    broadcasts = (name in _EPILOGUE_INPUTS and not is_whole) or name.startswith("input ")
    return (describe.epilogue_input if broadcasts else describe.matrix)(name, tensor)


def _in_one_layout(b: torch.Tensor, up: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    layouts = [described and described.layout for described in (describe.matrix("b", b), describe.matrix("up", up))]
    return (b, up) if layouts[0] == layouts[1] else (b.mT.contiguous().mT, up.mT.contiguous().mT)


def _add_lists(tensors: Tensors, args: c.GemmArgs) -> None:
    """For gathers, scatters and reductions. The first two change what the extents are those of."""

    def indices(name: str) -> c.Indices:
        return c.Indices(tensors[name].data_ptr(), tensors[name].element_size())

    def results(name: str) -> c.Tensor:
        return c.Tensor(tensors[name].data_ptr(), describe.type_of(name, tensors[name].dtype), c.PER_ROW)

    if "a_gather" in tensors:
        args.a_steps = c.OperandSteps(indices("a_gather"), args.m)
        args.m = len(tensors["a_gather"])
    if "k_gather" in tensors:
        args.a_steps = c.OperandSteps(indices("k_gather"), args.k, 1)
    if "scatter" in tensors:
        args.scatter, args.scatter_extent = indices("scatter"), len(tensors["d"])
    reductions = [c.Reduction(kind, results(name)) for name, kind in _REDUCTIONS.items() if name in tensors]
    if "picked" in tensors:
        reductions[1].columns = indices("columns")
    args.reductions, args.reduction_count = (c.Reduction * len(reductions))(*reductions), len(reductions)


def arguments(tensors: Tensors, settings: Settings) -> c.GemmArgs:
    """Replaces the tensors that a view cannot describe by copies."""
    check_devices(tensors)
    for name, tensor in tensors.items():
        plain = (tensor if name in ("a", "b") else tensor.resolve_conj()).resolve_neg()
        tensors[name] = plain.contiguous() if name in _LISTS | _POINTERS else plain
    if "up" in tensors and tensors["up"].stride() != tensors["b"].stride():
        tensors["b"], tensors["up"] = _in_one_layout(tensors["b"], tensors["up"])
    a, d = tensors["a"], tensors.get("d", tensors["b"])
    args = c.gemm_defaults()
    args.m, args.k, args.n = *a.shape[-2:], d.shape[-1]
    args.batch_count = len(tensors["groups"]) if "groups" in tensors else len(d) if d.dim() > 2 else 1
    _add_lists(tensors, args)
    named = []
    for name, tensor in tensors.items():
        if name in _POINTERS:
            setattr(args, name, tensor.data_ptr())
        if name in _LISTS | _POINTERS:
            continue
        described = _describe(name, tensor, settings)
        if described is None:
            tensors[name] = tensor.clone(memory_format=torch.contiguous_format)
            described = _describe(name, tensors[name], settings)
        if name.startswith("input "):
            named.append(c.NamedInput(name.removeprefix("input ").encode(), described))
        else:
            setattr(args, name, described)
    for name in ("b", "up"):
        if name in tensors and "weights" in dict(settings):
            # Any batch stride but 0 says that each group has its own packed matrix.
            getattr(args, name).type, getattr(args, name).batch_stride = args.a.type, "groups" in tensors
    args.inputs, args.input_count = (c.NamedInput * len(named))(*named), len(named)
    for field, value in settings:
        if field == "d_flags":
            args.d.flags |= value
        elif field == "weights" and value == sparse_format.FORMAT:
            args.b.flags = c.SPARSE
        else:
            setattr(args, field, value)
    return args


def place(tensors: Tensors, places: c.Places) -> dict[int, torch.Tensor]:
    """Writes the addresses of tensors that have a plan, and returns the tensors by the offsets of those."""
    places.args.inputs, places.args.reductions = places.inputs, places.reductions
    places.args.reduction_columns = places.reduction_columns
    inputs = iter(range(c.Places.inputs.offset, c.Places.reductions.offset, _POINTER_BYTES))
    placed = {_OFFSETS.get(name) or next(inputs): tensor for name, tensor in tensors.items()}
    for offset, tensor in placed.items():
        c_void_p.from_buffer(places, offset).value = tensor.data_ptr()
    return placed
