"""Beam search likes to say a word again, far more than people do. This weighs against it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fairseq_s2p.data.manifest import SplitSize
from fairseq_s2p.models.layout import Layout
from fairseq_s2p.text.language import count_han

# Copy that has run out of facts is the most tempted to repeat itself.
OPEN_ENDED_WEIGHT = 2.0
MAX_SURPRISE = 3.0


def _words_in(piece: str) -> set[str]:
    """A Chinese piece is often a phrase, whose pairs of characters stand in for its words."""
    if not any(map(str.isalnum, piece)):
        return set()  # a voice may end every sentence with a mark that plain texts lack
    return {a + b for a, b in pairwise(piece) if count_han(a + b) == 2} or {piece}


class RepeatPenalty:
    def __init__(self, pieces: Sequence[str], counts: Sequence[int], training: SplitSize) -> None:
        """Each earlier use of a word costs in proportion to -log P(a training text holds it).

        That is nothing for "the" or 的, and most for a rare word.
        """
        numbers: dict[str, int] = {}
        places = [
            (id_, numbers.setdefault(word, len(numbers)))
            for id_, piece in enumerate(pieces)
            for word in sorted(_words_in(piece))
        ]
        holds = sparse.csr_array(
            (np.ones(len(places)), np.transpose(places)), (len(pieces), len(numbers))
        )
        # After a habit, "It" becomes "it", which is then no rarer.
        _, folded = np.unique([word.lower() for word in numbers], return_inverse=True)
        uses = np.bincount(folded, np.array(counts) @ holds)[folded]
        in_a_text = -np.expm1(-uses / training.rows)
        weight = OPEN_ENDED_WEIGHT if training.is_open_ended else 1.0
        costs = -weight * np.log(in_a_text.clip(min=np.exp(-MAX_SURPRISE)))
        # Row a lists the pieces that would repeat a word of piece a.
        echoes = (holds * costs).tocsr() @ holds.T
        self._starts, self._echoes = (
            torch.tensor(a).long() for a in (echoes.indptr, echoes.indices)
        )
        self._costs = torch.tensor(echoes.data).float()

    def __call__(self, lprobs: Tensor, written: Tensor, layout: Layout) -> None:
        """beams x vocabulary, changed in place; beams x steps; and each beam's table."""
        self._starts, self._echoes, self._costs = (
            member.to(lprobs.device) for member in (self._starts, self._echoes, self._costs)
        )
        earlier = written[:, 1:].flatten()
        starts = self._starts.take(earlier)
        sizes = self._starts.take(earlier + 1) - starts
        use = torch.repeat_interleave(sizes)
        entry = torch.arange(len(use), device=use.device)
        entry += (starts + sizes - sizes.cumsum(dim=0)).index_select(0, use)
        of_beam = torch.arange(0, lprobs.numel(), lprobs.size(1), device=use.device)
        places = of_beam.repeat_interleave(written.size(1) - 1).index_select(0, use)
        places += self._echoes.index_select(0, entry)
        # A token that goes on with a value is free: 1000, "5 out of 5".
        goes_on = (layout.tokens[:, :-1] == written[:, -1:]) & (layout.place[:, 1:] > 1)
        free = goes_on.nonzero()[:, 0], layout.tokens[:, 1:][goes_on]
        kept = lprobs[free]
        lprobs.put_(places, self._costs.index_select(0, entry).neg_(), accumulate=True)
        lprobs[free] = kept
