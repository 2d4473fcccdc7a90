"""The forward method of `nn.MultiheadAttention`. Kukri does its projections, and PyTorch the attention between them."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .layers import any_linear, takes


def objection(module: Any) -> str:
    return "it has add_bias_kv or add_zero_attn" if module.bias_k is not None or module.add_zero_attn else ""


def _project(self: Any, query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, ...]:
    packed, bias = self.in_proj_weight, self.in_proj_bias
    if packed is not None and query is key and key is value:
        return any_linear(query, packed, bias).chunk(3, -1)
    weights = (self.q_proj_weight, self.k_proj_weight, self.v_proj_weight) if packed is None else packed.chunk(3)
    biases = (None,) * 3 if bias is None else bias.chunk(3)
    return tuple(any_linear(x, weights[i], biases[i]) for i, x in enumerate((query, key, value)))


def _is_usual(self: Any, inputs: tuple[Tensor, ...], padding: Tensor | None, mask: Tensor | None) -> bool:
    """Whether they are batches, and the masks have the shapes and the types that PyTorch documents."""
    query, key, value = inputs
    if objection(self) or not takes(query, self.out_proj.weight) or any(x.is_nested or x.dim() != 3 for x in inputs):
        return False
    place = 0 if self.batch_first else 1
    count, targets, sources = query.shape[place], query.shape[1 - place], key.shape[1 - place]
    return (
        key.shape[:2] == value.shape[:2]
        and key.shape[place] == count
        and all(m is None or m.dtype == torch.bool or m.is_floating_point() for m in (padding, mask))
        and (padding is None or padding.shape == (count, sources))
        and (mask is None or mask.shape in ((targets, sources), (count * self.num_heads, targets, sources)))
    )


def _additive(mask: Tensor, dtype: torch.dtype) -> Tensor:
    if mask.is_floating_point():
        return mask.to(dtype)
    return torch.zeros_like(mask, dtype=dtype).masked_fill_(mask, -math.inf)


def _joined_masks(padding: Tensor | None, mask: Tensor | None, heads: int, dtype: torch.dtype) -> Tensor | None:
    if mask is not None:
        mask = _additive(mask if mask.dim() == 2 else mask.unflatten(0, (-1, heads)), dtype)
    if padding is None:
        return mask
    padding = _additive(padding[:, None, None], dtype)
    return padding if mask is None else mask + padding


def forward(
    self: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> Any:
    if (is_causal and attn_mask is None) or not _is_usual(self, (query, key, value), key_padding_mask, attn_mask):
        return self.stock_forward(
            query, key, value, key_padding_mask, need_weights, attn_mask, average_attn_weights, is_causal
        )
    order = (0, 2, 1, 3) if self.batch_first else (1, 2, 0, 3)
    q, k, v = (
        x.unflatten(2, (self.num_heads, self.head_dim)).permute(order) for x in _project(self, query, key, value)
    )
    # It promises that `attn_mask` is the causal one.
    is_causal = is_causal and key_padding_mask is None and not need_weights
    mask = None if is_causal else _joined_masks(key_padding_mask, attn_mask, self.num_heads, q.dtype)
    dropout = self.dropout if self.training else 0.0
    weights = None
    if need_weights:
        scores = q * self.head_dim**-0.5 @ k.mT
        weights = functional.dropout((scores if mask is None else scores + mask).softmax(-1), dropout)
        mixed = weights @ v
        weights = weights.mean(1) if average_attn_weights else weights
    else:
        mixed = functional.scaled_dot_product_attention(q, k, v, mask, dropout, is_causal)
    mixed = mixed.permute((0, 2, 1, 3) if self.batch_first else (2, 0, 1, 3)).flatten(2)
    return any_linear(mixed, self.out_proj.weight, self.out_proj.bias), weights
