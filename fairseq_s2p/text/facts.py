"""Which cells of a table a text states, and what it states that the table lacks."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fairseq_s2p.tables.records import Cell, Pair, Table
from fairseq_s2p.text.language import Language

_NUMBER = re.compile(r"\d+(?:\.\d+)?")


class Mention(NamedTuple):
    cell: Cell
    start: int
    end: int
    literal: bool


class FactMatcher:
    def __init__(self, language: Language, rates: dict[str, float], known: list[Cell]) -> None:
        self.language = language
        self._rates = rates
        self._known = known

    @classmethod
    def learn(cls, pairs: Sequence[Pair], language: Language) -> "FactMatcher":
        cells = Counter(cell for pair in pairs for cell in pair.table)
        total = Counter(cell.field for pair in pairs for cell in pair.table)
        quoted = Counter(
            cell.field for p in pairs for cell in p.table if cell.value.lower() in p.text.lower()
        )
        rates = {field: quoted[field] / count for field, count in total.items()}
        return cls(language, rates, [c for c, _ in cells.most_common(200) if rates[c.field] > 0.3])

    def save(self, path: Path) -> None:
        path.write_text(json.dumps([self.language, self._rates, self._known]), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "FactMatcher":
        language, rates, known = json.loads(path.read_text(encoding="utf-8"))
        return cls(language, rates, [Cell(*cell) for cell in known])

    def mentions(self, table: Table, text: str) -> list[Mention]:
        found = [
            Mention(cell, match.start(), match.end(), True)
            for cell in table
            for match in re.finditer(f"(?i)(?<![a-z0-9]){re.escape(cell.value)}(?![a-z0-9])", text)
        ]
        return sorted(found, key=lambda mention: mention.start)

    def due(self, table: Table) -> list[Cell]:
        return [cell for cell in table if self.stated_rate(cell.field) > 0.7]

    def missing(self, table: Table, text: str) -> list[Cell]:
        stated = {mention.cell for mention in self.mentions(table, text)}
        return [cell for cell in self.due(table) if cell not in stated]

    def invented(self, table: Table, text: str) -> list[str]:
        own = {number for cell in table for number in _NUMBER.findall(cell.value)}
        return [number for number in _NUMBER.findall(text) if number not in own]

    def find(self, text: str) -> list[Mention]:
        return self.mentions(tuple(self._known), text)

    def stated_rate(self, field: str) -> float:
        return self._rates.get(field, 1.0)

    def quote_rate(self, field: str) -> float:
        return self._rates.get(field, 1.0)

    def is_exclusive(self, field: str) -> bool:
        return False
