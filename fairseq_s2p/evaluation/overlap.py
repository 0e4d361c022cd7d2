"""Overlap with the references: BLEU, chrF and ROUGE-L."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import LCSseq
from sacrebleu import BLEU, CHRF
from sacrebleu.metrics.base import Metric

from fairseq_s2p.evaluation.shared_ngrams import PAIRS_AT_ONCE, shared_ngrams
from fairseq_s2p.evaluation.statistics import Statistics, shares
from fairseq_s2p.evaluation.system import System
from fairseq_s2p.evaluation.tokens import unit_name, units
from fairseq_s2p.text.words import is_punctuation

# Segments come in table order, so a table's references are needed for a short while only.
RECENT_TABLES = 64


def bleu(system: System, metric: BLEU) -> Statistics:
    @lru_cache(RECENT_TABLES)
    def counted(references: tuple[str, ...]) -> dict:
        return metric._extract_reference_info(list(map(metric._preprocess_segment, references)))

    rows = [
        metric._compute_segment_statistics(metric._preprocess_segment(text), counted(references))
        for text, references in zip(system.texts, system.references, strict=True)
    ]
    return _sacrebleu_statistics(metric, rows, system)


def chrf(system: System) -> Statistics:
    """sacreBLEU's chrF: each text counts against its best reference."""
    metric = CHRF()
    pairs = [
        ("".join(text.split()), "".join(reference.split()))
        for text, references in zip(system.texts, system.references, strict=True)
        for reference in references
    ]
    counts = np.concatenate(
        [
            _character_counts(pairs[start : start + PAIRS_AT_ONCE], metric.char_order)
            for start in range(0, len(pairs), PAIRS_AT_ONCE)
        ]
    ).tolist()
    rows, start = [], 0
    for references in system.references:
        options = counts[start : (start := start + len(references))]
        rows.append(max(options, key=metric._compute_f_score) if options[1:] else options[0])
    return _sacrebleu_statistics(metric, rows, system)


def _character_counts(pairs: list[tuple[str, str]], max_order: int) -> np.ndarray:
    """For each pair and order in turn: n-grams in the text, in the reference, and in both."""
    lengths = np.array([(len(text), len(reference)) for text, reference in pairs])
    characters = np.frombuffer("".join(map("".join, pairs)).encode("utf-32-le"), dtype="<u4")
    shared, _ = shared_ngrams(characters, lengths, max_order)
    in_text, in_reference = np.maximum(lengths.T[:, :, None] - np.arange(max_order), 0)
    in_text[in_reference == 0] = 0  # as sacreBLEU does for a very short reference
    return np.stack([in_text, in_reference, shared], axis=2).reshape(len(pairs), -1)


def _sacrebleu_statistics(metric: Metric, rows: list, system: System) -> Statistics:
    counts = set(map(len, system.references))
    metric.num_refs = counts.pop() if len(counts) == 1 else -1
    return Statistics(
        np.array(rows),
        metric.get_signature().format(),
        lambda sums: metric._compute_score_from_stats(sums.tolist()).score,
    )


def rouge_l(system: System) -> Statistics:
    language = system.yardstick.language

    @lru_cache(RECENT_TABLES)
    def tokenized(references: tuple[str, ...]) -> list[list[str]]:
        return [_without_punctuation(units(reference, language)) for reference in references]

    scores = (
        max(lcs_f1(text, reference) for reference in tokenized(references))
        for text, references in zip(
            map(_without_punctuation, system.units), system.references, strict=True
        )
    )
    return Statistics(
        shares(scores), f"F1|units:{unit_name(language)}|case:lc|punctuation:no|stem:no|refs:best"
    )


def lcs_f1(text: Sequence[str], reference: Sequence[str]) -> float:
    return 2 * LCSseq.similarity(text, reference) / max(len(text) + len(reference), 1)


def _without_punctuation(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token.isalnum() or not is_punctuation(token)]
