"""The layers as generation runs them: a table's beams together, with keys and values in pools."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from fairseq_s2p.models.attention import SLOTS, attend, new_pools, store
from fairseq_s2p.models.layers import Layer, keys_and_values

FIRST_SLOTS = 16  # for each beam


def _visible(padding: Tensor, queries: int) -> Tensor:
    """rows x source -> rows x queries x slots"""
    return F.pad(~padding, (0, -padding.size(1) % SLOTS))[:, None].repeat(1, queries, 1)


def _in_order(padding: Tensor) -> Tensor:
    """A slot for each token of the source."""
    return torch.arange(padding.size(1), device=padding.device).repeat(len(padding), 1)


def _store_and_attend(projected: Tensor, pool: Tensor, slots: Tensor, visible: Tensor) -> Tensor:
    store(projected, pool, slots)
    return attend(projected, pool, visible)


def encode(layers: Sequence[Any], x: Tensor, padding: Tensor) -> Tensor:
    """rows x source x width, in and out"""
    visible = _visible(padding, x.size(1))
    (pool,) = new_pools(layers[:1], len(x), visible.size(2))
    attend_own = partial(_store_and_attend, pool=pool, slots=_in_order(padding), visible=visible)
    for layer in layers:
        x = Layer(layer)(x, attend_own)
    return x


class Steps:
    """The decoder's layers over one search. No key or value is ever copied to follow a beam.

    A table's beams share one pool of slots. Each beam sees the slots of its own past, and a slot
    that no beam sees any longer is written over.
    """

    def __init__(self, layers: Sequence[Any], states: Tensor, padding: Tensor, beam: int) -> None:
        """rows x source x width, and rows x source"""
        self._modules, self._layers = layers, [Layer(layer) for layer in layers]
        self._sees_table = _visible(padding, beam)
        # A table's beams all begin alike, so the first step has only one.
        self._sees_past = self._sees_table[:, :1, :0]
        self._past = new_pools(layers, len(states), FIRST_SLOTS * beam)
        self._table = new_pools(layers, len(states), self._sees_table.size(2))
        for layer, pool in zip(layers, self._table, strict=True):
            store(keys_and_values(layer, states), pool, _in_order(padding))
        # Where each of the search's rows is stored: the last ones move into finished ones' places.
        self._place = self._row = torch.arange(len(states), device=states.device)

    def __call__(self, x: Tensor) -> Tensor:
        """rows x beams x width, in and out"""
        shape, beams = x.shape, self._sees_past.size(1)
        x, slots = x[self._row, :beams], self._claim_slots()
        sees_table = self._sees_table[:, :beams].contiguous()
        for layer, past, table in zip(self._layers, self._past, self._table, strict=True):
            attend_own = partial(_store_and_attend, pool=past, slots=slots, visible=self._sees_past)
            x = layer(x, attend_own, partial(attend, pool=table, visible=sees_table))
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
                    pools[:, hole] = pools[:, row]
            self._table, self._past = self._table[:, :left], self._past[:, :left]
            self._sees_table = self._sees_table.index_copy_(0, holes, self._sees_table[last])[:left]
            self._place = place.index_copy_(0, moving, holes)
            self._row = place.argsort()
        self._sees_past = sees_past[self._row]

    def _claim_slots(self) -> Tensor:
        """Gives each beam a free slot: rows x beams."""
        rows, beam, used = self._sees_past.shape
        is_taken = F.pad(self._sees_past.any(dim=1), (0, beam))
        slots = is_taken.byte().argsort(dim=1, stable=True)[:, :beam]
        if (lacking := int(slots.max()) + 1 - used) > 0:
            self._sees_past = F.pad(self._sees_past, (0, lacking + -lacking % SLOTS))
        if (wanted := self._sees_past.size(2)) > self._past.size(3):
            past, self._past = self._past, new_pools(self._modules, rows, wanted * 3 // 2)
            self._past[:, :, :, :used] = past[:, :, :, :used]
        self._sees_past.scatter_(2, slots[:, :, None], True)
        return slots.contiguous()
