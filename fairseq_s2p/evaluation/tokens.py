"""The units that measures count. Words come from text.words; these are lower-cased."""

import re
import sys
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from fairseq_s2p.tables.records import Table
from fairseq_s2p.text.language import HAN, Language
from fairseq_s2p.text.words import tagged_words, words

Ngram = tuple[str, ...]
# Stands for a word that the judge may not see.
MASK = ""
# Several measures split each text and reference; this holds a large test set's.
RECENT_TEXTS = 1 << 18

_CHARACTER_OR_WORD = re.compile(rf"[{HAN}]|[^\W{HAN}]+|\S")


def normalized(text: str) -> str:
    """One width for letters and marks, and one apostrophe."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("’", "'")


@lru_cache(RECENT_TEXTS)
def lower_words(text: str, language: Language) -> list[str]:
    """Callers share the list, and must not change it."""
    if language == "zh":
        return [sys.intern(word.lower()) for word, _ in tagged(text)]
    return list(map(sys.intern, words(normalized(text).lower(), language)))


@lru_cache(RECENT_TEXTS)
def tagged(text: str) -> list[tuple[str, str]]:
    return tagged_words(normalized(text))


def units(text: str, language: Language) -> list[str]:
    """Words, but characters for Chinese, so that no segmenter moves an overlap score."""
    if language == "zh":
        return _CHARACTER_OR_WORD.findall(normalized(text).lower())
    return lower_words(text, language)


def table_text(table: Table) -> str:
    return " ".join(f"{field} {value}" for field, value in table)


def unit_name(language: Language) -> str:
    return "characters" if language == "zh" else "words"


def ngrams(tokens: Sequence[str], order: int) -> list[Ngram]:
    return list(zip(*(tokens[start:] for start in range(order)), strict=False))
