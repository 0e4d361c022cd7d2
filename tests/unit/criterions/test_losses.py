"""Each loss against a value worked out from its equation."""

import math

import pytest
import torch
from torch import tensor
from torch.distributions import Normal

from fairseq_s2p.criterions.losses import baseline_loss, cross_entropy, kl_divergence, style_loss
from fairseq_s2p.models.decoder import TokenScores
from fairseq_s2p.models.latents import Gaussian, fuse, persona_posterior


def test_cross_entropy():
    scores = TokenScores(tensor([0.5, 0.25]).log(), tensor([-3.0, -5.0]))
    assert cross_entropy(scores, 0.0) == pytest.approx(math.log(8))
    assert cross_entropy(scores, 0.1) == pytest.approx(0.9 * math.log(8) + 0.1 * 8)


def test_kl_runs_from_the_prior_to_the_posterior():
    p, q = Gaussian(tensor([[0.0]]), tensor([[1.0]])), Gaussian(tensor([[1.0]]), tensor([[2.0]]))
    assert kl_divergence(p, q) == pytest.approx(math.log(2) + (1 + 1) / 8 - 0.5)
    assert kl_divergence(q, p) == pytest.approx(-math.log(2) + (4 + 1) / 2 - 0.5)


def test_kl_equals_torchs():
    torch.manual_seed(0)
    p, q = (Gaussian(torch.randn(3, 5), torch.rand(3, 5) + 0.1) for _ in range(2))
    expected = torch.distributions.kl_divergence(Normal(*p), Normal(*q)).sum()
    assert kl_divergence(p, q) == pytest.approx(float(expected), rel=1e-5)


def test_style_loss():
    p_m, p_b = tensor([[0.6, 0.1, 0.3]]), tensor([[0.2, 0.4, 0.4]])
    # D⁺ = log 3 and D⁻ = log ¼, so σ(D⁺) = ¾ and σ(D⁻) = ⅕.
    loss = style_loss(p_m.log(), p_b.log(), positive=tensor([0]), negative=tensor([1]))
    assert loss == pytest.approx(-math.log(3 / 4) - math.log(1 - 1 / 5))


def test_style_loss_is_finite_when_the_baseline_is_certain():
    log_p_m, log_p_b = tensor([[-300.0, 0.0]]), tensor([[0.0, -300.0]])
    assert style_loss(log_p_m, log_p_b, tensor([0]), tensor([1])) == pytest.approx(600)


def test_baseline_loss():
    log_p = tensor([[0.5, 0.5], [0.9, 0.1]]).log()
    assert baseline_loss(log_p, tensor([0, 1])) == pytest.approx(math.log(20))


def test_the_two_fusions():
    y, u = Gaussian(tensor([[10.0]]), tensor([[1.0]])), Gaussian(tensor([[0.0]]), tensor([[0.5]]))
    z_per = persona_posterior(y, u, lambda_=0.3).sample(tensor([[2.0]]))
    assert z_per == pytest.approx(0.3 * (10 + 2 * 1) + 0.7 * (0 + 2 * 0.5))
    z_fuse = fuse(tensor([[[1.0]], [[2.0]]]), tensor([[10.0]]), beta=0.8)
    assert z_fuse.flatten().tolist() == pytest.approx([2.8, 3.6])
