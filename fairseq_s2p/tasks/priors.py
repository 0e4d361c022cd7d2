"""Keeps each voice's prior in the model, and so in every checkpoint."""

import torch

from fairseq_s2p.data.persona_pool import PersonaPool
from fairseq_s2p.data.profiles import PLAIN_LABEL
from fairseq_s2p.data.splits import pad_rows
from fairseq_s2p.models.fused_encoder import FusedEncoder

SAMPLES = 200


@torch.no_grad()
def refresh_priors(encoder: FusedEncoder, pool: PersonaPool, trains_plain_voice: bool) -> None:
    """A prior is the mean z_AE(u) of a voice's samples."""
    was_training, priors = encoder.training, encoder.priors
    encoder.eval()
    for label in range(pool.labels):
        tokens, attributes = zip(*pool.spread(label, SAMPLES), strict=True)
        z_ae_u = encoder.persona_encoder(
            pad_rows(tokens).to(priors.device), torch.tensor(attributes, device=priors.device)
        )
        priors[label] = z_ae_u.mean.mean(dim=0)
    if not trains_plain_voice:
        priors[PLAIN_LABEL] = priors[1:].mean(dim=0)
    encoder.train(was_training)
