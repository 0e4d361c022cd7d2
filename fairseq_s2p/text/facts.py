"""Which cells of a table a text states, and what it states that the table lacks."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from fairseq_s2p.tables.records import Cell, Pair, Table
from fairseq_s2p.text.language import Language
from fairseq_s2p.text.learning import learn_lexicon
from fairseq_s2p.text.lexicon import Lexicon
from fairseq_s2p.text.reading import Expected, Fact, Reader, Sense, Statement
from fairseq_s2p.text.spellings import spellings, value_tokens
from fairseq_s2p.text.tokens import FUNCTION_WORDS, NUMBER_END, is_number, token_spans, tokenize

CACHED_TABLES = 2_048
CACHED_TEXTS = 8_192


class Mention(NamedTuple):
    """`text[start:end]` states the cell, in the value's own words if `literal`."""

    cell: Cell
    start: int
    end: int
    literal: bool


class _Checklist(NamedTuple):
    expected: Expected
    due: list[tuple[Cell, Fact]]
    numbers: set[str]


class FactMatcher:
    """Checks texts against tables, by what `learn` found in a corpus; see docs/facts.md."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.language: Language = lexicon.language
        self.lexicon = lexicon
        self._reader = Reader(lexicon)
        # A search asks about one table many times, and about each text twice.
        self._checklist = lru_cache(CACHED_TABLES)(self._make_checklist)
        self._read = lru_cache(CACHED_TEXTS)(self._read_text)

    def __reduce__(self) -> tuple[type, tuple[Lexicon]]:
        return type(self), (self.lexicon,)  # the caches cannot be pickled

    @classmethod
    def learn(cls, pairs: Sequence[Pair], language: Language) -> "FactMatcher":
        return cls(learn_lexicon(pairs, language))

    def save(self, path: Path) -> None:
        self.lexicon.save(path)

    @classmethod
    def load(cls, path: Path) -> "FactMatcher":
        return cls(Lexicon.load(path))

    def mentions(self, table: Table, text: str) -> list[Mention]:
        """Every place where the text states a cell of the table, in text order."""
        table = tuple(table)
        cells, spans = self._checklist(table).expected.cells, token_spans(text)
        mentions = []
        for start, end, own, _ in self._read(table, text)[1]:
            quoted = {sense.fact for sense in own if sense.literal}
            mentions += [
                Mention(cell, spans[start][0], spans[end - 1][1], fact in quoted)
                for fact in dict.fromkeys(sense.fact for sense in own)
                for cell in cells[fact]
            ]
        return mentions

    def due(self, table: Table) -> list[Cell]:
        """The cells that a text about this table should state."""
        return [cell for cell, _ in self._checklist(tuple(table)).due]

    def missing(self, table: Table, text: str) -> list[Cell]:
        table = tuple(table)
        _, statements = self._read(table, text)
        stated = {sense.fact for statement in statements for sense in statement.own}
        return [cell for cell, fact in self._checklist(table).due if fact not in stated]

    def invented(self, table: Table, text: str) -> list[str]:
        """As written: numbers, values of exclusive fields and yes/no claims not in the table."""
        table = tuple(table)
        checklist = self._checklist(table)
        tokens, statements = self._read(table, text)
        places = [
            (start, end)
            for start, end, _, others in statements
            if any(sense.exclusive for sense in others)
            and "".join(tokens[start:end]) not in checklist.expected.quotes
        ]
        numbers = [
            place
            for place, token in enumerate(tokens)
            if token[-1] == NUMBER_END
            and is_number(token)
            and token.lstrip("-") not in checklist.numbers
        ]
        if not (places or numbers):
            return []
        spans = token_spans(text)
        for place in numbers:
            written = text[slice(*spans[place])]
            if not any(start <= place < end for start, end in places) and not (
                written.isalpha() and _is_figure_of_speech(written, place, statements)
            ):
                places.append((place, place + 1))
        inventions = (text[spans[start][0] : spans[end - 1][1]] for start, end in sorted(places))
        return list(dict.fromkeys(inventions))

    def unsupported(self, table: Table, text: str) -> list[str]:
        """What `invented` lists, and claims about due fields that the table does not have at all.

        "Cheap" is no invention beside a price of £5, but it is in a table without a price.
        """
        table = tuple(table)
        fields = {cell.field for cell in table}
        claims = [
            (start, end)
            for start, end, _, others in self._read(table, text)[1]
            if others and all(self._is_claim_outside(sense, fields) for sense in others)
        ]
        spans = token_spans(text) if claims else []
        written = [text[spans[start][0] : spans[end - 1][1]] for start, end in claims]
        return list(dict.fromkeys(self.invented(table, text) + written))

    def _is_claim_outside(self, sense: Sense, fields: set[str]) -> bool:
        field, profile = sense.cell.field, self.lexicon.profile(sense.cell.field)
        # `invented` knows which values of an exclusive field are harmless.
        return field not in fields and profile.due and not profile.exclusive

    def find(self, text: str) -> list[Mention]:
        """Every cell known from training that the text states, with no table to go by."""
        tokens, statements = self._read((), text)
        spans = token_spans(text)
        readings = (self._reader.likeliest(statement, tokens) for statement in statements)
        return [
            Mention(sense.cell, spans[start][0], spans[end - 1][1], sense.literal)
            for start, end, sense in readings
        ]

    def stated_rate(self, field: str) -> float:
        """The share of the field's training cells that their text states, in any form."""
        return self.lexicon.profile(field).stated_rate

    def use_rate(self, field: str) -> float:
        """The share of the field's training cells that their text states, whole or in part."""
        profile = self.lexicon.profile(field)
        return profile.stated_rate if profile.use_rate is None else profile.use_rate

    def is_partly_stated(self, cell: Cell, text: str) -> bool:
        """As "Bob Lee" is by "Robert Lee", in a field whose values texts often vary."""
        shared = {*value_tokens(cell.value)}.intersection(tokenize(text)) - FUNCTION_WORDS
        return self.lexicon.profile(cell.field).varies and bool(shared)

    def quote_rate(self, field: str) -> float:
        """The share of the field's training cells that their text states in their own words."""
        return self.lexicon.profile(field).quote_rate

    def is_exclusive(self, field: str) -> bool:
        """Whether another row's value of this field counts as invented."""
        return self.lexicon.profile(field).exclusive

    def _make_checklist(self, table: Table) -> _Checklist:
        due = [
            (cell, self._reader.fact(cell))
            for cell in table
            # A value such as "-" has no words to state.
            if self.lexicon.profile(cell.field).due and spellings(cell.value)
        ]
        tokens = [token for cell in table for token in tokenize(f"{cell.field} | {cell.value}")]
        numbers = {token.lstrip("-") for token in tokens if is_number(token)}
        return _Checklist(self._reader.expect(table), due, numbers)

    def _read_text(self, table: Table, text: str) -> tuple[list[str], list[Statement]]:
        tokens = tokenize(text)
        return tokens, self._reader.read(self._checklist(table).expected, tokens)


def _is_figure_of_speech(number_word: str, place: int, statements: list[Statement]) -> bool:
    """As in "a good one", and in "five star" for a high rating."""
    return number_word.lower() == "one" or any(
        own and start <= place < end for start, end, own, _ in statements
    )
