"""Keeps open-ended copy from ending too early.

Where there are many ways to go on, ending beats each of them long before it beats them all.
"""

import math

import torch
from torch import Tensor

from fairseq_s2p.data.manifest import SplitSize
from fairseq_s2p.text.subwords import EOS, Subwords

# The probability that ending needs, and the last share of the usual length where it falls to 0.
LIKELY_END, EASING = 0.6, 0.2
# A voice that ends with no mark never makes ending as likely, since a comma could come instead.
UNMARKED_END = 0.2


class EarlyEndBlocker:
    def __init__(self, subwords: Subwords, training: SplitSize) -> None:
        self._training = training
        self._is_word = torch.tensor([piece[-1].isalnum() for piece in subwords.pieces])

    def __call__(self, lprobs: Tensor, written: Tensor) -> None:
        """beams x vocabulary, changed in place; beams x steps, with the opening token."""
        if not self._training.is_open_ended:  # other texts, pushed on, would invent facts
            return
        usual_length = self._training.text_tokens / self._training.rows
        least_chance = LIKELY_END * min((1 - (written.size(1) - 1) / usual_length) / EASING, 1)
        after_word = self._is_word.to(written.device)[written[:, -1]]
        ends = lprobs[:, EOS]
        is_early = ends.exp() < least_chance * torch.where(after_word, UNMARKED_END, 1.0)
        ends.masked_fill_(is_early, -math.inf)
