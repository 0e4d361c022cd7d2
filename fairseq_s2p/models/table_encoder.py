"""The table encoder, which gives z_S2S."""

from typing import Any, NamedTuple

import torch
from fairseq.data import Dictionary
from fairseq.models.transformer import TransformerConfig, TransformerEncoderBase
from torch import Tensor, nn

from fairseq_s2p.models.layout import Layout
from fairseq_s2p.models.operations import weighted_sums
from fairseq_s2p.models.packing import run_packed
from fairseq_s2p.models.stepping import encode
from fairseq_s2p.text.subwords import PAD

PLACES = 16


class Memory(NamedTuple):
    """What the decoder reads. The autoencoders have no table, and so no layout."""

    states: Tensor  # source x batch x width
    layout: Layout | None
    z_per: Tensor  # batch x width
    beam: int = 1  # in a search, how many hypotheses each table has

    @classmethod
    def unvoiced(cls, states: Tensor, layout: Layout) -> "Memory":
        return cls(states, layout, states.new_zeros(states.size(1), 0))

    def in_search(self, order: Tensor) -> "Memory":
        """A search's first order names each table once for every beam."""
        return self._replace(beam=max(self.beam, len(order) // len(self.z_per)))

    def select(self, rows: Tensor) -> "Memory":
        assert self.layout is not None
        states = self.states.transpose(0, 1)[rows].transpose(0, 1)
        return Memory(states, self.layout.select(rows), self.z_per[rows], self.beam)

    @property
    def padding(self) -> Tensor | None:
        return None if self.layout is None else self.layout.tokens == PAD


class CellReader(nn.Module):
    """For any encoder: each token's field and place in its cell are added to its embedding."""

    embed_tokens: nn.Embedding

    def add_cell_embeddings(self, width: int) -> None:
        self.embed_field = nn.Linear(width, width, bias=False)
        self.embed_place = nn.Embedding(PLACES, width)
        self.embed_places_left = nn.Embedding(PLACES, width)
        # From zero, so that pretrained weights begin by behaving as they did.
        for module in (self.embed_field, self.embed_place, self.embed_places_left):
            nn.init.zeros_(module.weight)

    def embed_cells(self, layout: Layout) -> Tensor:
        """batch x source x width"""
        tokens = self.embed_tokens(layout.tokens)
        cells = torch.arange(int(layout.cell.max()) + 1, device=tokens.device)
        names_cell = (layout.cell[:, None] == cells[:, None]) & layout.in_field[:, None]
        weights = names_cell / names_cell.sum(dim=2, keepdim=True).clamp(min=1)
        fields = self.embed_field(weighted_sums(weights, tokens))  # batch x cells x width
        return (
            tokens
            + fields.gather(1, layout.cell[..., None].expand_as(tokens))
            + self.embed_place(layout.place.clamp(max=PLACES - 1))
            + self.embed_places_left(layout.places_left.clamp(max=PLACES - 1))
        )

    def reorder_encoder_out(self, memory: Memory, new_order: Tensor) -> Memory:
        # The search only ever moves a beam within its own table, whose rows are all alike.
        if len(new_order) == len(memory.z_per):
            return memory
        return memory.in_search(new_order).select(new_order)


class TableEncoder(CellReader, TransformerEncoderBase):
    # fairseq's
    forward_embedding: Any
    layers: Any
    layer_norm: Any

    def __init__(self, cfg: TransformerConfig, dictionary: Dictionary, embed: nn.Embedding) -> None:
        super().__init__(cfg, dictionary, embed)
        self.add_cell_embeddings(embed.embedding_dim)

    def z_s2s(self, layout: Layout) -> Tensor:
        """source x batch x width"""
        x, padding = (
            self.forward_embedding(layout.tokens, self.embed_cells(layout))[0],
            layout.tokens == PAD,
        )
        if self.training or torch.is_grad_enabled():
            x = run_packed(self, x, padding)
        else:
            x = encode(self.layers, x, padding)
        return (x if self.layer_norm is None else self.layer_norm(x)).transpose(0, 1)

    def reorder_encoder_out(self, memory: Memory, new_order: Tensor) -> Memory:
        """The decoder keeps one copy of a table for all its beams, and drops finished ones."""
        return memory.in_search(new_order)
