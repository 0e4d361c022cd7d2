"""The one decoder, shared by the table path and both autoencoders."""

from typing import Any, NamedTuple

from fairseq.data import Dictionary
from fairseq.models.transformer import TransformerConfig, TransformerDecoderBase
from torch import Tensor, nn

from fairseq_s2p.models.copying import (
    Checklist,
    Pointer,
    Progress,
    mixture_log_probs,
    mixture_target_log_probs,
)
from fairseq_s2p.models.table_encoder import Memory
from fairseq_s2p.models.vocabulary import target_and_mean_log_probs
from fairseq_s2p.text.subwords import PAD

IncrementalState = dict[str, Any]


class TokenScores(NamedTuple):
    """One number for each target token that is not padding."""

    target: Tensor  # the target's log-probability
    uniform: Tensor  # the vocabulary's mean log-probability, for label smoothing


class CopyingDecoder(TransformerDecoderBase):
    def __init__(self, cfg: TransformerConfig, dictionary: Dictionary, embed: nn.Embedding) -> None:
        super().__init__(cfg, dictionary, embed)
        width = embed.embedding_dim
        self.checklist = Checklist(width)
        self.pointer = Pointer(width)
        self.embed_voice = nn.Linear(width, width, bias=False)
        nn.init.zeros_(self.embed_voice.weight)
        for layer in self.layers:
            layer.need_attn = False

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Memory,
        incremental_state: IncrementalState | None = None,
        **unused: Any,
    ) -> tuple[Tensor, None]:
        """Log-probabilities: batch x steps x vocabulary."""
        x, pointer = self._decode(prev_output_tokens, encoder_out, incremental_state)
        assert pointer is not None and encoder_out.layout is not None
        return mixture_log_probs(self.output_layer(x), pointer, encoder_out.layout.tokens), None

    def score(self, prev_output_tokens: Tensor, target: Tensor, memory: Memory) -> TokenScores:
        """What `forward` gives at the targets, with no work on padding or on other copies."""
        x, pointer = self._decode(prev_output_tokens, memory, None)
        rows, steps = (target != PAD).nonzero(as_tuple=True)
        wanted = target[rows, steps]
        weight = self.output_projection.weight
        scores, uniform = target_and_mean_log_probs(x[rows, steps], weight, wanted)
        if pointer is not None and memory.layout is not None:
            is_target = memory.layout.tokens[rows] == wanted[:, None]
            scores = mixture_target_log_probs(scores, pointer[rows, steps], is_target)
        return TokenScores(scores, uniform)

    def reorder_incremental_state(self, state: IncrementalState, new_order: Tensor) -> None:
        progress = self.get_incremental_state(state, "progress")
        reordered = Progress(*(member.index_select(0, new_order) for member in progress))
        self.set_incremental_state(state, "progress", reordered)

    def _decode(
        self, written: Tensor, memory: Memory, state: IncrementalState | None
    ) -> tuple[Tensor, Tensor | None]:
        """The last layer's output (batch x steps x width) and, given a table, the pointer."""
        x = self._embed(written, state)
        x = x + self.embed_voice(memory.z_per.to(x.dtype))[:, None]
        layout = memory.layout
        if layout is None:
            return self._run_layers(x, memory, state), None
        before = self.get_incremental_state(state, "progress")
        progress = Progress.of(written[:, -x.size(1) :], layout, before)
        self.set_incremental_state(state, "progress", progress)
        states = memory.states.transpose(0, 1)
        x = self._run_layers(x + self.checklist(states, layout, progress), memory, state)
        return x, self.pointer(x, states, layout, progress)

    def _embed(self, written: Tensor, state: IncrementalState | None) -> Tensor:
        x = self.embed_scale * self.embed_tokens(written if state is None else written[:, -1:])
        if self.embed_positions is not None:
            x = x + self.embed_positions(written, incremental_state=state)
        return x if self.layernorm_embedding is None else self.layernorm_embedding(x)

    def _run_layers(self, x: Tensor, memory: Memory, state: IncrementalState | None) -> Tensor:
        x = self.dropout_module(x).transpose(0, 1)  # steps x batch x width
        # Padding is on the right, so the future mask hides it too.
        future = self.buffered_future_mask(x) if state is None else None
        padding = memory.padding
        for layer in self.layers:
            x = layer(x, memory.states, padding, state, self_attn_mask=future)[0]
        return (x if self.layer_norm is None else self.layer_norm(x)).transpose(0, 1)
