"""The words and word pairs that a persona uses far more than the plain references do."""

from collections import Counter
from collections.abc import Sequence

from fairseq_s2p.evaluation.tokens import MASK, Ngram, ngrams
from fairseq_s2p.evaluation.topics import Topics
from fairseq_s2p.tables.records import PersonaSample
from fairseq_s2p.text.words import is_punctuation

MIN_SENTENCES = 3
TIMES_MORE_FREQUENT = 20


class Habits:
    signature = (
        f"1-2-grams in {MIN_SENTENCES} sentences or more, {TIMES_MORE_FREQUENT} times as frequent"
        " as in plain references, with no topic word"
    )

    def __init__(
        self, samples: Sequence[PersonaSample], plain: Sequence[list[str]], topics: Topics
    ):
        sentences: dict[str, Counter[Ngram]] = {}
        sizes: Counter[str] = Counter()
        for sample in samples:
            masked = topics.masked(sample.text)
            sentences.setdefault(sample.persona, Counter()).update(set(_short_ngrams(masked)))
            sizes[sample.persona] += len(masked)
        plain_counts = Counter(ngram for text in plain for ngram in _short_ngrams(text))
        plain_size = sum(map(len, plain))
        self._habits = {
            persona: {
                ngram
                for ngram, count in counts.items()
                if count >= MIN_SENTENCES
                and count * plain_size >= TIMES_MORE_FREQUENT * plain_counts[ngram] * sizes[persona]
                and not any(word == MASK or topics.is_topic(word) for word in ngram)
                and not all(map(is_punctuation, ngram))
            }
            for persona, counts in sentences.items()
        }

    def find(self, persona: str | None, text: list[str]) -> set[Ngram] | None:
        """The persona's habits among a text's `lower_words`; None for a persona with no samples."""
        if persona not in self._habits:
            return None
        return self._habits[persona].intersection(_short_ngrams(text))


def _short_ngrams(text: list[str]) -> list[Ngram]:
    return ngrams(text, 1) + ngrams(text, 2)
