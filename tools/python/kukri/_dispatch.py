"""What each public function does before its custom op."""

import inspect
from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor
from torch._library.custom_ops import CustomOpDef
from torch.autograd import forward_ad

from ._describe import layout_error
from ._launch import Settings, device_error

MaybeTensor = TypeVar("MaybeTensor", Tensor, Tensor | None)

_PLAIN_TYPES = (Tensor, torch.nn.Parameter)
_CASTABLE = (torch.float32, torch.float16, torch.bfloat16)
_TF32: Settings = (("math", 1),)


def define_op(name: str, run: Callable[..., object], empty: Callable[..., object]) -> CustomOpDef:
    """Registers `run`, and `empty` for tensors with no data.

    PyTorch 2.5 and 2.6 can infer a schema from `typing.Sequence`, but not from `list` or `collections.abc.Sequence`.
    """
    parameters = list(inspect.signature(run).parameters)

    # One meta tensor brings a call here. If the others were real, the result would pass for real too.
    def fake(*arguments: object) -> object:
        tensors = {}
        for parameter, argument in zip(parameters, arguments, strict=True):
            if isinstance(argument, Tensor):
                tensors[parameter] = argument
            elif isinstance(argument, list):
                tensors |= {f"{parameter}[{i}]": t for i, t in enumerate(argument) if isinstance(t, Tensor)}
        if len({tensor.device for tensor in tensors.values()}) > 1:
            raise device_error(tensors)
        return empty(*arguments)

    op = torch.library.custom_op(f"kukri::{name}", run, mutates_args=())
    op.register_fake(fake)
    return op


def is_unobserved(*tensors: Tensor | None) -> bool:
    """Whether nothing records or transforms a call, so that it may skip the dispatcher, which costs more than it."""
    if torch.compiler.is_compiling():
        return False
    if forward_ad._current_level >= 0:
        raise NotImplementedError("kukri: forward-mode differentiation is not supported")
    records = torch.is_grad_enabled()
    plain = True
    for tensor in tensors:
        if tensor is None:
            continue
        if type(tensor) not in _PLAIN_TYPES:
            plain = False
        elif tensor.layout is not torch.strided or tensor.is_nested:
            raise layout_error("an argument", tensor)
        elif (records and tensor.requires_grad) or tensor.is_meta or tensor._is_zerotensor():
            plain = False
    return plain and not (
        torch._C._len_torch_dispatch_stack()
        or torch._C._are_functorch_transforms_active()
        or torch._C._get_tracing_state()
    )


def autocast_device(tensor: Tensor) -> str:
    return "cuda" if tensor.is_cuda else "cpu"


def autocast(tensor: MaybeTensor) -> MaybeTensor:
    """Casts as `torch.autocast` does the operands of a product."""
    if tensor is None or tensor.dtype not in _CASTABLE:
        return tensor
    device = autocast_device(tensor)
    return tensor.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else tensor


def precision(dtype: torch.dtype) -> Settings:
    """Allows tf32 where PyTorch does."""
    if dtype != torch.float32:
        return ()
    flags = torch.backends.cuda.matmul
    allowed = flags.fp32_precision == "tf32" if hasattr(flags, "fp32_precision") else flags.allow_tf32
    return _TF32 if allowed else ()


def result_type(a: Tensor, b: Tensor, asked: torch.dtype | None) -> torch.dtype:
    """The operands' type, but int32 for integers and bfloat16 for fp8."""
    dtype = a.dtype
    if dtype != b.dtype and (dtype.itemsize, b.dtype.itemsize) != (1, 1):
        raise TypeError(f"kukri: the operands are {dtype} and {b.dtype}; they must have one type")
    if asked is not None:
        return asked
    if dtype.is_floating_point:
        return dtype if dtype.itemsize > 1 else torch.bfloat16
    return dtype if dtype.is_complex else torch.int32


def mismatch(a: Tensor, b: Tensor) -> ValueError:
    return ValueError(f"kukri: shapes {tuple(a.shape)} and {tuple(b.shape)} cannot be multiplied")
