"""Tables to token ids and back."""

import difflib
import functools
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from fairseq_s2p.data.manifest import FACTS_FILE, TOKENIZER_FILE, Manifest
from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.records import Cell, Table, name_key
from fairseq_s2p.tables.splitting import SEPARATOR, Splitter
from fairseq_s2p.text.facts import FactMatcher
from fairseq_s2p.text.pretrained_subwords import PretrainedSubwords
from fairseq_s2p.text.subwords import CELL, EOS, FIRST_PIECE, HABIT, VALUE, Subwords
from fairseq_s2p.voice.cues import NO_SLOT, Cue

logger = logging.getLogger(__name__)

# Under the model's 1,024 positions, with room for habits and swapped values.
MAX_TOKENS = 900
# Beyond this, cells that a text need not state are left out, least often used first.
TABLE_BUDGET = 160
# A pretrained model's pieces are longer, and each costs far more.
PRETRAINED_TABLE_BUDGET = 112
MAX_FIELD_WARNINGS = 5


class TableCodec:
    def __init__(self, subwords: Subwords, matcher: FactMatcher, fields: Sequence[str]) -> None:
        self.subwords = subwords
        self.matcher = matcher
        self.fields = list(fields)
        is_pretrained = isinstance(subwords, PretrainedSubwords)
        self._budget = PRETRAINED_TABLE_BUDGET if is_pretrained else TABLE_BUDGET
        self._rank = {field: rank for rank, field in enumerate(fields)}
        self._spelling = {name_key(field): field for field in reversed(fields)}
        self._encode = functools.lru_cache(maxsize=100_000)(subwords.encode)
        self._reported: set[str] = set()

    def __reduce__(self) -> tuple[type, tuple[Subwords, FactMatcher, list[str]]]:
        return type(self), (self.subwords, self.matcher, self.fields)  # without the caches

    @classmethod
    def load(cls, directory: Path, manifest: Manifest) -> "TableCodec":
        kind = PretrainedSubwords if manifest.pretrained else Subwords
        subwords = kind.load(directory / TOKENIZER_FILE, manifest.language)
        return cls(subwords, FactMatcher.load(directory / FACTS_FILE), manifest.fields)

    def respell(self, table: Table) -> Table:
        """The same cells, with field names as training spelled them."""
        return tuple(
            cell
            if cell.field in self._rank
            else Cell(self._spelling.get(name_key(cell.field), cell.field), cell.value)
            for cell in table
        )

    @functools.cached_property
    def splitter(self) -> Splitter:
        """Splits 黑色/白色 by the values that training saw."""
        return Splitter(known.cell for known in self.matcher.lexicon.values)

    def unknown_cells(self, table: Table) -> list[Cell]:
        return [cell for cell in table if name_key(cell.field) not in self._spelling]

    def nearest_field(self, cell: Cell) -> str:
        """By spelling or, since 面料 looks nothing like 材质, by having had the cell's value."""
        parts = SEPARATOR.split(cell.value)
        spelling = difflib.SequenceMatcher(b=name_key(cell.field))

        def nearness(field: str) -> float:
            spelling.set_seq1(name_key(field))
            had_value = any(self.splitter.knows(field, part) for part in parts)
            return spelling.ratio() + had_value / 2

        return max(self._rank, key=nearness)

    def arrange(self, table: Table) -> Table:
        """The cells that the encoder reads, in an order that the columns' order does not change."""
        table = self.respell(table)
        cells = [cell for cell in dict.fromkeys(table) if cell.field in self._rank]
        if not cells:
            known = ", ".join(list(self._rank)[:20])
            raise InputError(f"the model knows none of this table's fields; it knows {known}")
        self._report_unknown_fields(table)
        if sum(map(self._cost, cells)) > self._budget:
            cells = self._most_often_used(cells)
        return tuple(sorted(cells, key=lambda cell: self._rank[cell.field]))

    def encode(self, cells: Table, habits: Iterable[Cue] = ()) -> list[int]:
        """`cells` come from `arrange`."""
        ids = []
        for cell in cells:
            ids += [CELL, *self._encode(cell.field), VALUE, *self.value_ids(cell)]
        for words, slot in habits:
            # A slot stands where a field's name would, as the piece of a control character.
            name = [] if slot == NO_SLOT else [FIRST_PIECE + slot]
            ids += [HABIT, *name, VALUE, *self._encode(words)]
        return [*ids, EOS]

    def value_ids(self, cell: Cell) -> list[int]:
        return self._encode(cell.value)

    def decode(self, ids: Sequence[int]) -> tuple[Table, list[str]]:
        """The cells and the habits that `encode` was given."""
        starts = [index for index, id_ in enumerate(ids) if id_ in (CELL, HABIT)]
        cells, habits = [], []
        for start, end in zip(starts, [*starts[1:], len(ids)], strict=False):
            middle = ids.index(VALUE, start)
            value = self.subwords.decode(ids[middle:end])
            if ids[start] == CELL:
                cells.append(Cell(self.subwords.decode(ids[start:middle]), value))
            else:
                habits.append(value)
        return tuple(cells), habits

    def _cost(self, cell: Cell) -> int:
        return 2 + len(self._encode(cell.field)) + len(self._encode(cell.value))

    def _most_often_used(self, cells: list[Cell]) -> list[Cell]:
        due = set(self.matcher.due(tuple(cells)))
        ranked = sorted(cells, key=lambda cell: -self.matcher.use_rate(cell.field))
        chosen = due or {ranked[0]}
        used = sum(map(self._cost, chosen))
        if used > MAX_TOKENS:
            raise InputError(
                f"the cells that a text must state take {used:,} tokens; the limit is {MAX_TOKENS}"
            )
        for cell in ranked:
            if cell not in chosen and used + self._cost(cell) <= self._budget:
                chosen.add(cell)
                used += self._cost(cell)
        return [cell for cell in cells if cell in chosen]

    def _report_unknown_fields(self, table: Table) -> None:
        for cell in table:
            is_new = cell.field not in self._rank and cell.field not in self._reported
            if is_new and len(self._reported) < MAX_FIELD_WARNINGS:
                self._reported.add(cell.field)
                logger.warning(
                    f"training had no field {cell.field!r} (the nearest is "
                    f"{self.nearest_field(cell)!r}), so texts cannot state it"
                )
                if len(self._reported) == MAX_FIELD_WARNINGS:
                    logger.warning("no more such warnings follow; `missing` lists unknown cells")
