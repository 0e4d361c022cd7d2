"""The paper's losses. Each is a sum over rows, so batching and processes do not change it."""

from torch import Tensor
from torch.nn import functional as F

from fairseq_s2p.models.decoder import TokenScores
from fairseq_s2p.models.latents import Gaussian


def cross_entropy(scores: TokenScores, smoothing: float) -> Tensor:
    """L_S2S, L_AE^y and L_AE^u."""
    return -((1 - smoothing) * scores.target + smoothing * scores.uniform).sum()


def kl_divergence(p: Gaussian, q: Gaussian) -> Tensor:
    """L_KL = D_KL(p ‖ q), from the prior p to the posterior q."""
    squared = p.std.square() + (p.mean - q.mean).square()
    return ((q.std / p.std).log() + squared / (2 * q.std.square()) - 0.5).sum()


def style_loss(log_p_m: Tensor, log_p_b: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    """L_style = -log σ(D⁺) - log(1 - σ(D⁻)), where D = log(p_m(t | z_fuse) / p_b(t | z_fuse))."""
    d = log_p_m - log_p_b  # batch x labels
    d_positive, d_negative = d.gather(1, positive[:, None]), d.gather(1, negative[:, None])
    return -(F.logsigmoid(d_positive) + F.logsigmoid(-d_negative)).sum()


def baseline_loss(log_p_m: Tensor, label: Tensor) -> Tensor:
    """Pre-trains the discriminator that becomes p_b."""
    return F.nll_loss(log_p_m, label, reduction="sum")
