"""The matcher's verdict on each text. It is half of all the work, so a large set runs aside."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from fairseq_s2p.tables.records import Cell, Table
from fairseq_s2p.text.facts import FactMatcher

TEXTS_A_JOB = 10_000
MAX_WORKERS = 4


class FactCheck(NamedTuple):
    due: int
    missing: list[Cell]
    invented: list[str]


def check_facts(matcher: FactMatcher, texts: Sequence[tuple[Table, str]]) -> Iterator[FactCheck]:
    """Worker processes start at once, and the caller may do other work before it reads."""
    if len(texts) <= TEXTS_A_JOB:
        return iter(_check(matcher, texts))
    import joblib

    workers = min(joblib.cpu_count(), MAX_WORKERS)
    jobs = (
        joblib.delayed(_check)(matcher, texts[start : start + TEXTS_A_JOB])
        for start in range(0, len(texts), TEXTS_A_JOB)
    )
    parallel = joblib.Parallel(workers, return_as="generator", pre_dispatch="all", batch_size=1)
    return chain.from_iterable(parallel(jobs))


def _check(matcher: FactMatcher, texts: Sequence[tuple[Table, str]]) -> list[FactCheck]:
    # All three questions in a row, while the matcher still remembers the table and the text.
    return [
        FactCheck(
            len(matcher.due(table)), matcher.missing(table, text), matcher.invented(table, text)
        )
        for table, text in texts
    ]
