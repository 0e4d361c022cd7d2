"""Everything that systems are measured against. Each part is built once, when first needed."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_s2p.data.manifest import FACTS_FILE, HELD_OUT_FILE, PLAIN_FILE, Manifest
from fairseq_s2p.errors import InputError
from fairseq_s2p.evaluation.habits import Habits
from fairseq_s2p.evaluation.references import References
from fairseq_s2p.evaluation.statistics import NotComputable
from fairseq_s2p.evaluation.tokens import Ngram, lower_words, ngrams
from fairseq_s2p.evaluation.topics import Topics, learn_topics
from fairseq_s2p.tables.readers import read_pairs, read_personas
from fairseq_s2p.tables.records import PLAIN, PersonaSample
from fairseq_s2p.text.facts import FactMatcher
from fairseq_s2p.text.language import Language, detect_language, is_tokenized

if TYPE_CHECKING:
    from fairseq_s2p.evaluation.judge import Judge

# More references than this would only make learning from them slow.
MAX_LEARNING_TEXTS = 5_000


def spread(items: Sequence, count: int) -> list:
    """At most `count` items, evenly spaced."""
    if len(items) <= count:
        return list(items)
    return [items[index * len(items) // count] for index in range(count)]


class Yardstick:
    def __init__(
        self,
        references: References,
        data: Path | None = None,
        judge: Path | None = None,
        language: Language | None = None,
    ):
        if language not in (None, "en", "zh"):
            raise InputError(f"the language must be en or zh, not {language!r}")
        self.references = references
        self.data = data
        self.source = "training pairs" if data else "references"
        self._pairs = spread([pair for pair in references.pairs if pair.text], MAX_LEARNING_TEXTS)
        if data:
            manifest = Manifest.load(data)
            found, self.tokenized = manifest.language, manifest.tokenized
        else:
            texts = [pair.text for pair in self._pairs]
            values = (cell.value for pair in references.tables for cell in pair.table)
            found, self.tokenized = detect_language(texts or values), is_tokenized(texts)
        self.language: Language = language or found
        self._samples: list[PersonaSample] = []
        self.judge_source = judge.name if judge else "held out by prepare"
        if judge:
            self._samples = read_personas(judge)
        elif data and _has_rows(data / HELD_OUT_FILE):
            self._samples = read_personas(data / HELD_OUT_FILE)

    @cached_property
    def matcher(self) -> FactMatcher:
        if self.data:
            return FactMatcher.load(self.data / FACTS_FILE)
        if not self._pairs:
            raise NotComputable("the references have no texts to learn wordings from; give --data")
        return FactMatcher.learn(self._pairs, self.language)

    @property
    def samples(self) -> list[PersonaSample]:
        if not self._samples:
            raise NotComputable("no persona text; give --judge, or --data with held-out samples")
        return self._samples

    @cached_property
    def _plain_texts(self) -> list[str]:
        if self.data:
            return [pair.text for pair in read_pairs(self.data / PLAIN_FILE)]
        return spread(self.references.plain_texts(), MAX_LEARNING_TEXTS)

    @property
    def plain_texts(self) -> list[str]:
        if not self._plain_texts:
            raise NotComputable("the references have no texts in the plain voice; give --data")
        return self._plain_texts

    @cached_property
    def plain_words(self) -> list[list[str]]:
        return [lower_words(text, self.language) for text in self.plain_texts]

    @cached_property
    def plain_bigrams(self) -> set[Ngram]:
        return {bigram for text in self.plain_words for bigram in ngrams(text, 2)}

    @cached_property
    def topics(self) -> Topics:
        return learn_topics(self.samples, self.plain_words, self.language)

    @cached_property
    def habits(self) -> Habits:
        return Habits(self.samples, self.plain_words, self.topics)

    @cached_property
    def judge(self) -> "Judge":
        samples = self.samples
        from fairseq_s2p.evaluation.judge import Judge

        # Masking needs no plain references.
        topics = learn_topics(samples, [], self.language)
        if len({sample.persona for sample in samples}) == 1:
            rivals = spread(self.plain_texts, len(samples))
            samples = samples + [PersonaSample(PLAIN, text) for text in rivals]
        return Judge(samples, topics)


def _has_rows(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
