"""The contrastive discriminator p_m and its frozen baseline p_b."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def _classifier(width: int, labels: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, labels))


class Discriminators(nn.Module):
    """p_m learns the labels for `baseline_updates`; p_b is its copy from that moment.

    p_b is frozen from construction, because freezing it later would change the optimizer's
    parameters and break resumption.
    """

    has_baseline: Tensor

    def __init__(self, width: int, labels: int, baseline_updates: int) -> None:
        super().__init__()
        self.baseline_updates = baseline_updates
        self.target = _classifier(width, labels)
        self.baseline = _classifier(width, labels).requires_grad_(False)
        self.register_buffer("has_baseline", torch.tensor(False))

    def set_num_updates(self, num_updates: int) -> None:
        if num_updates >= self.baseline_updates and not self.has_baseline:
            self.baseline.load_state_dict(self.target.state_dict())
            self.has_baseline.fill_(True)

    def forward(self, z_fuse: Tensor) -> tuple[Tensor, Tensor | None]:
        """log p_m and, once there is one, log p_b: batch x labels."""
        log_p_m = F.log_softmax(self.target(z_fuse), dim=1, dtype=torch.float32)
        if not self.has_baseline:
            return log_p_m, None
        # With a gradient here, the encoders could raise D by confusing the baseline.
        return log_p_m, F.log_softmax(self.baseline(z_fuse.detach()), dim=1, dtype=torch.float32)
