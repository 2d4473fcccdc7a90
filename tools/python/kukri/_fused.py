"""A product with an epilogue that is a C++ expression."""

from collections.abc import Callable

import torch
from torch import Tensor

from ._batches import launch_batches
from ._dispatch import Result, define_op
from ._launch import Launched
from ._matmul import product_result
from ._types import autocast, precision


def _results(
    a: Tensor, b: Tensor, inputs: list[Tensor], names: str, expression: str, definitions: str, dtype: torch.dtype | None
) -> list[Result]:
    for what, text in (("expression", expression), ("definitions", definitions), ("names of the inputs", names)):
        if "\0" in text:
            raise ValueError(f"kukri: there is a NUL character in the {what}, at index {text.index(chr(0))}")
    shape, dtype = product_result(a, b, dtype)
    for name, tensor in zip(names.split(), inputs, strict=True):
        pairs = zip(reversed(tensor.shape), reversed(shape), strict=False)
        if tensor.dim() > len(shape) or any(size not in (1, wanted) for size, wanted in pairs):
            raise ValueError(f"kukri: {name} has shape {tuple(tensor.shape)}, which does not broadcast to {shape}")
    return [(shape, dtype)]


def _fill(
    d: Tensor,
    a: Tensor,
    b: Tensor,
    inputs: list[Tensor],
    names: str,
    expression: str,
    definitions: str,
    dtype: torch.dtype | None,
) -> Launched | None:
    named = {f"input {name}": tensor for name, tensor in zip(names.split(), inputs, strict=True)}
    texts = (("expression", expression.encode()), ("definitions", definitions.encode()))
    return launch_batches({"a": a, "b": b, "d": d} | named, (*texts, *precision(a.dtype)))


_op: Callable[..., Tensor] = define_op(
    "fused_mm",
    "(Tensor a, Tensor b, Tensor[] inputs, str names, str expression, str definitions, ScalarType? dtype) -> Tensor",
    _results,
    _fill,
)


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
    return _op(autocast(a), autocast(b), list(inputs.values()), " ".join(inputs), expression, definitions, out_dtype)
