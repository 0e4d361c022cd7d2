"""Puts a table's finished texts in order: the fewest gaps first, and then the likeliest."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from fairseq_s2p.data.codec import TableCodec
from fairseq_s2p.data.manifest import SplitSize
from fairseq_s2p.decoding.row_facts import invention_finder
from fairseq_s2p.tables.records import Table
from fairseq_s2p.text.bans import Ban

# fairseq's keys, "text", and "gaps": the number of missing and invented facts.
Hypothesis = dict[str, Any]


def length_penalty(length: int, alpha: float) -> float:
    """((5 + |y|) / 6)^α, from Wu et al. 2016."""
    return ((5 + length) / 6) ** alpha


class Rater:
    def __init__(
        self, codec: TableCodec, training: SplitSize, penalty: Callable[[int], float]
    ) -> None:
        """A text's score is its log-probability over the `penalty` of its length."""
        self._penalty = penalty
        self._codec = codec
        self._invented = invention_finder(codec.matcher, training)

    def score(self, found: Hypothesis) -> Tensor:
        steps = found["positional_scores"]
        return steps.sum() / self._penalty(steps.numel())

    def rate(self, found: Hypothesis, table: Table | None, ban: Ban) -> Hypothesis:
        """With no table, nothing is checked."""
        if "text" not in found:
            text = self._codec.subwords.decode(found["tokens"].tolist()).strip()
            found |= {"text": text, "score": self.score(found), "gaps": 0, "banned": False}
            if table is not None:
                gaps = [*self._codec.matcher.missing(table, text), *self._invented(table, text)]
                found |= {"gaps": len(gaps), "banned": ban.is_broken_by(table, text)}
        return found


def hypothesis(tokens: list[int], running: Tensor) -> Hypothesis:
    """`running` is the log-probability of the text up to each token."""
    steps = running.diff(prepend=running.new_zeros(1))
    return {"tokens": torch.tensor(tokens), "positional_scores": steps, "alignment": None}


def is_flawless(found: Hypothesis) -> bool:
    return not (found["gaps"] or found["banned"])


def ranked(hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    allowed = [found for found in hypotheses if not found["banned"]]
    return sorted(allowed, key=lambda found: (found["gaps"], -float(found["score"])))


def best_of_each_first(attempts: Sequence[list[Hypothesis]]) -> list[Hypothesis]:
    """Texts from different habits differ more than one beam's do. No text comes twice."""
    by_text: dict[str, Hypothesis] = {}
    for found in [*(row[0] for row in attempts), *(h for row in attempts for h in row[1:])]:
        by_text.setdefault(found["text"], found)
    return list(by_text.values())
