"""The ways in which corpora put a whole table into one column."""

import re
from collections.abc import Callable
from typing import Any

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.records import Table, as_table

# The column that holds a whole table, the column of its text, and the table's reader. A reader
# gives None for a value that looks nothing like its layout, and raises for one that is broken.
Layout = tuple[str, str, Callable[[Any], Table | None]]

_E2E_CELL = re.compile(r"([^\[\],]++)\[([^\[\]]*+)\]\s*+(?:,|$)")
_ADVERTISEGEN_START = re.compile(r"\s*+[^\s#*/]++#")


def _native_table(cells: Any) -> Table | None:
    return as_table(cells) if isinstance(cells, list | dict) else None


def _listed_table(cells: Any) -> Table | None:
    is_pairs = isinstance(cells, list) and cells and isinstance(cells[0], list)
    return as_table(cells) if is_pairs else None


def _e2e_table(text: Any) -> Table | None:
    """name[Kestrel], food[Thai]"""
    if not isinstance(text, str) or "[" not in text:
        return None
    cells, end, text = [], 0, text.strip()
    while cell := _E2E_CELL.match(text, end):
        cells.append(cell.groups())
        end = cell.end()
    if rest := text[end:].strip():
        raise InputError(f"expected field[value], not {rest!r:.60}")
    return as_table(cells)


def _advertisegen_table(text: Any) -> Table | None:
    """类型#杯子*颜色#白色"""
    if not isinstance(text, str) or not _ADVERTISEGEN_START.match(text):
        return None
    cells = [cell.split("#", 1) for cell in text.split("*") if cell.strip()]
    if broken := [cell[0] for cell in cells if len(cell) == 1]:
        raise InputError(f"expected field#value, not {broken[0]!r:.60}")
    return as_table(cells)


def _prompted_table(text: Any) -> Table | None:
    """An AdvertiseGen table on the last line, under any instruction."""
    return _advertisegen_table(text.strip().rpartition("\n")[2]) if isinstance(text, str) else None


def _bracketed_table(text: Any) -> Table | None:
    """[[类型, 杯子], [颜色, 白色]]"""
    if not isinstance(text, str) or not (text := text.strip()).startswith("[["):
        return None
    if not text.endswith("]]"):
        raise InputError(f"expected ]] at the end of the table, not {text[-30:]!r}")
    return as_table(cell.split(",", 1) for cell in re.split(r"\], ?\[", text[2:-2]))


NATIVE: Layout = ("table", "text", _native_table)
LAYOUTS: list[Layout] = [
    NATIVE,
    ("mr", "ref", _e2e_table),
    ("content", "summary", _advertisegen_table),
    ("feature", "desc", _listed_table),
    # AdvertiseGen as other projects republish it
    ("article", "summarization", _bracketed_table),
    ("source", "target", _prompted_table),
    ("prompt", "response", _prompted_table),
    ("input", "output", _prompted_table),
    ("instruction", "output", _prompted_table),
    ("user", "assistant", _prompted_table),
]
# The other table columns have everyday names, so they need their text column or no column beside.
_TELLING_COLUMNS = {"table", "mr", "content"}
_EXPECTED = {
    _native_table: "an object or a list of [field, value] pairs",
    _listed_table: "a list of [field, value] pairs",
    _e2e_table: "field[value], field[value]",
    _advertisegen_table: "field#value*field#value",
    _prompted_table: "field#value*field#value",
    _bracketed_table: "[[field, value], [field, value]]",
}


def find_layout(rows: list[dict[str, Any]]) -> Layout | None:
    """The layout that half of these rows look like, or that their columns alone announce.

    Deciding from many rows makes a broken one an error instead of a table with a field "mr".
    """
    for layout in LAYOUTS:
        if 2 * sum(_resembles(row, layout) for row in rows) >= len(rows):
            return layout
    columns = {column for row in rows for column in row}
    for layout in LAYOUTS:
        if columns == set(layout[:2]) or columns == {layout[0]} <= _TELLING_COLUMNS:
            return layout
    return None


def layout_table(row: dict[str, Any], layout: Layout) -> Table:
    column, _, read_table = layout
    if row.get(column) in (None, ""):
        raise InputError(f"the row has no {column!r}")
    if table := read_table(row[column]):
        return table
    raise InputError(f"{column!r} must be {_EXPECTED[read_table]}, not {row[column]!r:.60}")


def _resembles(row: dict[str, Any], layout: Layout) -> bool:
    column, text_column, read_table = layout
    if not (column in _TELLING_COLUMNS or text_column in row or len(row) == 1):
        return False
    try:
        return read_table(row.get(column)) is not None
    except InputError:
        return True
