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
# jieba's dictionary files these grammatical words as names, verbs or "other".
_CORRECTED_TAGS = {
    word: tag
    for tag, listed in {
        "y": "啊 哦 哟 咯 喽 啰 哒 耶 噻 咧",
        "e": "唉 欸 哈 哈哈 哈哈哈 哈哈哈哈 呵呵 嘿嘿 嘻嘻 呜呜 啊啊啊",
        "d": "很 较 稍 仍 依旧 有点",
        "r": "您 每 此",
        "c": "且",
    }.items()
    for word in listed.split()
}


def words(text: str, language: Language) -> list[str]:
    if language == "zh":
        return [word for word, _ in tagged_words(text)]
    return _WORD.findall(text)


def tagged_words(text: str) -> list[tuple[str, str]]:
    """Chinese words with jieba's parts of speech: n noun, v verb, y particle, x punctuation..."""
    # The hidden Markov model for unknown words is many times slower, and glues particles to nouns.
    pairs = _tagger().cut(text, HMM=False)
    return [(word, _CORRECTED_TAGS.get(word, tag)) for word, tag in pairs if word.strip()]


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
