"""A text as words and punctuation marks. Each is an exact piece of the text, in order."""

import logging
import re
import warnings
from functools import cache
from typing import Any

from fairseq_s2p.text.language import Language

# A number with its decimal point; a word with its apostrophes ('tis, isn't); or one mark.
_WORD = re.compile(
    r"\d+(?:[.,]\d+)+|(?:(?<!\w)['’](?=[tT](?:is|w\w+)\b))?\w+(?:['’]\w+)*|\.{2,}|\S"
)


def words(text: str, language: Language) -> list[str]:
    if language == "zh":
        return [word for word, _ in tagged_words(text)]
    return _WORD.findall(text)


def tagged_words(text: str) -> list[tuple[str, str]]:
    """Chinese words with jieba's parts of speech: n noun, v verb, y particle, x punctuation..."""
    # The hidden Markov model for unknown words is many times slower, and glues particles to nouns.
    return [(pair.word, pair.flag) for pair in _tagger().cut(text, HMM=False) if pair.word.strip()]


def is_punctuation(word: str) -> bool:
    return not any(map(str.isalnum, word))


@cache
def _tagger() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # jieba imports the deprecated pkg_resources
        import jieba
        import jieba.posseg

    jieba.setLogLevel(logging.WARNING)
    return jieba.posseg
