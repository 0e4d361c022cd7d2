"""Weibo-style profiles (label, sex, age, review) as personas. No such corpus is published."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

if not __package__:  # run as a file
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.files import read_lines
from fairseq_s2p.tables.readers import PERSONA_COLUMNS, row_persona
from fairseq_s2p.tables.records import PersonaSample
from fairseq_s2p.tables.rows import Row, read_rows
from preprocess.command import Out, run, write_files
from preprocess.sources import find_file

_NAMES = "|".join(name for names in PERSONA_COLUMNS.values() for name in names)
_PROFILE_KEY = re.compile(rf"(?:^|[,，;；\s])({_NAMES}) ?[:：]", re.IGNORECASE)
_NOT_THE_AUTHORS_WORDS = re.compile(
    r"""
    //\s?[@＠].*                                             # a repost chain: other people's words
    | (?:https?://|www\.|t\.cn/)(?:(?!//@)[!-~])+ | O?网页链接  # a link
    | (?<![a-zA-Z0-9._-])[a-zA-Z0-9._-]++@[a-zA-Z0-9-]++(?:\.[a-zA-Z0-9-]++)+  # an email address
    | (?:回复\ ?)?[@＠][\w-]+[:：]?                            # a mention or a reply
    | ^(?:转发微博|轉發微博|Repost)(?=[。.]?\s*(?:$|//))[。.]?   # what the site writes for a repost
    """,
    re.VERBOSE,
)


def main(
    out: Out,
    source: Annotated[
        Path | None,
        typer.Option(help="The profiles: a file, or a folder with personas.jsonl. Required."),
    ] = None,
) -> None:
    """Write personas.jsonl, without mentions, repost chains, links and duplicates.

    The source is CSV, TSV, xlsx or JSON Lines with the columns label, sex, age and review
    (类别, 性别, 年龄, 评论), or text with lines like "性别: 女, 年龄: 18, 类别: 音乐控, 评论: ...".
    """
    if source is None:
        raise InputError("the paper's Weibo set is not published; pass yours with --source PATH")
    path = find_file(source, "personas.jsonl")
    samples = list(cleaned(row_persona(row, where) for where, row in read_profiles(path)))
    if not samples:
        raise InputError(f"{path}: no row has a review (a column 'review', 'text' or '评论')")
    write_files(out, {"personas": samples})


def read_profiles(path: Path) -> Iterator[tuple[str, Row]]:
    if path.suffix.lower() not in (".xlsx", ".xlsm", ".xls"):
        first_line = next(filter(None, map(str.strip, read_lines(path))), "")
        if _PROFILE_KEY.match(first_line):
            return profile_lines(path)
    return read_rows(path)


def profile_lines(path: Path) -> Iterator[tuple[str, Row]]:
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            where = f"{path}, line {number}"
            yield where, profile_row(line.strip(), where)


def profile_row(line: str, where: str) -> Row:
    """The review comes last and takes the rest of the line, whatever it holds."""
    row: Row = []
    key = _PROFILE_KEY.match(line)
    while key:
        if key[1].lower() in PERSONA_COLUMNS["text"]:
            return [*row, (key[1], line[key.end() :])]
        following = _PROFILE_KEY.search(line, key.end())
        value = line[key.end() : following.start() if following else None]
        row.append((key[1], value.strip(" \t,，;；")))
        key = following
    raise InputError(f"{where}: expected '性别: ..., 年龄: ..., 类别: ..., 评论: ...'")


def clean(review: str) -> str:
    return " ".join(_NOT_THE_AUTHORS_WORDS.sub(" ", review).split())


def cleaned(samples: Iterable[PersonaSample]) -> Iterator[PersonaSample]:
    """The first sample with each text, where any word is left of it."""
    seen = set()
    for sample in samples:
        text = clean(sample.text)
        if text not in seen and any(map(str.isalnum, text)):
            seen.add(text)
            yield replace(sample, text=text)


if __name__ == "__main__":
    run(main)
