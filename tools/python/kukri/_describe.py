"""PyTorch's tensors as the C API's."""

import torch

from . import _c_api as c

TYPES = {
    torch.float16: 1,
    torch.bfloat16: 2,
    torch.float32: 3,
    torch.float64: 4,
    torch.float8_e4m3fn: 5,
    torch.float8_e5m2: 6,
    torch.int8: 7,
    torch.uint8: 8,
    torch.int16: 9,
    torch.int32: 10,
    torch.complex64: 11,
    torch.complex128: 12,
}


def type_of(name: str, dtype: torch.dtype) -> int:
    if dtype not in TYPES:
        raise TypeError(f"kukri: {name} is {dtype}, which is not supported")
    return TYPES[dtype]


def layout_error(name: str, tensor: torch.Tensor) -> TypeError:
    found = "is nested" if tensor.is_nested else f"has the layout {tensor.layout}"
    return TypeError(f"kukri: {name} {found}; it must be an ordinary dense tensor")


def check_layout(name: str, tensor: torch.Tensor) -> None:
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise layout_error(name, tensor)


def has_memory(tensor: torch.Tensor) -> bool:
    """For a dense tensor of no subclass. A transform such as vmap wraps its tensors, and may leave them wrapped."""
    return torch._C._has_storage(tensor) and not (tensor.is_meta or tensor._is_zerotensor())


def check_memory(name: str, tensor: torch.Tensor) -> None:
    """For a tensor whose values the host reads."""
    check_layout(name, tensor)
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(f"kukri: {name} is a {type(tensor).__name__}; it must be an ordinary tensor")
    if tensor.is_meta or tensor._is_zerotensor():
        raise ValueError(f"kukri: {name} is a {'meta' if tensor.is_meta else 'zero'} tensor, which has no memory")


def _strides(tensor: torch.Tensor) -> list[int]:
    """Of the batch, the rows and the columns. One is 0 if its dimension is missing or has no second element."""
    strides = [stride if size > 1 else 0 for size, stride in zip(tensor.shape, tensor.stride(), strict=True)]
    return [0, 0, 0, *strides][-3:]


def matrix(name: str, tensor: torch.Tensor) -> c.Tensor | None:
    """Describes a tensor of two or three dimensions, unless neither its rows nor its columns are contiguous."""
    batch, down, across = _strides(tensor)
    rows, columns = tensor.shape[-2:]
    if across == 1 or (columns == 1 and down != 1) or tensor.numel() == 0:
        layout, ld = c.ROW_MAJOR, down if rows > 1 else columns
    elif down == 1 or rows == 1:
        layout, ld = c.COLUMN_MAJOR, across if columns > 1 else rows
    else:
        return None
    flags = c.REPEATED_LINE | (c.CONJUGATE if tensor.is_conj() else 0)
    return c.Tensor(tensor.data_ptr(), type_of(name, tensor.dtype), layout, ld, batch, flags)


def epilogue_input(name: str, tensor: torch.Tensor) -> c.Tensor | None:
    """Describes a tensor that broadcasts to the output, as the cheapest kind of input that it can be."""
    batch, down, across = _strides(tensor)
    layout = {(0, 0): c.PER_MATRIX, (1, 0): c.PER_ROW, (0, 1): c.PER_COLUMN}.get((down, across))
    if layout is not None:
        return c.Tensor(tensor.data_ptr(), type_of(name, tensor.dtype), layout, 0, batch)
    return matrix(name, tensor) if down and across else None


def is_writable(tensor: torch.Tensor) -> bool:
    """Whether a launch can store to a tensor as it is."""
    if tensor.is_conj() or tensor.is_neg():
        return False
    return tensor.is_contiguous() or (tensor.dim() == 2 and matrix("out", tensor) is not None)
