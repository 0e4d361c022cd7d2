"""Telling Chinese from languages written with spaces."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

# "en" stands for any language that puts spaces between words.
Language = Literal["en", "zh"]

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_HAN_CHARACTER = re.compile(f"[{HAN}]")
_SPACED_WORD = re.compile(rf"[^\W\d_{HAN}]+")
_CLAUSE_MARK = re.compile(r"(.)[.,](?= |$)")


def count_han(text: str) -> int:
    return len(_HAN_CHARACTER.findall(text))


def detect_language(texts: Iterable[str]) -> Language:
    """Chinese when Han characters outnumber the words of other scripts."""
    balance = sum(count_han(text) - len(_SPACED_WORD.findall(text)) for text in texts)
    return "zh" if balance > 0 else "en"


def is_tokenized(texts: Iterable[str]) -> bool:
    """Whether most full stops and commas stand apart from their words, as in WikiBio."""
    marks = [mark for text in texts for mark in _CLAUSE_MARK.findall(text)]
    return 2 * marks.count(" ") > len(marks)


def is_lower_case(texts: Sequence[str]) -> bool:
    """Whether most texts have no capitals, as in WikiBio."""
    return 2 * sum(map(str.islower, texts)) >= len(texts)
