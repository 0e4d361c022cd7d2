"""Beam search likes to say a word again, far more than people do. This weighs against it."""

from collections.abc import Sequence

import torch
from torch import Tensor

from fairseq_s2p.models.layout import Layout

MAX_PENALTY = 3.0


class RepeatPenalty:
    def __init__(self, counts: Sequence[int], texts: int) -> None:
        """Each earlier use of a token costs -log P(a training text holds it).

        That is nothing for "the" or 的, and MAX_PENALTY for a rare word.
        """
        in_a_text = -torch.expm1(-torch.tensor(counts) / texts)
        self._penalties = (-in_a_text.log()).clamp(max=MAX_PENALTY)

    def __call__(self, lprobs: Tensor, written: Tensor, layout: Layout) -> None:
        """beams x vocabulary, changed in place; beams x steps; and each beam's table."""
        self._penalties = self._penalties.to(lprobs.device)
        # A token that goes on with a value is free: 1000, "5 out of 5".
        goes_on = (layout.tokens[:, :-1] == written[:, -1:]) & (layout.place[:, 1:] > 1)
        free = layout.tokens[:, 1:].masked_fill(~goes_on, -1)
        is_free = (written[:, 1:, None] == free[:, None]).any(dim=2)
        lprobs.scatter_add_(1, written[:, 1:], -self._penalties[written[:, 1:]] * ~is_free)
