"""The LSTM encoder and decoder of S2SA-Copy and PHVM. Each LSTM runs over a whole sequence."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.dataclass import FairseqDataclass
from fairseq.models import FairseqEncoder
from fairseq.models.transformer import Embedding
from fairseq.modules import FairseqDropout
from torch import Tensor, nn
from torch.nn import functional as F

from fairseq_s2p.errors import InputError
from fairseq_s2p.models.config import option
from fairseq_s2p.models.copying import NEVER, Pointer
from fairseq_s2p.models.decoder import IncrementalState, TableDecoder
from fairseq_s2p.models.layout import Layout
from fairseq_s2p.models.table_encoder import CellReader, Memory
from fairseq_s2p.precision import has_fast_bf16
from fairseq_s2p.text.subwords import PAD

MAX_POSITIONS = 1024
GROUP_ROWS = 24
# An LSTM's hidden and cell states, each batch x width.
Carried = tuple[Tensor, ...]


@dataclass
class RecurrentOptions(FairseqDataclass):
    hidden_dim: int = option(512, "width of the embeddings and of every LSTM")
    encoder_layers: int = option(2, "bidirectional layers of the table encoder")
    dropout: float = option(0.1, "dropout")


def shared_embedding(cfg: RecurrentOptions, dictionary: Dictionary) -> nn.Embedding:
    if cfg.hidden_dim < 2 or cfg.hidden_dim % 2:
        raise InputError("--hidden-dim must be even: each direction of the encoder has half")
    return Embedding(len(dictionary), cfg.hidden_dim, PAD)


def pooled(members: Tensor, states: Tensor) -> Tensor:
    """Means: batch x sets x length, batch x length x width -> batch x sets x width"""
    weights = members / members.sum(dim=2, keepdim=True).clamp(min=1)
    return weights.to(states.dtype) @ states


class Recurrence(nn.Module):
    """One LSTM layer. A GPU keeps its weights' precision: autocast would give unscaled fp16."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, width, batch_first=True)

    def forward(self, x: Tensor, carried: Carried | None = None) -> tuple[Tensor, Carried]:
        before = None if carried is None else tuple(part[None] for part in carried)
        is_cast = x.is_cpu and torch.is_autocast_enabled("cpu") and has_fast_bf16(cuda=False)
        with torch.autocast(x.device.type, enabled=is_cast):
            states, after = self.lstm(x.to(next(self.lstm.parameters()).dtype), before)
        return states, tuple(part[0] for part in after)

    def over_batch(self, x: Tensor, present: Tensor) -> Tensor:
        """The states alone. A CPU takes rows of like length together, and so skips most padding."""
        if not x.is_cpu or len(x) < 2 * GROUP_ROWS:
            return self(x)[0]
        lengths, order = present.sum(dim=1).sort(descending=True)
        groups = len(x) // GROUP_ROWS
        states = [
            F.pad(self(rows[:, : own[0]])[0], (0, 0, 0, x.size(1) - int(own[0])))
            for rows, own in zip(
                x.index_select(0, order).chunk(groups), lengths.chunk(groups), strict=True
            )
        ]
        return torch.cat(states).index_select(0, order.argsort())


