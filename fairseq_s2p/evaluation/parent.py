"""PARENT (Dhingra et al. 2019) with the word-overlap model of entailment.

An n-gram g is entailed by the table with probability w(g), the share of its words among the
table's values. A text scores its best F1 over the references.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq

from fairseq_s2p.evaluation.shared_ngrams import PAIRS_AT_ONCE, shared_ngrams
from fairseq_s2p.evaluation.statistics import Statistics, shares
from fairseq_s2p.evaluation.system import System
from fairseq_s2p.evaluation.tokens import unit_name, units

MAX_ORDER = 4
LAMBDA = 0.5
SMOOTHING = 1e-5


class Case(NamedTuple):
    text: Sequence[str]
    reference: Sequence[str]
    values: Sequence[Sequence[str]]


def parent(system: System) -> Statistics:
    language = system.yardstick.language
    cases = []
    for segment, text, references in zip(
        system.segments, system.units, system.references, strict=True
    ):
        values = [units(cell.value, language) for cell in segment.table]
        cases += [Case(text, units(reference, language), values) for reference in references]
    f1 = np.concatenate(
        [
            parent_scores(cases[start : start + PAIRS_AT_ONCE])[2]
            for start in range(0, len(cases), PAIRS_AT_ONCE)
        ]
    )
    firsts = np.cumsum([0, *map(len, system.references[:-1])])
    return Statistics(
        shares(np.maximum.reduceat(f1, firsts)),
        f"F1|entailment:word overlap|lambda:{LAMBDA}|units:{unit_name(language)}|case:lc|refs:best",
    )


def parent_scores(cases: Sequence[Case]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Entailed precision, entailed recall and F1 of each case."""
    vocabulary: dict[str, int] = {}
    symbols, in_table = [], []
    for case in cases:
        table_words = set().union(*case.values)
        both = [*case.text, *case.reference]
        symbols += [vocabulary.setdefault(word, len(vocabulary)) for word in both]
        in_table += [word in table_words for word in both]
    lengths = np.array([(len(case.text), len(case.reference)) for case in cases])
    weights = np.array(in_table, dtype=float)
    shared, shared_weight = shared_ngrams(np.array(symbols, int), lengths, MAX_ORDER, weights)
    text_weight, reference_weight = _total_weights(weights, lengths)
    text_ngrams = np.maximum(lengths[:, :1] - np.arange(MAX_ORDER), 0)

    # An n-gram earns 1 if the reference has it, and w(g) if not.
    precision = _geometric_mean(_ratio(shared + text_weight - shared_weight, text_ngrams, 0))
    reference_recall = _geometric_mean(_ratio(shared_weight, reference_weight, 1))
    table_recall = np.array([_table_recall(case) for case in cases])
    recall = _smoothed(reference_recall) ** (1 - LAMBDA) * _smoothed(table_recall) ** LAMBDA
    return precision, recall, 2 * precision * recall / (precision + recall)


def _total_weights(weights: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The sum of w(g) over every n-gram: [text or reference, cases, order]."""
    twice_summed = np.cumsum(np.concatenate([[0, 0], np.cumsum(weights)]))
    ends = np.cumsum(lengths.ravel())[:, None]
    starts, orders = ends - lengths.reshape(-1, 1), np.arange(1, MAX_ORDER + 1)
    count = np.maximum(ends - starts - orders + 1, 0)
    at_window_ends = twice_summed[ends + 1] - twice_summed[ends + 1 - count]
    at_window_starts = twice_summed[starts + count] - twice_summed[starts]
    totals = (at_window_ends - at_window_starts) / orders
    return totals.reshape(-1, 2, MAX_ORDER).transpose(1, 0, 2)


def _table_recall(case: Case) -> float:
    found = [LCSseq.similarity(value, case.text) / len(value) for value in case.values if value]
    return sum(found) / max(len(found), 1)


def _ratio(part: np.ndarray, whole: np.ndarray, if_empty: float) -> np.ndarray:
    return np.divide(part, whole, out=np.full(part.shape, float(if_empty)), where=whole > 0)


def _smoothed(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, SMOOTHING)


def _geometric_mean(by_order: np.ndarray) -> np.ndarray:
    """Over the orders. As in BLEU's smoothing, only a lack of unigrams makes it zero."""
    return (by_order[:, 0] * _smoothed(by_order[:, 1:]).prod(axis=1)) ** (1 / MAX_ORDER)
