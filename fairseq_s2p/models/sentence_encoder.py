"""The autoencoders' encoders, which give z_AE(y) and z_AE(u)."""

import math

import torch
from fairseq.data import Dictionary
from fairseq.models.transformer import TransformerConfig, TransformerEncoderBase
from torch import Tensor, nn

from fairseq_s2p.data.profiles import AGE_CODES, SEX_CODES
from fairseq_s2p.models.latents import Gaussian
from fairseq_s2p.models.packing import run_packed
from fairseq_s2p.text.subwords import PAD

# Unbounded, the KL term is met by drowning the latent in noise.
MIN_STD, MAX_STD = 0.1, 1.0
AGE_WAVES = 8


def masked_mean(states: Tensor, padding: Tensor) -> Tensor:
    """length x batch x width, batch x length -> batch x width"""
    weights = ~padding.T / (~padding).sum(dim=1)
    return (states * weights[..., None].to(states.dtype)).sum(dim=0)


class SentenceEncoder(TransformerEncoderBase):
    def __init__(self, cfg: TransformerConfig, dictionary: Dictionary, embed: nn.Embedding) -> None:
        super().__init__(cfg, dictionary, embed)
        self.to_gaussian = nn.Linear(embed.embedding_dim, 2 * embed.embedding_dim)

    def forward(self, tokens: Tensor, context: Tensor | float = 0.0) -> Gaussian:
        x, _ = self.forward_embedding(tokens, self.embed_tokens(tokens) + context)
        x = run_packed(self, x, tokens == PAD)
        states = (x if self.layer_norm is None else self.layer_norm(x)).transpose(0, 1)
        mean, spread = self.to_gaussian(masked_mean(states, tokens == PAD)).float().chunk(2, dim=1)
        return Gaussian(mean, MIN_STD + (MAX_STD - MIN_STD) * spread.sigmoid())


class ProfileEncoder(nn.Module):
    """A sentence encoder that also reads the speaker's sex and age."""

    def __init__(self, cfg: TransformerConfig, dictionary: Dictionary, embed: nn.Embedding) -> None:
        super().__init__()
        width = embed.embedding_dim
        self.sentence = SentenceEncoder(cfg, dictionary, embed)
        self.embed_sex = nn.Embedding(SEX_CODES, width, padding_idx=0)
        self.embed_age = nn.Linear(AGE_WAVES, width, bias=False)
        with torch.no_grad():
            self.embed_sex.weight.mul_(0.3 / math.sqrt(width))
            self.embed_age.weight.mul_(0.5 / math.sqrt(width))

    def forward(self, tokens: Tensor, attributes: Tensor) -> Gaussian:
        sex, age = attributes.unbind(dim=1)
        # Slow waves give near ages near vectors, so an age that training lacks still has a meaning.
        waves = torch.arange(AGE_WAVES, device=age.device) * math.pi / AGE_CODES
        age_features = torch.cos(age[:, None] * waves) * (age > 0)[:, None]
        context = self.embed_sex(sex) + self.embed_age(age_features.to(self.embed_age.weight))
        return self.sentence(tokens, context[:, None])
