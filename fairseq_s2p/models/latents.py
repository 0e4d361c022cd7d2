"""The paper's latent variables and their fusion."""

from typing import NamedTuple

from torch import Tensor


class Gaussian(NamedTuple):
    """A diagonal Gaussian for each row: batch x width, in single precision."""

    mean: Tensor
    std: Tensor

    def sample(self, noise: Tensor) -> Tensor:
        return self.mean + self.std * noise

    def select(self, rows: Tensor) -> "Gaussian":
        return Gaussian(self.mean[rows], self.std[rows])


def persona_posterior(z_ae_y: Gaussian, z_ae_u: Gaussian, lambda_: float) -> Gaussian:
    """z_per = λ z_AE(y) + (1 - λ) z_AE(u), with one draw of noise for both."""
    return Gaussian(
        lambda_ * z_ae_y.mean + (1 - lambda_) * z_ae_u.mean,
        lambda_ * z_ae_y.std + (1 - lambda_) * z_ae_u.std,
    )


def fuse(z_s2s: Tensor, z_per: Tensor, beta: float) -> Tensor:
    """z_fuse = β z_S2S(X) + (1 - β) z_per, with z_per broadcast over the table's tokens."""
    return beta * z_s2s + (1 - beta) * z_per.to(z_s2s.dtype)
