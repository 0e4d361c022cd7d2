"""Texts as normalized tokens, and phrases found among them."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from fairseq_s2p.text.language import HAN

# Ends every number token, so that the joined tokens of "2 5" and of "25" differ.
NUMBER_END = "#"
PUNCTUATION = frozenset(",.;:!?()")
FUNCTION_WORDS = PUNCTUATION | frozenset(
    """a an the this that these those it its they their them there you your we our i he she his her
    is are was were be been being am has have had do does did will would can could may 's 're 'm
    'll 've 'd of in on at to for from by with as and or but if so also which who where while
    than then not no non nor very quite too 的 了 是 在 和 与 也 很 都 这 有 着""".split()  # noqa: SIM905
)

_LETTER = rf"[^\W\d_{HAN}]"
_TOKEN = re.compile(
    rf"""[{HAN}]
    | {_LETTER}+ (?:[\u0300-\u036f]+ {_LETTER}*)* (?:['’][tT]\b)?
    | (?:(?<![0-9A-Za-z%-])(?<!\d\ )[-−])? \d+ (?:,\d{{3}}(?!\d))* (?:[.．]\d+)*
    | ['’](?i:s|re|m|ll|ve|d)\b
    | [^\s'’‘"“”`_/／~～\-‐‑–—−－\u200b\ufe0f]""",
    re.VERBOSE,
)
_NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy
    eighty ninety""".split()  # noqa: SIM905
_SAME_TOKEN = {
    **{
        word: f"{number}{NUMBER_END}"
        for word, number in zip(_NUMBER_WORDS, [*range(20), *range(20, 100, 10)], strict=True)
    },
    **dict.fromkeys(["cannot", "isnt", "arent", "doesnt", "dont"], "not"),
    **{"&": "and", "percent": "%", "。": ".", "、": ",", "...": "."},
}
_MAX_REMEMBERED_TOKENS = 200_000


class Hit(NamedTuple):
    """The tokens from `start` up to `end`, which joined together are `key`."""

    start: int
    end: int
    key: str


class _NormalForms(dict[str, str]):
    def __missing__(self, written: str) -> str:
        if len(self) > _MAX_REMEMBERED_TOKENS:
            self.clear()
        token = self[written] = _normalize(written)
        return token


def _normalize(written: str) -> str:
    letters = unicodedata.normalize("NFKD", written).casefold()
    token = re.sub("[\u0300-\u036f]", "", letters).replace("’", "'") or written
    if token.endswith("n't"):
        return "not"
    if number := re.fullmatch(r"([-−]?)0*(\d+(?:\.\d+)*)", token.replace(",", "")):
        digits = number[2].rstrip("0").rstrip(".") if number[2].count(".") == 1 else number[2]
        return f"{'-' if number[1] else ''}{digits}{NUMBER_END}"
    return _SAME_TOKEN.get(token, token)


_normal_form = _NormalForms().__getitem__


def written_tokens(text: str) -> list[str]:
    """Words, numbers, Han characters and signs. Hyphens, slashes and quotes count as spaces."""
    return _TOKEN.findall(text)


def tokenize(text: str) -> list[str]:
    """`written_tokens` without case, width or accents: "Isn't" is "not"; "5.0" equals "five"."""
    return list(map(_normal_form, _TOKEN.findall(text)))


def token_spans(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in _TOKEN.finditer(text)]


def is_number(token: str) -> bool:
    return token[-1] == NUMBER_END and len(token) > 1


def find_keys(tokens: Sequence[str], keys: Iterable[str]) -> list[Hit]:
    """Every place of a few phrases, however the text spaces them: "river side", "riverside"."""
    joined = "".join(tokens)
    present = [key for key in keys if key in joined]
    if not present:
        return []
    offsets = list(accumulate(map(len, tokens), initial=0))
    hits = []
    for key in present:
        offset = joined.find(key)
        while offset >= 0:
            start = bisect_left(offsets, offset)
            end = bisect_left(offsets, offset + len(key), start)
            if offsets[start] == offset and offsets[end] == offset + len(key):
                hits.append(Hit(start, end, key))
            offset = joined.find(key, offset + 1)
    return hits


class PhraseIndex:
    """Finds any of many phrases in a time that does not depend on their number."""

    def __init__(self, phrases: Iterable[Sequence[str]]) -> None:
        self._is_whole: dict[str, bool] = {}
        for phrase in phrases:
            for prefix in accumulate(phrase):
                self._is_whole.setdefault(prefix, False)
            self._is_whole["".join(phrase)] = True

    def find(self, tokens: Sequence[str]) -> list[Hit]:
        is_whole, hits, length = self._is_whole, [], len(tokens)
        for start in [place for place, token in enumerate(tokens) if token in is_whole]:
            key = ""
            for end in range(start, length):
                key += tokens[end]
                if key not in is_whole:
                    break
                if is_whole[key]:
                    hits.append(Hit(start, end + 1, key))
        return hits


def without_overlaps(hits: Iterable[Hit], taken: set[int]) -> list[Hit]:
    """The longest hits that fit between the `taken` tokens, which they join."""
    kept = []
    for hit in sorted(hits, key=lambda hit: (hit.start - hit.end, hit.start)):
        places = range(hit.start, hit.end)
        if taken.isdisjoint(places):
            taken.update(places)
            kept.append(hit)
    return kept
