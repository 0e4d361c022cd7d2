"""A system's texts, read from rows (JSON Lines, CSV, xlsx), fairseq's log or one text a line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fairseq_s2p.errors import InputError, located
from fairseq_s2p.evaluation.references import as_pair, as_persona, column
from fairseq_s2p.tables.files import read_lines
from fairseq_s2p.tables.readers import LAYOUTS
from fairseq_s2p.tables.records import Table, as_table, as_text, name_key
from fairseq_s2p.tables.rows import parse_json, read_rows

ROW_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".xlsx")
BOOKKEEPING_COLUMNS = ("id", "persona", "missing", "invented")
TEXT_COLUMNS = {text_column for _, text_column, _ in LAYOUTS}

_LOG_LINE = re.compile(r"([SHD])-(\d{1,9})\t(.*)")
_LOG_HYPOTHESIS = re.compile(r"[HD]-\d+\t")
# In fairseq's format for log records, or in Python's default one.
_LOG_PERSONA = re.compile(r"[ :]fairseq_s2p[\w.]*(?: \| |:)persona: (.+)")
_JSON_OBJECT = re.compile(r'\s*\{\s*"')


@dataclass(frozen=True, slots=True)
class Written:
    """One text as the file gives it. `row` counts from 0; `table` is None if the file has none."""

    row: int
    text: str
    persona: str | None = None
    table: Table | None = None
    where: str = ""
    abridged: bool = False  # `table` is what the model read: perhaps not every cell


def read_outputs(path: Path) -> list[Written]:
    if path.suffix.lower() in ROW_SUFFIXES:
        return list(_from_rows(path))
    lines = [line.removesuffix("\n") for line in read_lines(path)]
    if any(map(_LOG_HYPOTHESIS.match, lines)):
        return _from_log(lines, path)
    if _JSON_OBJECT.match(next(filter(str.strip, lines), "")):
        return list(_from_rows(path))
    return [_from_line(row, line, f"{path}, line {row + 1}") for row, line in enumerate(lines)]


def _from_line(row: int, line: str, where: str) -> Written:
    with located(where):
        return Written(row, as_text(line, "the text"), where=where)


def _from_rows(path: Path) -> Iterator[Written]:
    counts: dict[str | None, int] = {}
    for where, row in read_rows(path):
        cells = [cell for cell in row if name_key(cell[0]) not in BOOKKEEPING_COLUMNS]
        names = [name_key(name) for name, _ in cells if name]
        pair = as_pair(cells, where) if set(names) - {"text"} else None
        with located(where):
            if not set(names).intersection(TEXT_COLUMNS):
                raise InputError("the row has no 'text'")
            persona = as_persona(column(row, "persona"))
            number = as_text(column(row, "id"), "id") or str(counts.get(persona, 0))
            if not (whole := re.fullmatch(r"(\d{1,9})(?:\.0+)?", number)):
                raise InputError(f"id must be the input's row number from 0, not {number!r:.60}")
            text = pair.text if pair else as_text(column(row, "text"), "the text")
        counts[persona] = counts.get(persona, 0) + 1
        yield Written(int(whole[1]), text, persona, pair.table if pair else None, where)


def _from_log(lines: list[str], path: Path) -> list[Written]:
    """S lines hold tables, H lines pieces and D lines texts. A row's first text is its best.

    Logs of several personas may follow each other in one file.
    """
    named = (as_persona(match[1]) for line in lines if (match := _LOG_PERSONA.search(line)))
    persona = next(named, None)
    tables: dict[tuple[int, str | None], Table | None] = {}
    found: dict[str, dict[tuple[int, str | None], tuple[str, str]]] = {"H": {}, "D": {}}
    for number, line in enumerate(lines, 1):
        where = f"{path}, line {number}"
        if match := _LOG_LINE.match(line):
            kind, key, rest = match[1], (int(match[2]), persona), match[3]
            with located(where):
                if kind != "S":
                    text = as_text(rest.partition("\t")[2], "the text")
                    found[kind].setdefault(key, (text, where))
                elif key in tables:
                    raise InputError(f"row {key[0]} comes twice; give each run a file of its own")
                else:
                    tables[key] = _logged_table(rest)
        elif match := _LOG_PERSONA.search(line):
            persona = as_persona(match[1])
    return [
        Written(row, text, persona, tables.get((row, persona)), where, abridged=True)
        for (row, persona), (text, where) in (found["D"] or found["H"]).items()
    ]


def _logged_table(source: str) -> Table | None:
    # Other fairseq tasks print their source tokens here.
    return as_table(parse_json(source)) if source.startswith(('[["', '{"')) else None
