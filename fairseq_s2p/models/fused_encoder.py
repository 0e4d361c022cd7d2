"""Persona distillation: a table and a voice in, z_fuse out."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn

from fairseq_s2p.data.profiles import PLAIN_LABEL
from fairseq_s2p.models.config import S2PConfig, transformer_config
from fairseq_s2p.models.latents import fuse
from fairseq_s2p.models.layout import Layout
from fairseq_s2p.models.sentence_encoder import ProfileEncoder
from fairseq_s2p.models.table_encoder import Memory, TableEncoder


@dataclass(frozen=True)
class Voice:
    """A persona by its label or, if `tokens` are given, from that one profile."""

    label: int = PLAIN_LABEL
    strength: float = 1.0
    tokens: Sequence[int] = ()
    attributes: Sequence[int] = (0, 0)


PLAIN_VOICE = Voice()


class FusedEncoder(TableEncoder):
    priors: Tensor

    def __init__(
        self, cfg: S2PConfig, dictionary: Dictionary, embed: nn.Embedding, labels: int
    ) -> None:
        super().__init__(transformer_config(cfg), dictionary, embed)
        self.beta = cfg.fusion_beta
        autoencoder_cfg = transformer_config(cfg, cfg.autoencoder_layers)
        self.persona_encoder = ProfileEncoder(autoencoder_cfg, dictionary, embed)
        # Each voice's mean z_AE(u), so that generation needs no persona sentences.
        self.register_buffer("priors", torch.zeros(labels, embed.embedding_dim))

    def forward(
        self, src_tokens: Tensor, src_lengths: Tensor | None = None, voice: Voice = PLAIN_VOICE
    ) -> Memory:
        """The inference path: z_per comes from the persona alone."""
        return self.distil(src_tokens, self.z_per(voice).expand(len(src_tokens), -1))

    def distil(self, src_tokens: Tensor, z_per: Tensor) -> Memory:
        layout = Layout.of(src_tokens)
        return Memory(fuse(self.z_s2s(layout), z_per, self.beta), layout, z_per)

    def z_per(self, voice: Voice) -> Tensor:
        plain = self.priors[PLAIN_LABEL]
        persona = self.priors[voice.label]
        if voice.tokens:
            tokens, attributes = (
                torch.tensor([ids], device=plain.device) for ids in (voice.tokens, voice.attributes)
            )
            persona = self.persona_encoder(tokens, attributes).mean[0].to(plain)
        return torch.lerp(plain, persona, voice.strength)
