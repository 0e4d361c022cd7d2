"""What no text may hold: the user's words and, unless its table has them, oaths and percentages."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.files import read_lines
from fairseq_s2p.tables.records import Table
from fairseq_s2p.tables.workbooks import workbook_rows
from fairseq_s2p.text.language import HAN
from fairseq_s2p.text.profanity import PROFANITY

LISTS = Path(__file__).parent / "lists"
MAX_WORDS = 20_000

# A word that kept these would match no text, and so would not be banned.
_BULLET = re.compile(r"^\s*(?:[-*]\s|[•·]|\d{1,5}(?:[)）、]|\.(?!\d)))")
_WRAPPING = " \n\0\u3000\"'“”‘’[]"
_LETTER = rf"[^\W{HAN}]"
_PERCENTAGE = re.compile(
    r"(\d+(?:\.\d+)?) ?(?:%|per ?cent)|百分(?:之[零一二三四五六七八九十百]+|百)"
)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


def read_bans(name: str | Path) -> list[str]:
    """A file with a word or phrase on each line, or the name of a list that ships with us."""
    shipped = LISTS / f"{Path(name).name}.txt"
    path = shipped if shipped.is_file() and not Path(name).exists() else Path(name)
    if path.suffix.lower() == ".xlsx":
        lines: Iterable[str] = (str(cell or "") for _, row in workbook_rows(path) for cell in row)
    else:
        lines = read_lines(path)
    entries = (_BULLET.sub("", line) for line in lines if not line.lstrip().startswith("#"))
    words = [word.strip(_WRAPPING) for line in entries for word in re.split("[\t,，、;；]", line)]
    if not any(words):
        raise InputError(f"{path}: the file lists no words; give one on each line")
    return [word for word in words if word]


class Ban:
    def __init__(self, words: Iterable[str] = ()) -> None:
        folded = sorted({*map(_folded, words)} - {""})
        if len(folded) > MAX_WORDS:
            raise InputError(f"{len(folded):,} banned words; the limit is {MAX_WORDS:,}")
        self.has_words = bool(folded)
        self._words = re.compile("|".join(map(_whole_word, folded)) or "(?!)")

    def is_broken_by(self, table: Table, text: str) -> bool:
        text = _folded(text)
        if self._words.search(text):
            return True
        oaths, shares = PROFANITY.findall(text), list(_PERCENTAGE.finditer(text))
        if not (oaths or shares):
            return False
        # The row's own may stand: a pub called Dick's, or a bare 95 in a column for cotton.
        cells = _folded(" | ".join(cell.value for cell in table))
        given = {cell.value for cell in table}
        given |= {share[1] or share[0] for share in _PERCENTAGE.finditer(cells)}
        return any(oath not in cells for oath in oaths) or any(
            (share[1] or share[0]) not in given for share in shares
        )


@functools.lru_cache(maxsize=8)
def ban_of(words: tuple[str, ...]) -> Ban:
    return Ban(words)


def _whole_word(word: str) -> str:
    """There is no "best" in "bestow". Chinese has no spaces to go by."""
    before = f"(?<!{_LETTER})" if re.match(_LETTER, word[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, word[-1]) else ""
    return before + re.escape(word) + after
