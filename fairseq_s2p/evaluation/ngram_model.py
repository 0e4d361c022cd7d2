"""A language model that needs no download: trigrams with interpolated Kneser-Ney smoothing."""

import math
from collections import Counter
from collections.abc import Sequence

from fairseq_s2p.evaluation.tokens import Ngram, ngrams, unit_name, units
from fairseq_s2p.text.language import Language

ORDER = 3
DISCOUNT = 0.75
START, END = "<s>", "</s>"


class NgramModel:
    def __init__(self, texts: Sequence[str], language: Language, source: str):
        self._language = language
        counts: Counter[Ngram] = Counter()
        for text in texts:
            counts.update(self._ngrams(text))
        shorter = counts
        for _ in range(ORDER - 1):
            # A shorter n-gram counts once for each different token before it.
            shorter = Counter(ngram[1:] for ngram in shorter)
            counts.update(shorter)
        self._counts = counts
        self._followers = Counter(ngram[:-1] for ngram in counts)
        self._totals: Counter[Ngram] = Counter()
        for ngram, count in counts.items():
            self._totals[ngram[:-1]] += count
        self.signature = (
            f"lm:Kneser-Ney {ORDER}-grams of {unit_name(language)}"
            f"|learned from:{source}, {len(texts)} texts"
        )

    def probability(self, ngram: Ngram) -> float:
        """Of the last token after the others. All unknown tokens count as one more token."""
        probability = 1 / (self._followers[()] + 1)
        for start in reversed(range(len(ngram))):
            context = ngram[start:-1]
            if total := self._totals.get(context):
                kept = max(self._counts.get(ngram[start:], 0) - DISCOUNT, 0)
                probability = (kept + DISCOUNT * self._followers[context] * probability) / total
        return probability

    def surprisals(self, texts: Sequence[str]) -> list[tuple[float, int]]:
        return [
            (-sum(math.log(self.probability(ngram)) for ngram in found), len(found))
            for found in map(self._ngrams, texts)
        ]

    def _ngrams(self, text: str) -> list[Ngram]:
        return ngrams([START] * (ORDER - 1) + units(text, self._language) + [END], ORDER)
