"""Slips that a small model makes, or learns from careless references, and that a rule can see."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor

from fairseq_s2p.models.layout import Layout

PENALTY = 6.0

_PRONOUNS = "it its it's they their they're there this the"
_OPENS_PAIR = re.compile("不仅|不但|不只|不光|既(?!然)")
_CLOSES_PAIR = re.compile("还|也|又|更|且|同时|同样")
_ENDS_SENTENCE = re.compile("[。！!；;～~…？?]")


def _matching(pieces: Sequence[str], pattern: str | re.Pattern[str]) -> Tensor:
    return torch.tensor([bool(re.search(pattern, piece)) for piece in pieces])


class CapitalRule:
    """A pronoun has a capital after a full stop, and none after a word, unless a cell says so."""

    def __init__(self, pieces: Sequence[str], counts: Sequence[int]) -> None:
        ids = {piece: id_ for id_, piece in enumerate(pieces) if counts[id_]}
        forms = [(f"▁{word}", f"▁{word.capitalize()}") for word in _PRONOUNS.split()]
        both = [(ids[low], ids[up]) for low, up in forms if low in ids and up in ids]
        # Lower-case pronouns, then capitalized ones. Any other token has the column after them.
        self._pronouns = torch.tensor(both, dtype=torch.long).view(-1, 2).T.flatten()
        self._columns = torch.full((len(pieces),), len(self._pronouns))
        self._columns[self._pronouns] = torch.arange(len(self._pronouns))
        self._stops, self._words = _matching(pieces, r"^[.!?]$"), _matching(pieces, r"\w$")

    def __call__(self, lprobs: Tensor, written: Tensor, layout: Layout) -> None:
        """beams x vocabulary, changed in place; beams x steps; and each beam's table."""
        last = written[:, -1]
        # "Acme Inc. the" and "near The Mill" are no slips.
        ends_value = ((layout.tokens == last[:, None]) & (layout.place > 1)).any(dim=1)
        pronouns, columns, stops, words = (
            each.to(last.device)
            for each in (self._pronouns, self._columns, self._stops, self._words)
        )
        clashes = torch.stack([stops[last] & ~ends_value, words[last]], dim=1)
        is_given = clashes.new_zeros(len(last), len(pronouns) + 1)
        is_given.scatter_(1, columns[layout.tokens], True)
        is_wrong = clashes.repeat_interleave(len(pronouns) // 2, dim=1) & ~is_given[:, :-1]
        lprobs[:, pronouns] -= PENALTY * is_wrong


class PairedConjunctionRule:
    """A Chinese sentence with 不仅 or 既 does not end before its 还, 也 or 又."""

    def __init__(self, pieces: Sequence[str]) -> None:
        opens, closes = _matching(pieces, _OPENS_PAIR), _matching(pieces, _CLOSES_PAIR)
        ends = _matching(pieces, _ENDS_SENTENCE)
        self._opens, self._settles = opens & ~closes, closes | ends
        self._ends = (ends & ~closes).nonzero()[:, 0]

    def __call__(self, lprobs: Tensor, written: Tensor, layout: Layout) -> None:
        steps = torch.arange(written.size(1), device=written.device)
        opened, settled = (
            (steps * kind.to(written.device).take(written)).amax(dim=1)
            for kind in (self._opens, self._settles)
        )
        lprobs[(opened > settled).nonzero(), self._ends.to(written.device)] -= PENALTY
