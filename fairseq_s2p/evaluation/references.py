"""The test file: its rows, its distinct tables and each table's reference texts."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from fairseq_s2p.errors import InputError, located
from fairseq_s2p.evaluation.tokens import normalized
from fairseq_s2p.tables.columns import NO_FLAGS, Columns
from fairseq_s2p.tables.readers import read_pairs, row_pair
from fairseq_s2p.tables.records import PLAIN, Cell, Pair, Table, as_table, as_text, name_key
from fairseq_s2p.tables.rows import Row, read_rows
from fairseq_s2p.tables.splitting import parts_of


class References:
    def __init__(self, rows: Iterable[tuple[Pair, str | None]], name: str = "the references"):
        """`rows` holds each pair with the persona that its text is in, or None."""
        self.name = name
        self.pairs: list[Pair] = []
        self.tables: list[Pair] = []  # the first row of each distinct table
        self.table_of_row: list[int] = []
        self._numbers: dict[Table, int] = {}
        self._texts: list[dict[str | None, list[str]]] = []
        for pair, persona in rows:
            number = self._numbers.setdefault(tuple(sorted(pair.table)), len(self.tables))
            if number == len(self.tables):
                self.tables.append(pair)
                self._texts.append({})
            self.pairs.append(pair)
            self.table_of_row.append(number)
            if pair.text:
                self._texts[number].setdefault(persona, []).append(pair.text)
        if not self.pairs:
            raise InputError(f"{name}: the file holds no tables")

    @classmethod
    def read(cls, path: Path, columns: Columns = NO_FLAGS) -> "References":
        return cls(_voiced_pairs(path, columns), str(path))

    def find(self, table: Table) -> int | None:
        """The number of the distinct table with these cells, in any order."""
        number = self._numbers.get(tuple(sorted(table)))
        return self._respelled.get(_respelled(table)) if number is None else number

    @cached_property
    def _respelled(self) -> dict[Table, int | None]:
        """None where two tables differ in spelling alone."""
        numbers: dict[Table, int | None] = {}
        for number, pair in enumerate(self.tables):
            key = _respelled(pair.table)
            numbers[key] = None if key in numbers else number
        return numbers

    def texts(self, table: int, persona: str | None) -> tuple[str, ...]:
        """The table's texts in this persona; failing that its plain ones; failing that all."""
        by_persona = self._texts[table]
        own = by_persona.get(persona) or by_persona.get(None)
        return tuple(own or (text for texts in by_persona.values() for text in texts))

    def plain_texts(self) -> list[str]:
        return [text for by_persona in self._texts for text in by_persona.get(None, [])]


def _respelled(table: Table) -> Table:
    """The same for "Eat type" and "eatType", for either way of encoding an accent, and for a cell
    with several values before and after generation split it."""
    parts = ((field, part) for field, value in table for part in parts_of(value) or [value])
    return tuple(
        sorted(Cell(name_key(normalized(field)), normalized(part)) for field, part in parts)
    )


def column(row: Row, name: str) -> object:
    return next((value for key, value in row if name_key(key) == name), None)


def as_pair(row: Row, where: str, columns: Columns = NO_FLAGS) -> Pair:
    """`row_pair`, without its search for a layout where the row is plainly native."""
    values = dict(row)
    if columns.required() or not (isinstance(values.get("table"), list) and "text" in values):
        return row_pair(row, where, columns)
    with located(where):
        return Pair(as_table(values["table"]), as_text(values["text"], "the text"), where)


def as_persona(value: object) -> str | None:
    name = as_text(value, "persona")
    return None if name in ("", PLAIN) else name


def _voiced_pairs(path: Path, columns: Columns) -> Iterator[tuple[Pair, str | None]]:
    if path.suffix.lower() == ".box":
        yield from ((pair, None) for pair in read_pairs(path, columns))
        return
    if columns.required():
        deque(read_pairs(path, columns), maxlen=0)  # this names a column that the file lacks
    name = name_key(columns.persona or "persona")
    for where, row in read_rows(path):
        with located(where):
            persona = as_persona(column(row, name))
        yield as_pair([cell for cell in row if name_key(cell[0]) != name], where, columns), persona
