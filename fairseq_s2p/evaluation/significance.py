"""Confidence intervals and paired tests. Tables are resampled, each with all of its personas."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fairseq_s2p.evaluation.statistics import Statistics

CONFIDENCE = 95
SEED = 12345
DRAWS_AT_ONCE = 100
# Sums of fractions in another order must still count as a tie.
TOLERANCE = 1e-9


def by_table(statistics: Statistics, numbers: Sequence[int]) -> np.ndarray:
    """The rows summed for each table: [tables, numbers]."""
    _, tables = np.unique(numbers, return_inverse=True)
    return np.column_stack([np.bincount(tables, column) for column in statistics.rows.T])


def intervals(
    measures: Sequence[Statistics], numbers: Sequence[int], resamples: int
) -> list[tuple[float, float] | None]:
    """Percentile bootstrap (Koehn 2004) of several measures, on the same draws."""
    sums = [by_table(statistics, numbers) for statistics in measures]
    tables = len(set(numbers))

    def draw(random: np.random.Generator) -> np.ndarray:
        return np.bincount(random.integers(tables, size=tables), minlength=tables)

    tail = (100 - CONFIDENCE) / 2
    found: list[tuple[float, float] | None] = []
    for statistics, drawn in zip(measures, _weighted_sums(sums, draw, resamples), strict=True):
        scores = [score for score in map(statistics.formula, drawn) if not math.isnan(score)]
        low, high = np.percentile(scores, [tail, 100 - tail]) if scores else (math.nan, math.nan)
        found.append((float(low), float(high)) if scores else None)
    return found


def p_values(
    first: Sequence[Statistics],
    first_numbers: Sequence[int],
    second: Sequence[Statistics],
    second_numbers: Sequence[int],
    trials: int,
) -> list[float]:
    """Two-sided approximate randomization (Riezler and Maxwell 2005), for each measure.

    A trial swaps the two systems' texts for a random half of the tables.
    """
    ours = [by_table(statistics, first_numbers) for statistics in first]
    theirs = [by_table(statistics, second_numbers) for statistics in second]
    gaps = [b - a for a, b in zip(ours, theirs, strict=True)]
    tables = len(set(first_numbers))
    moves = _weighted_sums(gaps, lambda random: random.integers(2, size=tables), trials)
    found = []
    for statistics, a, b, moved in zip(first, ours, theirs, moves, strict=True):
        formula, a, b = statistics.formula, a.sum(axis=0), b.sum(axis=0)
        observed = abs(formula(a) - formula(b))
        smaller = sum(
            abs(formula(a + move) - formula(b - move)) < observed - TOLERANCE for move in moved
        )
        found.append((trials - smaller + 1) / (trials + 1))
    return found


def _weighted_sums(
    matrices: Sequence[np.ndarray], draw: Callable[[np.random.Generator], np.ndarray], count: int
) -> Iterator[np.ndarray]:
    """Each [tables, numbers] matrix summed under `count` draws of weights: [count, numbers]."""
    if not matrices:
        return
    random, joined = np.random.default_rng(SEED), np.hstack(matrices)
    sums = [
        np.array([draw(random) for _ in range(min(DRAWS_AT_ONCE, count - done))], float) @ joined
        for done in range(0, count, DRAWS_AT_ONCE)
    ]
    edges = np.cumsum([matrix.shape[1] for matrix in matrices])
    yield from np.hsplit(np.vstack(sums), edges[:-1])
