"""A system's texts for reading: worst first, with facts, faults and habits marked."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from fairseq_s2p.evaluation.alignment import Segment
from fairseq_s2p.evaluation.statistics import NotComputable
from fairseq_s2p.evaluation.system import System
from fairseq_s2p.evaluation.tokens import Ngram, normalized
from fairseq_s2p.evaluation.yardstick import spread
from fairseq_s2p.tables.records import Cell

WORST_SHOWN = 200
OTHERS_SHOWN = 100

Span = tuple[int, int]


@dataclass(frozen=True)
class MarkedText:
    """A piece's mark is stated, invented, leak, habit or ""; a cell's stated, missing or ""."""

    rank: int
    segment: Segment
    pieces: list[tuple[str, str]]
    cells: list[tuple[Cell, str]]
    faults: list[str]


class Marker:
    """Marks whatever can be found: without a judge, say, there are facts but no habits."""

    def __init__(self, system: System):
        self._system = system
        self._missing = self._or_nothing(lambda: system.missing)
        self._invented = self._or_nothing(lambda: system.invented)
        self._leaks = self._or_nothing(lambda: system.leaks)
        self._habits = self._or_nothing(lambda: system.habits)
        self._verdicts = self._or_nothing(lambda: system.verdicts)
        self._in_voice = self._or_nothing(lambda: system.in_voice(system.verdicts))

    def worst_first(self) -> list[MarkedText]:
        """The worst texts, and after them an even sample of the rest."""
        order = sorted(range(len(self._system.segments)), key=self._badness, reverse=True)
        ranked = list(enumerate(order, 1))
        shown = ranked[:WORST_SHOWN] + spread(ranked[WORST_SHOWN:], OTHERS_SHOWN)
        return [self._marked(rank, index) for rank, index in shown]

    def _or_nothing(self, find: Callable[[], list]) -> list:
        try:
            return find()
        except NotComputable:
            return [None] * len(self._system.segments)

    def _badness(self, index: int) -> tuple[bool, int, int]:
        details = len(self._missing[index] or ()) + len(self._invented[index] or ())
        return not self._system.texts[index], len(self._faults(index)), details

    def _faults(self, index: int) -> list[str]:
        faults = [] if self._system.texts[index] else ["empty"]
        if self._missing[index]:
            faults.append(f"misses {len(self._missing[index])}")
        if self._invented[index]:
            faults.append(f"invents {', '.join(dict.fromkeys(self._invented[index]))}")
        if self._leaks[index]:
            faults.append(f"leaks {', '.join(self._leaks[index])}")
        if self._system.loops[index]:
            faults.append("loops")
        if self._in_voice[index] is False:
            faults.append(f"sounds like {self._verdicts[index] or 'nobody'}")
        return faults

    def _marked(self, rank: int, index: int) -> MarkedText:
        segment = self._system.segments[index]
        mentions = []
        if self._missing[index] is not None:
            mentions = self._system.yardstick.matcher.mentions(segment.table, segment.text)
        folded, words = _Folded(segment.text), self._system.words[index]
        spans = {
            "habit": folded.ngram_spans(words, self._habits[index] or set()),
            "leak": folded.ngram_spans(words, {(word,) for word in self._leaks[index] or ()}),
            "invented": folded.phrase_spans(self._invented[index] or []),
            "stated": [(mention.start, mention.end) for mention in mentions],
        }
        marks = [""] * len(segment.text)
        for mark, found in spans.items():  # a later mark covers an earlier one
            for start, end in found:
                marks[start:end] = [mark] * (end - start)
        runs = groupby(zip(segment.text, marks, strict=True), key=lambda pair: pair[1])
        states = {mention.cell: "stated" for mention in mentions}
        states |= dict.fromkeys(self._missing[index] or (), "missing")
        return MarkedText(
            rank,
            segment,
            [("".join(character for character, _ in run), mark) for mark, run in runs],
            [(cell, states.get(cell, "")) for cell in segment.table],
            self._faults(index),
        )


class _Folded:
    """A text as the measures see it, with the way back to its own characters."""

    def __init__(self, text: str):
        pieces = [normalized(character).lower() for character in text]
        self._text = "".join(pieces)
        self._origins = [place for place, piece in enumerate(pieces) for _ in piece]

    def ngram_spans(self, words: list[str], wanted: set[Ngram]) -> Iterator[Span]:
        places, end = [], 0
        for word in words:
            if (start := self._text.find(word, end)) >= 0:
                places.append((word, start, end := start + len(word)))
        for order in (1, 2):
            for first in range(len(places) - order + 1):
                run = places[first : first + order]
                if tuple(word for word, _, _ in run) in wanted:
                    yield self._original(run[0][1], run[-1][2])

    def phrase_spans(self, phrases: list[str]) -> Iterator[Span]:
        for phrase in filter(None, phrases):
            folded = normalized(phrase).lower()
            start = -1
            while (start := self._text.find(folded, start + 1)) >= 0:
                end = start + len(folded)
                neighbours = self._text[start - 1 : start] + self._text[end : end + 1]
                if not any(letter.isascii() and letter.isalpha() for letter in neighbours):
                    yield self._original(start, end)

    def _original(self, start: int, end: int) -> Span:
        return self._origins[start], self._origins[end - 1] + 1
