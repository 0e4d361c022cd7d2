"""What all decoders share, and the Transformer one of the table path and both autoencoders."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqIncrementalDecoder
from fairseq.models.transformer import TransformerDecoderBase
from torch import Tensor, nn
from torch.nn import functional as F

from fairseq_s2p.models.config import LayerConfig
from fairseq_s2p.models.copying import (
    Checklist,
    Pointer,
    Progress,
    mixture_log_probs,
    mixture_target_log_probs,
)
from fairseq_s2p.models.layout import Layout
from fairseq_s2p.models.packing import run_packed
from fairseq_s2p.models.stepping import Steps
from fairseq_s2p.models.table_encoder import Memory
from fairseq_s2p.models.vocabulary import target_and_mean_log_probs
from fairseq_s2p.text.subwords import PAD

IncrementalState = dict[str, Any]


class TokenScores(NamedTuple):
    """One number for each target token that is not padding."""

    target: Tensor  # the target's log-probability
    uniform: Tensor  # the vocabulary's mean log-probability, for label smoothing


class TableDecoder(FairseqIncrementalDecoder):
    """Mixes the vocabulary with the pointer. Subclasses give `features` and `output_projection`."""

    def features(
        self, written: Tensor, memory: Any, state: IncrementalState | None
    ) -> tuple[Tensor, Tensor | None]:
        """The last layer's output (batch x steps x width) and, if it copies, the pointer."""
        raise NotImplementedError

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Memory,
        incremental_state: IncrementalState | None = None,
        **unused: Any,
    ) -> tuple[Tensor, None]:
        x, pointer = self.features(prev_output_tokens, encoder_out, incremental_state)
        return self.log_probs(x, pointer, encoder_out), None

    def log_probs(self, x: Tensor, pointer: Tensor | None, memory: Memory) -> Tensor:
        """batch x steps x vocabulary"""
        logits = self.output_projection(x)
        if pointer is None or memory.layout is None:
            return F.log_softmax(logits, dim=2, dtype=torch.float32)
        return mixture_log_probs(logits, pointer, memory.layout.tokens)

    def score(self, prev_output_tokens: Tensor, target: Tensor, memory: Memory) -> TokenScores:
        """What `forward` gives at the targets, with no work on padding or on other copies."""
        return self.score_features(*self.features(prev_output_tokens, memory, None), target, memory)

    def score_features(
        self, x: Tensor, pointer: Tensor | None, target: Tensor, memory: Memory
    ) -> TokenScores:
        rows, steps = (target != PAD).nonzero(as_tuple=True)
        wanted = target[rows, steps]
        weight = self.output_projection.weight
        scores, uniform = target_and_mean_log_probs(x[rows, steps], weight, wanted)
        if pointer is not None and memory.layout is not None:
            is_target = memory.layout.tokens[rows] == wanted[:, None]
            scores = mixture_target_log_probs(scores, pointer[rows, steps], is_target)
        return TokenScores(scores, uniform)

    def progress(self, written: Tensor, layout: Layout, state: IncrementalState | None) -> Progress:
        before = self.recall(state, "progress")
        new = written if state is None else written[:, -1:]
        progress = Progress.of(new, layout, None if before is None else Progress(*before))
        self.remember(state, "progress", progress)
        return progress

    def remember(
        self, state: IncrementalState | None, name: str, tensors: tuple[Tensor, ...]
    ) -> None:
        """Keeps tensors, batch first, for the search's next step. They follow their beams."""
        self.set_incremental_state(state, "kept", self._kept(state) | {name: tensors})

    def recall(self, state: IncrementalState | None, name: str) -> tuple[Tensor, ...] | None:
        return self._kept(state).get(name)

    def reorder_incremental_state(self, state: IncrementalState, new_order: Tensor) -> None:
        for name, tensors in self._kept(state).items():
            self.remember(state, name, tuple(each.index_select(0, new_order) for each in tensors))

    def _kept(self, state: IncrementalState | None) -> dict[str, tuple[Tensor, ...]]:
        return self.get_incremental_state(state, "kept") or {}


class _Search(NamedTuple):
    """What the Transformer decoder keeps between a search's steps."""

    memory: Memory  # one row for each table
    by_beam: Layout  # and one for each hypothesis
    progress: Any
    steps: Steps

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.memory.z_per), self.memory.beam


