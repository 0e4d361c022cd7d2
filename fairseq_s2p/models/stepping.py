"""fairseq's Transformer layers as generation runs them: batch first, a table's beams together."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from fairseq_s2p.models.attention import SLOTS, attend
from fairseq_s2p.models.products import product, stored_dtype
from fairseq_s2p.models.scratch import scratch

FIRST_SLOTS = 24  # for each beam


def _project(attention: Any, x: Tensor, names: str) -> Tensor:
    """rows x length x width -> names x rows x length x width, as one product"""
    y = product(*(getattr(attention, f"{name}_proj") for name in names))(x)
    return y.unflatten(2, (len(names), -1)).movedim(2, 0)


def _attend(attention: Any, queries: Tensor, pool: Tensor, visible: Tensor) -> Tensor:
    keys, values = pool
    return product(attention.out_proj)(attend(queries, keys, values, visible, attention.num_heads))


def _before(layer: Any, norm: Any, x: Tensor) -> Tensor:
    return norm(x) if layer.normalize_before else x


def _after(layer: Any, norm: Any, x: Tensor) -> Tensor:
    return x if layer.normalize_before else norm(x)


def _feed_forward(layer: Any, x: Tensor) -> Tensor:
    norm = layer.final_layer_norm
    hidden = layer.activation_fn(product(layer.fc1)(_before(layer, norm, x)))
    return _after(layer, norm, product(layer.fc2)(hidden).add_(x))


def _visible(padding: Tensor, queries: int) -> Tensor:
    """rows x source -> rows x queries x slots"""
    return F.pad(~padding, (0, -padding.size(1) % SLOTS))[:, None].repeat(1, queries, 1)


def _pools(layers: Sequence[Any], like: Tensor, slots: int) -> Tensor:
    """layers x 2 x rows x slots x width"""
    shape = len(layers), 2, len(like), slots, like.size(2)
    return scratch(shape, stored_dtype(layers[0].fc1), like.device)


def _write(pool: Tensor, slots: Tensor, new: Tensor) -> None:
    # torch copies one element at a time, however narrow.
    unit = pool.dtype if pool.size(2) % 4 else torch.int64
    pool.view(unit).index_copy_(1, slots, new.view(unit))


def encode(layers: Sequence[Any], x: Tensor, padding: Tensor) -> Tensor:
    """rows x source x width, in and out"""
    visible = _visible(padding, x.size(1))
    (pool,) = _pools(layers[:1], x, visible.size(2))
    for layer in layers:
        own, norm = layer.self_attn, layer.self_attn_layer_norm
        projected = _project(own, _before(layer, norm, x), "qkv")
        pool[:, :, : x.size(1)] = projected[1:]
        x = _after(layer, norm, _attend(own, projected[0], pool, visible).add_(x))
        x = _feed_forward(layer, x)
    return x


class Steps:
    """The decoder's layers over one search. No key or value is ever copied to follow a beam.

    A table's beams share one pool of slots. Each beam sees the slots of its own past, and a slot
    that no beam sees any longer is written over.
    """

    def __init__(self, layers: Sequence[Any], states: Tensor, padding: Tensor, beam: int) -> None:
        """rows x source x width, and rows x source"""
        self._layers = layers
        self._sees_table = _visible(padding, beam)
        # A table's beams all begin alike, so the first step has only one.
        self._sees_past = self._sees_table[:, :1, :0]
        self._past = _pools(layers, states, FIRST_SLOTS * beam)
        self._table = _pools(layers, states, self._sees_table.size(2))
        for layer, pool in zip(layers, self._table, strict=True):
            pool[:, :, : states.size(1)] = _project(layer.encoder_attn, states, "kv")
        # Where each of the search's rows is stored: the last ones move into finished ones' places.
        self._place = self._row = torch.arange(len(states), device=states.device)

    def __call__(self, x: Tensor) -> Tensor:
        """rows x beams x width, in and out"""
        shape, beams = x.shape, self._sees_past.size(1)
        x, slots = x[self._row, :beams], self._claim_slots()
        sees_table = self._sees_table[:, :beams].contiguous()
        for layer, past, table in zip(self._layers, self._past, self._table, strict=True):
            own, norm = layer.self_attn, layer.self_attn_layer_norm
            projected = _project(own, _before(layer, norm, x), "qkv")
            _write(past.flatten(1, 2), slots, projected[1:].to(past.dtype).flatten(1, 2))
            x = _after(layer, norm, _attend(own, projected[0], past, self._sees_past).add_(x))

            cross, norm = layer.encoder_attn, layer.encoder_attn_layer_norm
            queries = product(cross.q_proj)(_before(layer, norm, x))
            x = _after(layer, norm, _attend(cross, queries, table, sees_table).add_(x))
            x = _feed_forward(layer, x)
        return x[self._place].expand(shape)

    def follow(self, rows: Tensor, parents: Tensor) -> None:
        """Goes on with these rows; `parents`, rows x beams, is the beam that each one extends."""
        place = self._place[rows]
        sees_past = self._sees_past[place[:, None], parents % self._sees_past.size(1)]
        if (left := len(rows)) < len(self._place):
            is_free = torch.ones_like(self._place, dtype=torch.bool).index_fill_(0, place, False)
            holes, (moving,) = is_free[:left].nonzero()[:, 0], (place >= left).nonzero().T
            last, in_use = place[moving], self._past[:, :, :, : sees_past.size(2)]
            for hole, row in zip(holes.tolist(), last.tolist(), strict=True):
                for pools in (self._table, in_use):
                    pools[:, :, hole] = pools[:, :, row]
            self._table, self._past = self._table[:, :, :left], self._past[:, :, :left]
            self._sees_table = self._sees_table.index_copy_(0, holes, self._sees_table[last])[:left]
            self._place = place.index_copy_(0, moving, holes)
            self._row = place.argsort()
        self._sees_past = sees_past[self._row]

    def _claim_slots(self) -> Tensor:
        """Gives each beam a free slot. The result indexes a pool's rows x slots."""
        rows, beam, used = self._sees_past.shape
        is_taken = F.pad(self._sees_past.any(dim=1), (0, beam))
        slots = is_taken.byte().argsort(dim=1, stable=True)[:, :beam]
        if (lacking := int(slots.max()) + 1 - used) > 0:
            self._sees_past = F.pad(self._sees_past, (0, lacking + -lacking % SLOTS))
        if (wanted := self._sees_past.size(2)) > self._past.size(3):
            past, self._past = self._past, _pools(self._layers, self._past[0, 0], wanted * 3 // 2)
            self._past[:, :, :, :used] = past[:, :, :, :used]
        self._sees_past.scatter_(2, slots[:, :, None], True)
        starts = torch.arange(rows, device=slots.device) * self._past.size(3)
        return (starts[:, None] + slots).flatten()
