"""Where each source token stands in its table, worked out from the tokens alone.

fairseq-interactive hands a model nothing but the tokens.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_s2p.text.subwords import CELL, EOS, FIRST_PIECE, HABIT, VALUE


class Layout(NamedTuple):
    """Every member is batch x source."""

    tokens: Tensor
    cell: Tensor  # the cell's number from 1; the closing token is a cell of its own
    in_field: Tensor
    in_value: Tensor
    place: Tensor  # from 1 at a value's first token; 0 outside values
    value_end: Tensor  # the position of the last token of this token's cell

    @classmethod
    def of(cls, tokens: Tensor) -> "Layout":
        position = torch.arange(tokens.size(1), device=tokens.device).expand_as(tokens)
        opens_cell = (tokens == CELL) | (tokens == HABIT) | (tokens == EOS)
        cell_start = (position * opens_cell).cummax(dim=1).values
        value_start = (position * (tokens == VALUE)).cummax(dim=1).values
        is_piece = tokens >= FIRST_PIECE
        in_value = is_piece & (value_start > cell_start)
        ends_cell = opens_cell.roll(-1, dims=1)
        end = position.masked_fill(~ends_cell, tokens.size(1) - 1)
        return cls(
            tokens=tokens,
            cell=opens_cell.cumsum(dim=1),
            in_field=(is_piece & ~in_value) | (tokens == HABIT),
            in_value=in_value,
            place=(position - value_start) * in_value,
            value_end=end.flip(1).cummin(dim=1).values.flip(1),
        )

    @property
    def places_left(self) -> Tensor:
        """From 1 at a value's last token; 0 outside values."""
        position = torch.arange(self.tokens.size(1), device=self.tokens.device)
        return (self.value_end - position + 1) * self.in_value

    def select(self, rows: Tensor) -> "Layout":
        return Layout(*(member.index_select(0, rows) for member in self))