class CopyingDecoder(TableDecoder, TransformerDecoderBase):
    def __init__(self, cfg: LayerConfig, dictionary: Dictionary, embed: nn.Embedding) -> None:
        super().__init__(cfg, dictionary, embed)
        width = embed.embedding_dim
        self.checklist = Checklist(width) if cfg.has_checklist else None
        self.pointer = Pointer(width) if cfg.copies else None
        self.embed_voice = nn.Linear(width, width, bias=False) if cfg.hears_voice else None
        if self.embed_voice is not None:
            nn.init.zeros_(self.embed_voice.weight)

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Memory,
        incremental_state: IncrementalState | None = None,
        **unused: Any,
    ) -> tuple[Tensor, None]:
        if incremental_state is None:
            return super().forward(prev_output_tokens, encoder_out)
        search = self.get_incremental_state(incremental_state, "search")
        if search is None:
            search = self._begin(encoder_out, len(prev_output_tokens))
        # Below, a table's beams stand where a text's steps do in training.
        x = self._embed(prev_output_tokens, incremental_state).view(*search.shape, -1)
        latest = prev_output_tokens[:, -1:]
        search = search._replace(progress=Progress.of(latest, search.by_beam, search.progress))
        self.set_incremental_state(incremental_state, "search", search)
        progress = Progress(*(member.view(*search.shape, -1) for member in search.progress))
        x, pointer = self._decode(x, search.memory, progress, search.steps)
        return self.log_probs(x, pointer, search.memory).flatten(0, 1)[:, None], None

    def features(
        self, written: Tensor, memory: Memory, state: IncrementalState | None = None
    ) -> tuple[Tensor, Tensor | None]:
        def run_layers(x: Tensor) -> Tensor:
            table = memory.states.transpose(0, 1), memory.padding
            return run_packed(self, self.dropout_module(x), written == PAD, table)

        progress = None if memory.layout is None else Progress.of(written, memory.layout)
        return self._decode(self._embed(written, None), memory, progress, run_layers)

    def reorder_incremental_state_scripting(self, state: IncrementalState, order: Tensor) -> None:
        search = self.get_incremental_state(state, "search")
        memory, by_beam, beam = search.memory, search.by_beam, search.memory.beam
        rows = order[::beam] // beam
        search.steps.follow(rows, order.view(-1, beam) % beam)
        if len(rows) < len(memory.z_per):
            memory, by_beam = memory.select(rows), by_beam.select(order)
        progress = Progress(*(member[order] for member in search.progress))
        self.set_incremental_state(
            state, "search", _Search(memory, by_beam, progress, search.steps)
        )

    def _begin(self, memory: Memory, hypotheses: int) -> "_Search":
        # An encoder of another kind may have made a copy of its table for each beam.
        tables = torch.arange(hypotheses // memory.beam, device=memory.z_per.device)
        memory = memory.select(tables * (len(memory.z_per) // len(tables)))
        assert memory.layout is not None and memory.padding is not None
        steps = Steps(self.layers, memory.states.transpose(0, 1), memory.padding, memory.beam)
        by_beam = memory.layout.select(tables.repeat_interleave(memory.beam))
        return _Search(memory, by_beam, None, steps)

    def _decode(
        self,
        x: Tensor,
        memory: Memory,
        progress: Progress | None,
        run_layers: Callable[[Tensor], Tensor],
    ) -> tuple[Tensor, Tensor | None]:
        table = memory.states.transpose(0, 1), memory.layout, progress
        if self.embed_voice is not None:
            x = x + self.embed_voice(memory.z_per.to(x.dtype))[:, None]
        if self.checklist is not None and progress is not None:
            x = x + self.checklist(*table)
        x = run_layers(x)
        x = x if self.layer_norm is None else self.layer_norm(x)
        return x, None if self.pointer is None or progress is None else self.pointer(x, *table)

    def _embed(self, written: Tensor, state: IncrementalState | None) -> Tensor:
        x = self.embed_scale * self.embed_tokens(written if state is None else written[:, -1:])
        if self.embed_positions is not None:
            x = x + self.embed_positions(written, incremental_state=state)
        return x if self.layernorm_embedding is None else self.layernorm_embedding(x)
