"""The arithmetic of fairseq's Transformer layers, for training and for the search.

The two differ only in where keys and values are kept, and so each brings its own attention.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from fairseq_s2p.models.operations import layer_norm
from fairseq_s2p.models.products import product

Function = Callable[[Tensor], Tensor]


class _Block:
    """Two products, with a residual connection and a layer norm around them."""

    def __init__(self, layer: Any, norm: Any, inward: list[Any], outward: Any) -> None:
        self._inward, self._outward = product(*inward), product(outward)
        self._norm = norm.weight, norm.bias, norm.eps
        self._normalizes_first = layer.normalize_before
        self._dropout = layer.dropout_module if layer.training else None

    def __call__(self, x: Tensor, between: Function) -> Tensor:
        y = layer_norm(x, *self._norm) if self._normalizes_first else x
        y = self._outward(between(self._inward(y)))
        y = y if self._dropout is None else self._dropout(y)
        y = y.add_(x) if y.dtype == x.dtype else y + x
        return y if self._normalizes_first else layer_norm(y, *self._norm)


class Layer:
    """An encoder's or a decoder's layer, for as long as its weights stay as they are."""

    def __init__(self, layer: Any) -> None:
        own, cross = layer.self_attn, getattr(layer, "encoder_attn", None)
        self._own = _Block(
            layer, layer.self_attn_layer_norm, [own.q_proj, own.k_proj, own.v_proj], own.out_proj
        )
        if cross is not None:
            self._cross = _Block(
                layer, layer.encoder_attn_layer_norm, [cross.q_proj], cross.out_proj
            )
        self._feed_forward = _Block(layer, layer.final_layer_norm, [layer.fc1], layer.fc2)
        function = torch.relu_ if layer.activation_fn is F.relu else layer.activation_fn
        dropout = layer.activation_dropout_module
        self._activate = (lambda x: dropout(function(x))) if layer.training else function

    def __call__(
        self, x: Tensor, attend_own: Function, attend_table: Function | None = None
    ) -> Tensor:
        """`attend_own` gets queries, keys and values side by side, and `attend_table` queries."""
        x = self._own(x, attend_own)
        if attend_table is not None:
            x = self._cross(x, attend_table)
        return self._feed_forward(x, self._activate)


def keys_and_values(layer: Any, states: Tensor) -> Tensor:
    """The table's, side by side, for a decoder's layer."""
    return product(layer.encoder_attn.k_proj, layer.encoder_attn.v_proj)(states)
