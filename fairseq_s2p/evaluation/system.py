"""One system's texts, and what is found in each. Measures and the report share these findings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from fairseq_s2p.evaluation.alignment import Segment
from fairseq_s2p.evaluation.fact_checks import FactCheck, check_facts
from fairseq_s2p.evaluation.statistics import NotComputable
from fairseq_s2p.evaluation.tokens import Ngram, lower_words, ngrams, units
from fairseq_s2p.evaluation.yardstick import Yardstick
from fairseq_s2p.tables.records import Cell

LOOP_LENGTH = {"en": 5, "zh": 8}


@dataclass
class System:
    """Each list has one item a segment. A finding that cannot be made raises NotComputable."""

    name: str
    segments: list[Segment]
    yardstick: Yardstick

    @cached_property
    def texts(self) -> list[str]:
        return [segment.text for segment in self.segments]

    @cached_property
    def personas(self) -> list[str | None]:
        return [segment.persona for segment in self.segments]

    @cached_property
    def references(self) -> list[tuple[str, ...]]:
        for segment in self.segments:
            if not segment.references:
                where = self.yardstick.references.tables[segment.number].where
                raise NotComputable(f"the table at {where} has no reference text")
        return [segment.references for segment in self.segments]

    @cached_property
    def words(self) -> list[list[str]]:
        return [lower_words(text, self.yardstick.language) for text in self.texts]

    @cached_property
    def units(self) -> list[list[str]]:
        if self.yardstick.language == "zh":
            return [units(text, "zh") for text in self.texts]
        return self.words

    @cached_property
    def pending_fact_checks(self) -> Iterator[FactCheck]:
        texts = [(segment.table, segment.text) for segment in self.segments]
        return check_facts(self.yardstick.matcher, texts)

    @cached_property
    def fact_checks(self) -> list[FactCheck]:
        return list(self.pending_fact_checks)

    @property
    def missing(self) -> list[list[Cell]]:
        return [check.missing for check in self.fact_checks]

    @property
    def invented(self) -> list[list[str]]:
        return [check.invented for check in self.fact_checks]

    @cached_property
    def leaks(self) -> list[list[str]]:
        topics = self.yardstick.topics
        return [topics.leaks(segment.table, segment.text) for segment in self.segments]

    @cached_property
    def habits(self) -> list[set[Ngram] | None]:
        self.require_persona()
        return list(map(self.yardstick.habits.find, self.personas, self.words))

    @cached_property
    def verdicts(self) -> list[str | None]:
        self.require_persona()
        return self.yardstick.judge.verdicts(self.texts)

    def in_voice(self, verdicts: list[str | None]) -> list[bool | None]:
        """None for a text in the plain voice, or in a persona that the judge does not know."""
        known = self.yardstick.judge.personas
        return [
            verdict == persona if persona in known else None
            for persona, verdict in zip(self.personas, verdicts, strict=True)
        ]

    @cached_property
    def loops(self) -> list[bool]:
        length = LOOP_LENGTH[self.yardstick.language]
        runs = (ngrams(text, length) for text in self.units)
        return [len(set(run)) < len(run) for run in runs]

    def require_persona(self) -> None:
        if not any(self.personas):
            raise NotComputable("the texts name no persona; give --persona if they are in one")
