"""A product with an epilogue that is a C++ expression."""

from typing import Sequence  # noqa: UP035 (see define_op)

import torch
from torch import Tensor

from ._batches import launch_batches
from ._dispatch import autocast, define_op, is_unobserved, precision
from ._matmul import empty_product


def _empty(
    a: Tensor,
    b: Tensor,
    inputs: Sequence[Tensor],
    names: str,
    expression: str,
    definitions: str,
    dtype: torch.dtype | None,
) -> Tensor:
    d = empty_product(a, b, dtype)
    for name, tensor in zip(names.split(), inputs, strict=True):
        pairs = zip(reversed(tensor.shape), reversed(d.shape), strict=False)
        if tensor.dim() > d.dim() or any(size not in (1, wanted) for size, wanted in pairs):
            raise ValueError(
                f"kukri: {name} has shape {tuple(tensor.shape)}, which does not broadcast to {tuple(d.shape)}"
            )
    return d


def _multiply(
    a: Tensor,
    b: Tensor,
    inputs: Sequence[Tensor],
    names: str,
    expression: str,
    definitions: str,
    dtype: torch.dtype | None,
) -> Tensor:
    for what, text in (("expression", expression), ("definitions", definitions), ("names of the inputs", names)):
        if "\0" in text:
            raise ValueError(f"kukri: there is a NUL character in the {what}, at index {text.index(chr(0))}")
    d = _empty(a, b, inputs, names, expression, definitions, dtype)
    named = {f"input {name}": tensor for name, tensor in zip(names.split(), inputs, strict=True)}
    texts = (("expression", expression.encode()), ("definitions", definitions.encode()))
    launch_batches({"a": a, "b": b, "d": d} | named, (*texts, *precision(a.dtype)))
    return d


_op = define_op("fused_mm", _multiply, _empty)


def fused_mm(
    a: Tensor,
    b: Tensor,
    expression: str,
    inputs: dict[str, Tensor] | None = None,
    *,
    definitions: str = "",
    out_dtype: torch.dtype | None = None,
) -> Tensor:
    """Computes a C++ expression of each element of `a @ b`, as in `fused_mm(a, b, "tanhf(x / cap) * cap", {"cap": t})`.

    The expression sees the element as `x`, the inputs by their names, `row`, `column`, `batch`, and the code in
    `definitions`. Inputs broadcast to the result. Each new text is compiled once, so pass numbers that vary as inputs.
    """
    inputs = inputs or {}
    for name in inputs:
        if not name.isidentifier():
            raise ValueError(f"kukri: an input is named {name!r}, which is not an identifier")
    a, b = autocast(a), autocast(b)
    run = _multiply if is_unobserved(a, b, *inputs.values()) else _op
    return run(a, b, list(inputs.values()), " ".join(inputs), expression, definitions, out_dtype)
