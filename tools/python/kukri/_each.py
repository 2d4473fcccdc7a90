"""Many products of different sizes in one launch."""

import ctypes
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from . import _c_api as c
from . import _describe as describe
from ._arguments import check_devices
from ._launch import current_stream
from ._matmul import product_result
from ._types import any_autocast, autocast, precision


def _allocate(a: list[Tensor], b: list[Tensor], out_dtype: torch.dtype | None) -> list[Tensor]:
    results = [product_result(x, y, out_dtype) for x, y in zip(a, b, strict=True)]
    return [a[0].new_empty(shape, dtype=dtype) for shape, dtype in results]


def _in_one_layout(tensors: Sequence[Tensor]) -> tuple[int, list[Tensor]]:
    """Gives them as matrices whose lines are rows. Those that most of the elements do not share it with are copied."""
    by_columns = 2 * sum(t.numel() for t in tensors if t.stride(1) != 1) > sum(t.numel() for t in tensors)
    lines = [(t.T if by_columns else t).resolve_conj().resolve_neg() for t in tensors]
    return c.COLUMN_MAJOR if by_columns else c.ROW_MAJOR, [t if t.stride(1) == 1 else t.contiguous() for t in lines]


def _multiply(a: list[Tensor], b: list[Tensor], out_dtype: torch.dtype | None) -> list[Tensor]:
    check_devices({f"{name}[{i}]": t for name, tensors in (("a", a), ("b", b)) for i, t in enumerate(tensors)})
    d = _allocate(a, b, out_dtype)
    operands = [_in_one_layout(a), _in_one_layout(b), (c.ROW_MAJOR, d)]
    rows = [[t.data_ptr() for t in lines] for _, lines in operands]
    rows += [[t.stride(0) for t in lines] for _, lines in operands]
    extents = [(len(x), y.shape[1], len(y)) for x, y in zip(a, b, strict=True)]
    table = torch.tensor(rows, dtype=torch.int64, device=d[0].device)
    sizes = torch.tensor(extents, dtype=torch.int32, device=d[0].device)

    args = c.gemm_defaults()
    args.batch_count = len(d)
    args.m, args.n, args.k = (max(1, sum(each) // len(d)) for each in zip(*extents, strict=True))
    for name, (layout, lines), addresses in zip("abd", operands, table, strict=False):
        element = describe.type_of(name, lines[0].dtype)
        setattr(args, name, c.Tensor(addresses.data_ptr(), element, layout, flags=c.POINTER_ARRAY))
    args.problems = c.ProblemList(sizes.data_ptr(), table[3].data_ptr(), table[4].data_ptr(), None, table[5].data_ptr())
    for field, value in precision(a[0].dtype):
        setattr(args, field, value)
    with torch.cuda.device_of(d[0]):
        args.stream = current_stream(d[0].get_device())
        c.check(c.library.kukri_gemm(ctypes.byref(args)))
    return d


def _save(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    ctx.save_for_backward(*inputs[0], *inputs[1])


def _backward(ctx: Any, grads: list[Tensor]) -> tuple[Any, ...]:
    a, b = ctx.saved_tensors[: len(grads)], ctx.saved_tensors[len(grads) :]
    grads = [grad.to(a[0].dtype) for grad in grads]
    needs_a, needs_b, _ = ctx.needs_input_grad
    nothing = [None] * len(grads)
    grad_a = _op(grads, [y.mH for y in b], None) if any(needs_a) else nothing
    return grad_a, _op([x.mH for x in a], grads, None) if any(needs_b) else nothing, None


_op = torch.library.custom_op(
    "kukri::matmul_each",
    _multiply,
    mutates_args=(),
    schema="(Tensor[] a, Tensor[] b, ScalarType? out_dtype) -> Tensor[]",
)
_op.register_fake(_allocate)
_op.register_autograd(_backward, setup_context=_save)


def matmul_each(a: Sequence[Tensor], b: Sequence[Tensor], *, out_dtype: torch.dtype | None = None) -> list[Tensor]:
    """`[x @ y for x, y in zip(a, b)]` for matrices of any sizes, in one launch. Types are as for `matmul`."""
    if len(a) != len(b):
        raise ValueError(f"kukri: a has {len(a)} matrices, but b has {len(b)}")
    if any_autocast():
        a, b = [autocast(x) for x in a], [autocast(y) for y in b]
    for name, tensors in (("a", a), ("b", b)):
        for i, tensor in enumerate(tensors):
            describe.check_layout(f"{name}[{i}]", tensor)
            if tensor.dim() != 2 or tensor.dtype != tensors[0].dtype:
                raise ValueError(
                    f"kukri: {name}[{i}] is {tuple(tensor.shape)} of {tensor.dtype}; "
                    f"it must be a matrix of {tensors[0].dtype}"
                )
    results: list[Tensor] = _op(list(a), list(b), out_dtype) if a else []
    return results
