"""What a persona talks about, as against how: masked for the judge, and counted as leak."""

from collections.abc import Sequence
from typing import Protocol

from fairseq_s2p.evaluation.topics_en import EnglishTopics
from fairseq_s2p.evaluation.topics_zh import ChineseTopics
from fairseq_s2p.tables.records import PersonaSample, Table
from fairseq_s2p.text.language import Language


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
    return ChineseTopics(samples, plain) if language == "zh" else EnglishTopics(samples, plain)
