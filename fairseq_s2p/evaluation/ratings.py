"""The second half of the paper's human study: raters' sheets in, its Table 3 out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import binomtest
from statsmodels.stats import inter_rater

from fairseq_s2p.errors import InputError, located
from fairseq_s2p.evaluation.alignment import File
from fairseq_s2p.evaluation.references import column
from fairseq_s2p.evaluation.study import KEY_FORMAT
from fairseq_s2p.evaluation.tokens import normalized
from fairseq_s2p.tables.files import read_lines
from fairseq_s2p.tables.records import as_text, name_key
from fairseq_s2p.tables.rows import parse_json, read_rows

WIN, LOSS, TIE = range(3)
ANSWERS = {"a": "A", "texta": "A", "b": "B", "textb": "B"} | dict.fromkeys(
    ("tie", "t", "=", "same", "equal", "draw", "平", "平局", "一样"), "tie"
)


@dataclass(frozen=True)
class Comparison:
    """`win`, `loss` and `tie` are percentages of all ratings, from the side of `system`.

    `p_value` is a two-sided sign test on the cases, each decided by its raters' balance.
    """

    system: str
    rival: str
    cases: int
    raters: int
    win: float
    loss: float
    tie: float
    p_value: float
    kappa: float | None
    why_no_kappa: str | None


def score_sheets(key: File, sheets: Sequence[File]) -> list[Comparison]:
    """One comparison for each rival in the key. Each sheet is one rater's."""
    system, rivals, cases = _read_key(Path(key))
    paths = [Path(sheet) for sheet in sheets]
    if not paths or len({path.resolve() for path in paths}) < len(paths):
        raise InputError("give each rater's sheet, once")
    counts = {code: [0, 0, 0] for code in cases}
    for path in paths:
        for code, answer in _read_answers(path, cases).items():
            counts[code][TIE if answer == "tie" else WIN if answer == cases[code][1] else LOSS] += 1
    return [
        _compare(
            system, rival, np.array([counts[code] for code in cases if cases[code][0] == rival])
        )
        for rival in rivals
    ]


def fleiss_kappa(counts: np.ndarray) -> float:
    """`counts` is [cases, categories]: how many raters put each case in each category."""
    return float(inter_rater.fleiss_kappa(counts, method="fleiss"))


def _compare(system: str, rival: str, counts: np.ndarray) -> Comparison:
    raters = int(counts[0].sum())
    win, loss, tie = (100 * counts.sum(axis=0) / counts.sum()).tolist()
    balance = counts[:, WIN] - counts[:, LOSS]
    decided = int(np.count_nonzero(balance))
    p_value = float(binomtest(int((balance > 0).sum()), decided).pvalue) if decided else 1.0
    reason = None
    if raters < 2:
        reason = "agreement needs two raters or more"
    elif np.count_nonzero(counts.sum(axis=0)) == 1:
        reason = "every rating is the same, so chance alone explains the agreement"
    kappa = None if reason else fleiss_kappa(counts)
    return Comparison(system, rival, len(counts), raters, win, loss, tie, p_value, kappa, reason)


def _read_key(path: Path) -> tuple[str, list[str], dict[str, tuple[str, str]]]:
    """The system, its rivals, and each case's rival and the side that the system was on."""
    refusal = InputError(f"{path}: this is not a key that `s2p ratings export` wrote")
    text = "".join(read_lines(path))
    try:
        key = parse_json(text)
        cases = {code: (case["rival"], case["side"]) for code, case in key["cases"].items()}
        is_sound = (
            key["format"] == str(KEY_FORMAT)
            and {rival for rival, _ in cases.values()} == set(key["rivals"])
            and {side for _, side in cases.values()} <= {"A", "B"}
        )
        system = key["system"]
    except (InputError, KeyError, TypeError, AttributeError):
        raise refusal from None
    if not (cases and is_sound):
        raise refusal
    return system, key["rivals"], cases


def _read_answers(path: Path, cases: dict[str, tuple[str, str]]) -> dict[str, str]:
    answers: dict[str, str] = {}
    for where, row in read_rows(path):
        with located(where):
            given = [value for name, value in row if name_key(name).startswith("better")]
            code = as_text(column(row, "case"), "the case").lower()
            if not code:
                raise InputError("the row has nothing under 'case'")
            if code not in cases:
                raise InputError(f"the key has no case {code!r:.60}; is it another sheet's key?")
            if code in answers:
                raise InputError(f"{code} comes twice")
            if len(given) > 1:
                raise InputError("there are two columns of answers; give each rater a file")
            answer = as_text(given[0] if given else None, "the answer")
            if (spelling := name_key(normalized(answer))) not in ANSWERS:
                found = f"not {answer!r:.60}" if answer else "but it is empty"
                raise InputError(f"the column 'better' must hold A, B or tie, {found}")
            answers[code] = ANSWERS[spelling]
    if unanswered := [code for code in cases if code not in answers]:
        raise InputError(
            f"{path}: {len(unanswered)} of {len(cases)} cases are missing, such as {unanswered[0]}"
        )
    return answers
