"""What a persona talks about, as against how: masked for the judge, and counted as leak."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Protocol

from fairseq_s2p.evaluation.tokens import lower_words, normalized
from fairseq_s2p.tables.records import PersonaSample, Table
from fairseq_s2p.text.language import Language, count_han
from fairseq_s2p.text.words import is_punctuation, tagged_words, words

MASK = ""


class Topics(Protocol):
    mask_signature: str
    leak_signature: str

    def masked(self, text: str) -> list[str]:
        """The text's `lower_words`, with MASK in place of each that the judge may not see."""

    def is_topic(self, word: str) -> bool: ...

    def leaks(self, table: Table, text: str) -> list[str]:
        """The words that carry a persona's topic into a text whose table lacks it."""


def learn_topics(
    samples: Sequence[PersonaSample], plain: Sequence[list[str]], language: Language
) -> Topics:
    """`plain` holds the `lower_words` of each plain reference."""
    plain_counts = Counter(word for text in plain for word in text)
    kind = ChineseTopics if language == "zh" else EnglishTopics
    return kind(samples, plain_counts)


def _table_text(table: Table) -> str:
    return " ".join(f"{field} {value}" for field, value in table)


class EnglishTopics:
    """Names are told by their capitals, and nouns by the determiner before them."""

    DETERMINERS = frozenset(
        [
            "a",
            "an",
            "the",
            "my",
            "thy",
            "your",
            "his",
            "her",
            "its",
            "our",
            "their",
            "these",
            "those",
        ]
    )
    INVOCATIONS = frozenset(("o", "oh"))
    SENTENCE_ENDS = frozenset(".!?:;\"'“")
    RARE_SHARE = 0.01

    mask_signature = "names"
    leak_signature = "a name, or two rare words of which one is a noun"

    def __init__(self, samples: Sequence[PersonaSample], plain_counts: Counter[str]):
        self._plain = plain_counts
        capitalized: Counter[str] = Counter()
        lower_case: Counter[str] = Counter()
        self._nouns: set[str] = set()
        uses: Counter[tuple[str, str]] = Counter()
        for sample in samples:
            cased = words(normalized(sample.text), "en")
            capitalized.update(self._capitalized(cased))
            lower_case.update(filter(str.islower, cased))
            lowered = [word.lower() for word in cased]
            self._nouns.update(self._after_determiner(lowered))
            uses.update((sample.persona, word) for word in set(lowered))
        # Verse capitalises "And" in mid-sentence too, but less often than it writes "and".
        self._names = {word for word, count in capitalized.items() if count > lower_case[word]}
        self._common_words = set(lower_case) - self._names
        sizes = Counter(sample.persona for sample in samples)
        self._frequent = {
            word
            for (persona, word), count in uses.items()
            if count > max(2, self.RARE_SHARE * sizes[persona])
        }

    def masked(self, text: str) -> list[str]:
        return [MASK if word in self._names else word for word in lower_words(text, "en")]

    def is_topic(self, word: str) -> bool:
        return word in self._names or (word in self._nouns and word not in self._frequent)

    def leaks(self, table: Table, text: str) -> list[str]:
        cased = words(normalized(text), "en")
        lowered = [word.lower() for word in cased]
        foreign = {word for word in lowered if word not in self._plain and word[0].isalpha()}
        if foreign:
            given = set(lower_words(_table_text(table), "en"))
            foreign = {word for word in foreign if word.removesuffix("'s") not in given}
        if not foreign:
            return []
        names = foreign & (self._names | (set(self._capitalized(cased)) - self._common_words))
        # "Oh God" is an exclamation, and says nothing about God.
        names &= {
            word for before, word in pairwise(["", *lowered]) if before not in self.INVOCATIONS
        }
        rare = foreign - self._frequent
        nouns = rare & (self._nouns | set(self._after_determiner(lowered)))
        return sorted(names | (rare if nouns and len(rare) > 1 else set()))

    def _capitalized(self, cased: list[str]) -> list[str]:
        """Words with a capital that no sentence start explains, lower-cased."""
        return [
            word.lower()
            for before, word in pairwise(cased)
            if word[0].isupper()
            and before[-1] not in self.SENTENCE_ENDS
            and len(word.partition("'")[0]) > 1  # I, I'll, O
        ]

    def _after_determiner(self, lowered: list[str]) -> list[str]:
        return [word for before, word in pairwise(lowered) if before in self.DETERMINERS]


class ChineseTopics:
    """Parts of speech tell content words from the rest."""

    # First letters of jieba's tags: adverb, pronoun, auxiliary, particle, interjection,
    # conjunction, preposition; and noun, verb, adjective.
    VOICE_TAGS = "druyecp"
    CONTENT_TAGS = "nva"
    MOSTLY = 0.6
    TIMES_MORE_FREQUENT = 20
    MIN_USES = 2

    mask_signature = "all but function words and punctuation"
    leak_signature = "a content word of one persona, 20 times as frequent as in plain references"

    _EMOTICON = re.compile(r"\[[^\[\]]{1,12}\]")

    def __init__(self, samples: Sequence[PersonaSample], plain_counts: Counter[str]):
        self._samples = samples
        self._plain = plain_counts

    def masked(self, text: str) -> list[str]:
        return [
            word if self._is_voice(word, tag) else MASK
            for word, tag in tagged_words(self._EMOTICON.sub(" ", normalized(text)))
        ]

    def is_topic(self, word: str) -> bool:
        return word in self._topic_words

    def leaks(self, table: Table, text: str) -> list[str]:
        given = _table_text(table)
        found = self._topic_words.intersection(lower_words(text, "zh"))
        return sorted(word for word in found if word not in given)

    def _is_voice(self, word: str, tag: str) -> bool:
        return is_punctuation(word) or (tag[0] in self.VOICE_TAGS and count_han(word) > 0)

    @cached_property
    def _topic_words(self) -> set[str]:
        uses: Counter[tuple[str, str]] = Counter()
        sizes: Counter[str] = Counter()
        totals: Counter[str] = Counter()
        for sample in self._samples:
            tagged = tagged_words(normalized(sample.text))
            content = [word for word, tag in tagged if tag[0] in self.CONTENT_TAGS]
            sizes[sample.persona] += len(tagged)
            totals.update(content)
            uses.update((sample.persona, word) for word in content)
        plain_size = self._plain.total()
        return {
            word
            for (persona, word), count in uses.items()
            if count >= max(self.MIN_USES, self.MOSTLY * totals[word])
            and count * plain_size >= self.TIMES_MORE_FREQUENT * self._plain[word] * sizes[persona]
        }
