"""WikiBio's layout: infoboxes in a .box file, texts in the files beside it."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from fairseq_s2p.errors import InputError, located
from fairseq_s2p.tables.files import read_lines
from fairseq_s2p.tables.records import Pair, Table, as_table, as_text

BRACKETS = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}
_BRACKET = re.compile("|".join(BRACKETS))


def read_wikibio(path: Path) -> Iterator[Pair]:
    """Each infobox with its article's first sentence, if a text file lies beside it."""
    texts = _first_sentences(path)
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        text = "" if texts is None else next(texts, None)
        with located(where):
            if text is None:
                raise InputError("the text file beside it has no text for this infobox")
            pair = Pair(_infobox(line), as_text(_with_brackets(text), "the text"), where)
        yield pair
    if texts is not None and any(text.strip() for text in texts):
        raise InputError(f"{path}: the text file beside it has more texts than it has infoboxes")


def _with_brackets(text: str) -> str:
    return _BRACKET.sub(lambda match: BRACKETS[match[0]], text)


def _infobox(line: str) -> Table:
    cells: list[tuple[str, list[str]]] = []
    for item in _with_brackets(line).strip().split("\t"):
        name, colon, word = item.partition(":")
        if not colon:
            raise InputError(f"expected field_1:word, not {item!r:.60}")
        field, _, place = name.rpartition("_")
        if not (field and place.isdigit()):
            field, place = name, "1"
        if word == "<none>" or not field:
            continue
        if place != "1" and cells and cells[-1][0] == field:
            cells[-1][1].append(word)
        else:
            cells.append((field, [word]))
    return as_table((field, " ".join(words)) for field, words in cells)


def _first_sentences(path: Path) -> Iterator[str] | None:
    if path.with_suffix(".summary").exists():
        return read_lines(path.with_suffix(".summary"))
    if path.with_suffix(".sent").exists():
        if not path.with_suffix(".nb").exists():
            raise InputError(f"{path}: a .sent file needs the .nb file that counts its sentences")
        return _article_openings(path.with_suffix(".sent"), path.with_suffix(".nb"))
    return None


def _article_openings(sentences_path: Path, counts_path: Path) -> Iterator[str]:
    sentences = read_lines(sentences_path)
    for number, count in enumerate(read_lines(counts_path), 1):
        if not count.strip():
            continue
        if not count.strip().isdecimal():
            raise InputError(f"{counts_path}, line {number}: expected a number of sentences")
        article = list(itertools.islice(sentences, int(count)))
        if len(article) < int(count):
            raise InputError(f"{counts_path}, line {number}: {sentences_path} ends too early")
        yield article[0] if article else ""
    if any(sentence.strip() for sentence in sentences):
        raise InputError(f"{sentences_path}: it has more sentences than {counts_path} counts")