class TwoWayRecurrence(nn.Module):
    """A bidirectional layer. It turns each row round, because packing needs lengths on the host."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.forwards, self.backwards = Recurrence(width, width // 2), Recurrence(width, width // 2)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        """batch x length x width, and batch x length with the padding on the right."""
        place = torch.arange(x.size(1), device=x.device)
        turned = torch.where(present, present.sum(dim=1, keepdim=True) - 1 - place, place)[
            ..., None
        ]
        backwards = self.backwards.over_batch(x.gather(1, turned.expand_as(x)), present)
        backwards = backwards.gather(1, turned.expand_as(backwards))
        return torch.cat([self.forwards.over_batch(x, present), backwards], dim=2)


class RecurrentEncoder(CellReader, FairseqEncoder):
    def __init__(self, cfg: RecurrentOptions, dictionary: Dictionary, embed: nn.Embedding) -> None:
        super().__init__(dictionary)
        self.embed_tokens = embed
        self.add_cell_embeddings(cfg.hidden_dim)
        self.layers = nn.ModuleList(
            TwoWayRecurrence(cfg.hidden_dim) for _ in range(cfg.encoder_layers)
        )
        self.layer_norm = nn.LayerNorm(cfg.hidden_dim)
        self.dropout = FairseqDropout(cfg.dropout)

    def forward(self, src_tokens: Tensor, src_lengths: Any = None, voice: Any = None) -> Any:
        layout = Layout.of(src_tokens)
        return Memory.unvoiced(self.read(layout).transpose(0, 1), layout)

    def read(self, layout: Layout) -> Tensor:
        """batch x source x width"""
        x = self.dropout(math.sqrt(self.embed_tokens.embedding_dim) * self.embed_cells(layout))
        for layer in self.layers:
            x = x + self.dropout(layer(x, layout.tokens != PAD))
        return self.layer_norm(x)

    def max_positions(self) -> int:
        return MAX_POSITIONS


class Attention(nn.Module):
    """The bilinear score of Luong et al. 2015."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)

    def forward(self, x: Tensor, states: Tensor, visible: Tensor) -> Tensor:
        """`visible` is batch x steps (or 1) x source. Gives batch x steps x width."""
        scores = (self.query(x) / math.sqrt(x.size(2))) @ states.transpose(1, 2)
        weights = scores.float().masked_fill(~visible, NEVER).softmax(dim=2)
        return weights.to(states.dtype) @ states


class RecurrentDecoder(TableDecoder):
    """Two LSTMs, each followed by attention.

    The upper one reads what the lower one attended to. That remembers past attention, as input
    feeding does, with no loop over the tokens.
    """

    def __init__(self, cfg: RecurrentOptions, dictionary: Dictionary, embed: nn.Embedding) -> None:
        super().__init__(dictionary)
        width = cfg.hidden_dim
        self.embed_tokens = embed
        self.embed_table = nn.Linear(width, width)
        self.lower, self.upper = Recurrence(width, width), Recurrence(2 * width, width)
        self.lower_attention, self.upper_attention = Attention(width), Attention(width)
        self.lower_norm, self.upper_norm, self.layer_norm = (nn.LayerNorm(width) for _ in range(3))
        self.combine = nn.Linear(3 * width, width)
        self.pointer = Pointer(width)
        self.output_projection = nn.Linear(width, len(dictionary), bias=False)
        self.output_projection.weight = embed.weight
        self.dropout = FairseqDropout(cfg.dropout)

    def max_positions(self) -> int:
        return MAX_POSITIONS

    def features(
        self, written: Tensor, memory: Any, state: IncrementalState | None
    ) -> tuple[Tensor, Tensor | None]:
        words = self.read_words(written, memory, state)
        return self.realize(words, ~memory.padding[:, None], written, memory, state)

    def read_words(self, written: Tensor, memory: Any, state: IncrementalState | None) -> Tensor:
        """The lower LSTM's states: batch x steps x width."""
        x = self.embed_tokens(written if state is None else written[:, -1:])
        table = pooled(~memory.padding[:, None], memory.states.transpose(0, 1))
        x = self.dropout(math.sqrt(x.size(2)) * x + self.embed_table(table))
        return self.lower_norm(self._recur("lower", x, written, state))

    def realize(
        self,
        x: Tensor,
        visible: Tensor,
        written: Tensor,
        memory: Any,
        state: IncrementalState | None,
    ) -> tuple[Tensor, Tensor]:
        """From the lower states on. Attention and copying reach the `visible` positions alone."""
        states = memory.states.transpose(0, 1)
        context = self.lower_attention(x, states, visible)
        upper = self._recur("upper", self.dropout(torch.cat([x, context], dim=2)), written, state)
        upper = self.upper_norm(upper)
        seen = torch.cat([x, upper, self.upper_attention(upper, states, visible)], dim=2)
        x = self.layer_norm(self.combine(self.dropout(seen)).tanh())
        progress = self.progress(written, memory.layout, state)
        return x, self.pointer(x, states, memory.layout, progress, visible)

    def _recur(
        self, name: str, x: Tensor, written: Tensor, state: IncrementalState | None
    ) -> Tensor:
        if state is None:
            return getattr(self, name).over_batch(x, written != PAD)
        x, carried = getattr(self, name)(x, self.recall(state, name))
        self.remember(state, name, carried)
        return x
