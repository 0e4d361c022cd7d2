"""The units that measures count. Words come from text.words; these are lower-cased."""

import re
import unicodedata
from collections.abc import Sequence

from fairseq_s2p.text.language import HAN, Language
from fairseq_s2p.text.words import words

Ngram = tuple[str, ...]

_CHARACTER_OR_WORD = re.compile(rf"[{HAN}]|[^\W{HAN}]+|\S")


def normalized(text: str) -> str:
    """One width for letters and marks, and one apostrophe."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("’", "'")


def lower_words(text: str, language: Language) -> list[str]:
    return [word.lower() for word in words(normalized(text), language)]


def units(text: str, language: Language) -> list[str]:
    """Words, but characters for Chinese, so that no segmenter moves an overlap score."""
    if language == "zh":
        return _CHARACTER_OR_WORD.findall(normalized(text).lower())
    return lower_words(text, language)


def unit_name(language: Language) -> str:
    return "characters" if language == "zh" else "words"


def ngrams(tokens: Sequence[str], order: int) -> list[Ngram]:
    return list(zip(*(tokens[start:] for start in range(order)), strict=False))
