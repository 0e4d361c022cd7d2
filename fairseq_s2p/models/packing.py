"""The layers as training runs them: over a batch's tokens alone, with no work on its padding.

A table's length says little about its text's, so padding is about a third of a batch.
"""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from fairseq_s2p.models.layers import Layer, keys_and_values


def _take(rows: Tensor, index: Tensor) -> Tensor:
    """An index just past the last row gives zeros."""
    if len(index) > len(rows):
        rows = torch.cat([rows, rows.new_zeros(1, rows.size(1))])
    return rows.contiguous().index_select(0, index)


class _Rearranged(torch.autograd.Function):
    """The gradient is gathered too, where torch would add it up row by row."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, there: Tensor, back: Tensor) -> Tensor:
        ctx.back = back
        return _take(rows, there)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None, None]:
        return _take(grads[0], ctx.back), None, None


class Packing:
    """Between tokens x (parts x heads x size), and parts x batch x heads x length x size."""

    def __init__(self, padding: Tensor) -> None:
        self._shape = padding.shape
        self._places = (~padding).flatten().nonzero()[:, 0]
        self._orders: dict[tuple[int, int], tuple[Tensor, Tensor]] = {}

    def pad(self, x: Tensor, parts: int = 1, heads: int = 1) -> Tensor:
        size = x.size(1) // (parts * heads)
        padded = _Rearranged.apply(x.view(-1, size), *self._order(parts, heads))
        return padded.view(parts, self._shape[0], heads, self._shape[1], size)

    def pack(self, x: Tensor) -> Tensor:
        """Of one part: batch x heads x length x size."""
        packed = _Rearranged.apply(x.flatten(0, 2), *reversed(self._order(1, x.size(1))))
        return packed.view(len(self._places), -1)

    def _order(self, parts: int, heads: int) -> tuple[Tensor, Tensor]:
        """Where each padded row comes from, and where each packed one does."""
        if (parts, heads) not in self._orders:
            batch, length = self._shape
            padded = torch.arange(parts * batch * heads * length, device=self._places.device)
            by_place = padded.view(parts, batch, heads, length).permute(1, 3, 0, 2).flatten(0, 1)
            packed = by_place[self._places].flatten()
            inverse = torch.full_like(padded, len(packed)).index_copy_(
                0, packed, padded[: len(packed)]
            )
            self._orders[parts, heads] = inverse, packed
        return self._orders[parts, heads]


def _attend(
    attention: Any, queries: Tensor, keys: Tensor, values: Tensor, visible: Tensor
) -> Tensor:
    dropout = attention.dropout_module
    if not queries.is_cpu:
        rate = dropout.p * attention.training
        return F.scaled_dot_product_attention(queries, keys, values, visible, rate)
    # On a CPU, the fused kernel's backward pass is several times slower in bf16.
    mask = torch.where(visible, 0.0, -math.inf).to(queries.dtype)
    scores = torch.add(mask, queries @ keys.mT, alpha=attention.scaling)
    return dropout(scores.softmax(dim=3)) @ values


def run_packed(
    stack: Any, x: Tensor, padding: Tensor, table: tuple[Tensor, Tensor | None] | None = None
) -> Tensor:
    """An encoder's layers or, with the table's states and padding, a decoder's.

    batch x length x width, in and out
    """
    packing = Packing(padding)
    sees_own = ~padding[:, None, None]
    if table is not None:
        # Padding is on the right, so hiding the future hides it too.
        sees_own = padding.new_ones(x.size(1), x.size(1)).tril()
        states, table_padding = table
        table_padding = (
            padding.new_zeros(states.shape[:2]) if table_padding is None else table_padding
        )
        table_packing, sees_table = Packing(table_padding), ~table_padding[:, None, None]
        states = table_packing.pack(states[:, None])

    def attend_own(layer: Any, projected: Tensor) -> Tensor:
        queries, keys, values = packing.pad(projected, 3, layer.self_attn.num_heads)
        return packing.pack(_attend(layer.self_attn, queries, keys, values, sees_own))

    def attend_table(layer: Any, projected: Tensor) -> Tensor:
        heads = layer.encoder_attn.num_heads
        queries = packing.pad(projected, 1, heads).squeeze(0)
        keys, values = table_packing.pad(keys_and_values(layer, states), 2, heads)
        return packing.pack(_attend(layer.encoder_attn, queries, keys, values, sees_table))

    def run(layer: Any, x: Tensor) -> Tensor:
        cross = None if table is None else partial(attend_table, layer)
        return Layer(layer)(x, partial(attend_own, layer), cross)

    recomputes = stack.cfg.checkpoint_activations and torch.is_grad_enabled()
    tokens = packing.pack(x[:, None])
    for layer in stack.layers:
        tokens = (
            checkpoint(run, layer, tokens, use_reentrant=False)
            if recomputes
            else run(layer, tokens)
        )
    return packing.pad(tokens).view(x.shape)
