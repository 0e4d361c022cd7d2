"""`evaluate`: reads the files, runs the measures and gathers the scores."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sacrebleu import BLEU

from fairseq_s2p.errors import InputError
from fairseq_s2p.evaluation import fidelity, overlap, persona, repetition, significance
from fairseq_s2p.evaluation.alignment import File, Segment, read_systems
from fairseq_s2p.evaluation.bleu import bleu_metric
from fairseq_s2p.evaluation.parent import parent
from fairseq_s2p.evaluation.perplexity import Perplexity
from fairseq_s2p.evaluation.references import References
from fairseq_s2p.evaluation.results import TITLES, Evaluation, Score, SystemScores
from fairseq_s2p.evaluation.statistics import NotComputable, Statistics
from fairseq_s2p.evaluation.system import System
from fairseq_s2p.evaluation.yardstick import Yardstick, spread
from fairseq_s2p.tables.columns import NO_FLAGS, Columns
from fairseq_s2p.tables.records import PLAIN
from fairseq_s2p.text.language import Language

Measure = Callable[[System], Statistics]

# The others download a model or need a Japanese or Korean analyser.
BLEU_TOKENIZERS = ("13a", "zh", "none", "char", "intl")
MAX_REFERENCES_CHECKED = 5_000
NEED_FACT_CHECKS = {"facts", "invented", "joint"}


def evaluate(
    outputs: File | Sequence[File] | Mapping[str, File],
    references: File,
    *,
    data: File | None = None,
    judge: File | None = None,
    persona: str | None = None,
    measures: Iterable[str] | None = None,
    lm: str | None = None,
    language: Language | None = None,
    tokenize: str | None = None,
    lowercase: bool | None = None,
    resamples: int = 1000,
    columns: Columns = NO_FLAGS,
) -> Evaluation:
    """Score one file of outputs or several, which a mapping names. The first is the baseline.

    The arguments are the options of `s2p evaluate`; see docs/evaluation.md.
    """
    keys = _measure_keys(measures)
    if resamples < 0:
        raise InputError(f"the number of resamples must be 0 or more, not {resamples}")
    if tokenize not in (None, *BLEU_TOKENIZERS):
        raise InputError(f"--tokenize must be one of {', '.join(BLEU_TOKENIZERS)}: {tokenize!r}")
    test_set = References.read(Path(references), columns)
    aligned = read_systems(outputs, test_set, persona)
    yardstick = Yardstick(
        test_set, Path(data) if data else None, Path(judge) if judge else None, language
    )
    metric = bleu_metric(yardstick.language, yardstick.tokenized, lowercase, tokenize)
    known = _measures(metric, Perplexity(lm, yardstick))
    systems = [System(name, segments, yardstick) for name, segments in aligned.items()]
    measured = [_measure(system, {key: known[key] for key in keys}) for system in systems]
    results = [_scores(*pair, resamples) for pair in zip(systems, measured, strict=True)]
    if resamples:
        for result, found in zip(results[1:], measured[1:], strict=True):
            _add_p_values(result, found, systems[0], measured[0], resamples)
    return Evaluation(
        results,
        _yardstick_scores(yardstick, systems, keys),
        yardstick.language,
        len(test_set.tables),
        resamples,
    )


def _measures(metric: BLEU, perplexity: Perplexity) -> dict[str, Measure]:
    return {
        "bleu": partial(overlap.bleu, metric=metric),
        "rouge_l": overlap.rouge_l,
        "chrf": overlap.chrf,
        "parent": parent,
        "acc": fidelity.acc,
        "facts": fidelity.facts,
        "invented": fidelity.invented,
        "voice": persona.voice,
        "voice_inner": persona.voice_inner,
        "habit": persona.habit,
        "leak": persona.leak,
        "loop": repetition.loop,
        "catchphrase": repetition.catchphrase,
        "joint": persona.joint,
        "ppl": perplexity,
        "distinct_1": partial(repetition.distinct, order=1),
        "distinct_2": partial(repetition.distinct, order=2),
    }


def _measure_keys(measures: Iterable[str] | None) -> list[str]:
    if measures is None:
        return list(TITLES)
    names = measures.split(",") if isinstance(measures, str) else measures
    wanted = {name.strip().lower().replace("-", "_") for name in names}
    if unknown := wanted.difference(TITLES):
        raise InputError(f"no measure is called {min(unknown)!r}; there are {', '.join(TITLES)}")
    return [key for key in TITLES if key in wanted]


def _measure(system: System, measures: dict[str, Measure]) -> dict[str, Statistics | str]:
    """Starts the fact checks, and runs the measures that wait for them last."""
    if NEED_FACT_CHECKS.intersection(measures):
        with suppress(NotComputable):  # each measure that needs them gives the reason
            _ = system.pending_fact_checks
    order = sorted(measures, key=lambda key: key in NEED_FACT_CHECKS)
    found = {key: _attempt(measures[key], system) for key in order}
    return {key: found[key] for key in measures}


def _attempt(measure: Measure, system: System) -> Statistics | str:
    """The statistics, or the reason why there are none."""
    try:
        return measure(system)
    except NotComputable as reason:
        return str(reason)


def _score(found: Statistics | str, texts: np.ndarray | slice = slice(None)) -> Score:
    if isinstance(found, str):
        return Score(None, reason=found)
    value = found.formula(found.rows[texts].sum(axis=0))
    return (
        Score(None, reason=found.if_undefined)
        if math.isnan(value)
        else Score(value, found.signature)
    )


def _resamplable(measured: dict[str, Statistics | str]) -> dict[str, Statistics]:
    return {
        key: found
        for key, found in measured.items()
        if isinstance(found, Statistics) and found.resamplable and _score(found).value is not None
    }


def _table_numbers(system: System) -> list[int]:
    return [segment.number for segment in system.segments]


def _scores(system: System, measured: dict[str, Statistics | str], resamples: int) -> SystemScores:
    scores = {key: _score(found) for key, found in measured.items()}
    if resamples:
        usable = _resamplable(measured)
        found = significance.intervals(list(usable.values()), _table_numbers(system), resamples)
        for key, interval in zip(usable, found, strict=True):
            scores[key] = replace(scores[key], interval=interval)
    voices = np.array([name or PLAIN for name in system.personas])
    personas = {
        name: {key: _score(found, voices == name) for key, found in measured.items()}
        for name in dict.fromkeys(voices.tolist())
    }
    return SystemScores(system, scores, personas)


def _add_p_values(
    result: SystemScores,
    measured: dict[str, Statistics | str],
    baseline: System,
    baseline_measured: dict[str, Statistics | str],
    trials: int,
) -> None:
    ours, theirs = _resamplable(measured), _resamplable(baseline_measured)
    keys = [key for key in ours if key in theirs]
    found = significance.p_values(
        [ours[key] for key in keys],
        _table_numbers(result.system),
        [theirs[key] for key in keys],
        _table_numbers(baseline),
        trials,
    )
    for key, p_value in zip(keys, found, strict=True):
        result.scores[key] = replace(result.scores[key], p_value=p_value)


def _yardstick_scores(
    yardstick: Yardstick, systems: list[System], keys: list[str]
) -> dict[str, Score]:
    """How people and the judge themselves do, for the measures that were asked for."""
    pairs = [pair for pair in yardstick.references.pairs if pair.text]
    segments = [
        Segment(number, pair.table, None, pair.text, ())
        for number, pair in enumerate(spread(pairs, MAX_REFERENCES_CHECKED))
    ]
    people = System("references", segments, yardstick)
    scores = {}
    for key, measure in (("facts", fidelity.facts), ("invented", fidelity.invented)):
        if key in keys:
            score = _score(_attempt(measure, people) if pairs else "the references have no texts")
            signature = score.signature and f"{score.signature}|texts:{len(segments)}"
            scores[f"reference_{key}"] = replace(score, signature=signature)
    if "voice" in keys and any(any(system.personas) for system in systems):
        try:
            judge = yardstick.judge
            scores["judge_chance"] = Score(100 / len(judge.personas))
            scores["judge_accuracy"] = Score(judge.accuracy(), judge.accuracy_signature)
        except NotComputable as reason:
            scores["judge_accuracy"] = Score(None, reason=str(reason))
    return scores
