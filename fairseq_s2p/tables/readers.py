"""Pairs and persona samples from any file layout that the package knows."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from fairseq_s2p.errors import InputError, located
from fairseq_s2p.tables.records import (
    Pair,
    PersonaSample,
    Table,
    as_age,
    as_sex,
    as_table,
    as_text,
    name_key,
)
from fairseq_s2p.tables.rows import Row, read_rows
from fairseq_s2p.tables.wikibio import read_wikibio

_E2E_CELL = re.compile(r"\s*([^\[\],]+)\[([^\]]*)\]\s*(?:,|$)")
_SPACE_BESIDE_CHINESE = re.compile(r"(?<=[^\x00-\x7f]) +| +(?=[^\x00-\x7f])")

PERSONA_COLUMNS = {
    "persona": ("persona", "label", "类别"),
    "text": ("text", "review", "评论"),
    "sex": ("sex", "gender", "性别"),
    "age": ("age", "年龄"),
}


def read_pairs(path: Path) -> Iterator[Pair]:
    """Stream a file's tables, each with its text if the file has one."""
    pairs = read_wikibio(path) if path.suffix.lower() == ".box" else _row_pairs(path)
    first = next(pairs, None)
    if first is None:
        raise InputError(f"{path}: the file holds no tables")
    yield first
    yield from pairs


def read_personas(path: Path) -> list[PersonaSample]:
    samples = []
    for where, row in read_rows(path):
        values = {name_key(name): value for name, value in row}
        found = {
            column: next((values[name] for name in names if name in values), None)
            for column, names in PERSONA_COLUMNS.items()
        }
        with located(where):
            persona, text = as_text(found["persona"], "persona"), as_text(found["text"], "text")
            if not (persona and text):
                raise InputError(f"the row has no {'text' if persona else 'persona'!r}")
            samples.append(PersonaSample(persona, text, as_sex(found["sex"]), as_age(found["age"])))
    if not samples:
        raise InputError(f"{path}: the file holds no persona samples")
    return samples


def row_pair(row: Row, where: str) -> Pair:
    """One row as a pair: in a layout of LAYOUTS, or else with one column a field."""
    values = {name_key(name): value for name, value in row}
    with located(where):
        for table_column, text_column, read_table in LAYOUTS:
            if table_column in values and (table := read_table(values[table_column])):
                text = as_text(values.get(text_column), "the text")
                if text_column == "desc":  # published with spaces between the words
                    text = _SPACE_BESIDE_CHINESE.sub("", text)
                return Pair(table, text, where)
        cells = [(name, value) for name, value in row if name_key(name) != "text"]
        return Pair(as_table(cells), as_text(values.get("text"), "the text"), where)


def _row_pairs(path: Path) -> Iterator[Pair]:
    return (row_pair(row, where) for where, row in read_rows(path))


def _native_table(cells: Any) -> Table | None:
    return as_table(cells) if isinstance(cells, list | dict) else None


def _listed_table(cells: Any) -> Table | None:
    is_pairs = isinstance(cells, list) and cells and isinstance(cells[0], list)
    return as_table(cells) if is_pairs else None


def _e2e_table(text: Any) -> Table | None:
    """name[Kestrel], food[Thai]"""
    if not isinstance(text, str) or "[" not in text:
        return None
    if rest := _E2E_CELL.sub("", text).strip():
        raise InputError(f"expected field[value], not {rest!r:.60}")
    return as_table(_E2E_CELL.findall(text))


def _advertisegen_table(text: Any) -> Table | None:
    """类型#裙*颜色#白色"""
    if not isinstance(text, str) or "#" not in text:
        return None
    cells = [cell.split("#", 1) for cell in text.split("*") if cell.strip()]
    if broken := [cell[0] for cell in cells if len(cell) == 1]:
        raise InputError(f"expected field#value, not {broken[0]!r:.60}")
    return as_table(cells)


# The column that holds a whole table, the column of its text, and the table's reader, which
# gives None when the column is an ordinary field of that name.
LAYOUTS: list[tuple[str, str, Callable[[Any], Table | None]]] = [
    ("table", "text", _native_table),
    ("mr", "ref", _e2e_table),
    ("content", "summary", _advertisegen_table),
    ("feature", "desc", _listed_table),
]
